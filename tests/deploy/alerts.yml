# For `promtool test rules`. Each case lists every alert that fires in it.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a busy, healthy group with a brief spike of lag
    interval: 1m
    input_series:
      - &ready { series: 'sameplace_worker_ready{job="s", instance="a"}', values: 1x30 }
      - { series: 'sameplace_worker_ready{job="s", instance="b"}', values: 0x30 }
      - { series: 'sameplace_lag{job="s", instance="a", partition="0"}', values: 5000x24 900000x5 }
      - { series: 'sameplace_events_total{job="s", outcome="joined"}', values: 0+60000x30 }
      - { series: 'sameplace_rejects_total{job="s", cause="not_json"}', values: 0+600x30 }
      - &batches { series: 'sameplace_batch_seconds_count{job="s"}', values: 0+100x30 }
      - { series: 'sameplace_store_largest_cluster{job="s"}', values: 20000x30 }
      - { series: 'sameplace_store_records{job="s"}', values: 6000000x30 }
      - { series: 'sameplace_node_bytes{job="s",node="a"}', values: 900x30 }
      - { series: 'sameplace_node_limit_bytes{job="s",node="a"}', values: 0x30 }
      - { series: 'sameplace_store_purge_failing{job="s"}', values: 0x27 1x2 }
      - { series: 'sameplace_store_up{job="s", instance="a"}', values: 1x30 }
      - { series: 'sameplace_store_up{job="s", instance="b"}', values: 0x30 }
    promql_expr_test:
      - &firing
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: []

  - name: a quiet night with a few rejects
    interval: 1m
    input_series:
      - *ready
      - &caught-up { series: 'sameplace_lag{job="s", partition="0"}', values: 0x30 }
      - { series: 'sameplace_events_total{job="s", outcome="rejected"}', values: 0+1x20 20x10 }
      - { series: 'sameplace_rejects_total{job="s", cause="not_json"}', values: 0+1x30 }
      - { series: 'sameplace_batch_seconds_count{job="s"}', values: 7x30 }
      - { series: 'sameplace_store_largest_cluster{job="s"}', values: 50x30 }
      - { series: 'sameplace_store_records{job="s"}', values: 100x30 }
    promql_expr_test: [*firing]

  - name: many updates that need no answer, a truncate, and a partition with no worker
    interval: 1m
    input_series:
      - *ready
      - *batches
      - { series: 'sameplace_lag{job="s", partition="0"}', values: 5000x30 }
      - { series: 'sameplace_input_partitions{job="s"}', values: 2x30 }
      - { series: 'sameplace_events_total{job="s", outcome="joined"}', values: 0x30 }
      - { series: 'sameplace_latency_seconds_count{job="s"}', values: 0+60000x30 }
      - { series: 'sameplace_rejects_total{job="s", cause="table_truncated"}', values: 0x10 1x20 }
    promql_expr_test:
      - <<: *firing
        exp_samples:
          - { labels: '{alertname="SameplaceTableTruncated"}', value: 1 }
          - { labels: '{alertname="SameplaceUnownedPartitions"}', value: 1 }

  - name: every worker has gone
    interval: 1m
    input_series:
      - { series: 'sameplace_worker_ready{job="s"}', values: 1x10 }
    promql_expr_test:
      - { <<: *firing, exp_samples: [{ labels: '{alertname="SameplaceNoWorker"}', value: 1 }] }

  - name: the store is down
    interval: 1m
    input_series:
      - { series: 'sameplace_worker_ready{job="s"}', values: 1x10 0x20 }
      - { series: 'sameplace_store_up{job="s"}', values: 1x10 0x20 }
    promql_expr_test:
      - <<: *firing
        exp_samples:
          - { labels: '{alertname="SameplaceNoWorker"}', value: 1 }
          - { labels: '{alertname="SameplaceStoreDown"}', value: 1 }

  - name: a stall, while the HTTP API still answers
    interval: 1m
    input_series:
      - *ready
      - { series: 'sameplace_lag{job="s", partition="0"}', values: 12x30 }
      - { series: 'sameplace_events_total{job="s", outcome="joined"}', values: 0+60x30 }
      - { series: 'sameplace_batch_seconds_count{job="s"}', values: 0+100x20 2000x10 }
    promql_expr_test:
      - { <<: *firing, exp_samples: [{ labels: '{alertname="SameplaceStalled"}', value: 1 }] }

  - name: two partitions that are together over a minute behind
    interval: 1m
    input_series:
      - *ready
      - *batches
      - { series: 'sameplace_lag{job="s", instance="a", partition="0"}', values: 40000x30 }
      - { series: 'sameplace_lag{job="s", instance="b", partition="1"}', values: 40000x30 }
      - { series: 'sameplace_events_total{job="s", outcome="joined"}', values: 0+60000x30 }
    promql_expr_test:
      - { <<: *firing, exp_samples: [{ labels: '{alertname="SameplaceLagging"}', value: 1 }] }

  - name: a producer's broken release
    interval: 1m
    input_series:
      - *ready
      - *caught-up
      - { series: 'sameplace_events_total{job="s", outcome="joined"}', values: 0+5400x30 }
      - { series: 'sameplace_events_total{job="s", outcome="rejected"}', values: 0+600x30 }
      - { series: 'sameplace_rejects_total{job="s", cause="wrong_type"}', values: 0+600x30 }
    promql_expr_test:
      - { <<: *firing, exp_samples: [{ labels: '{alertname="SameplaceRejecting"}', value: 1 }] }

  - name: a slow stream that is all rejected
    interval: 1m
    input_series:
      - *ready
      - *caught-up
      - { series: 'sameplace_events_total{job="s", outcome="rejected"}', values: 0+2x30 }
      - { series: 'sameplace_rejects_total{job="s", cause="not_json"}', values: 0+2x30 }
    promql_expr_test:
      - &not-placing { <<: *firing, exp_samples: [{ labels: '{alertname="SameplaceNotPlacing"}', value: 1 }] }

  - name: a mapping that reads the wrong field
    interval: 1m
    input_series:
      - *ready
      - *caught-up
      - { series: 'sameplace_events_total{job="s", outcome="joined"}', values: 0+60x30 }
      - { series: 'sameplace_events_total{job="s", outcome="unplaced"}', values: 0+600x30 }
    promql_expr_test: [*not-placing]

  - name: a placeholder address
    interval: 1m
    input_series:
      - *ready
      - *caught-up
      - { series: 'sameplace_store_largest_cluster{job="s"}', values: 0+1000x30 }
      - { series: 'sameplace_store_records{job="s"}', values: 500000x30 }
    promql_expr_test:
      - { <<: *firing, exp_samples: [{ labels: '{alertname="SameplaceGiantCluster"}', value: 1 }] }

  - name: Redis fills up
    interval: 1m
    input_series:
      - *ready
      - *caught-up
      - { series: 'sameplace_node_bytes{job="s",node="a"}', values: 700+10x30 }
      - { series: 'sameplace_node_limit_bytes{job="s",node="a"}', values: 1000x30 }
    promql_expr_test:
      - { <<: *firing, exp_samples: [{ labels: '{alertname="SameplaceStoreNearlyFull"}', value: 1 }] }

  - name: workers that lost all their partitions
    interval: 1m
    input_series:
      - *ready
      - { series: 'sameplace_lag{job="s", partition="0"}', values: 0x10 }
    promql_expr_test:
      - { <<: *firing, exp_samples: [{ labels: '{alertname="SameplaceNoPartitions"}', value: 1 }] }

  - name: a Redis that forbids rewriting its log
    interval: 1m
    input_series:
      - *ready
      - *caught-up
      - { series: 'sameplace_store_purge_failing{job="s"}', values: 0x20 1x10 }
    promql_expr_test:
      - { <<: *firing, exp_samples: [{ labels: '{alertname="SameplaceErasedTextRemains"}', value: 1 }] }
