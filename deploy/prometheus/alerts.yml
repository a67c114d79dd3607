groups:
  - name: sameplace
    rules:
      # Two workers may report one partition just after a rebalance.
      - record: job:sameplace_lag:sum
        expr: sum by (job) (max by (job, partition) (sameplace_lag))

      - alert: SameplaceNoWorker
        expr: max by (job) (sameplace_worker_ready) == 0 or absent(sameplace_worker_ready)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No worker is deciding events. Their logs and the dashboard say why.

      - alert: SameplaceNoPartitions
        expr: max by (job) (sameplace_worker_ready) == 1 unless on (job) job:sameplace_lag:sum
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: Workers run, but none owns a partition, so nothing reads the input topic.

      - alert: SameplaceUnownedPartitions
        expr: count by (job) (max by (job, partition) (sameplace_lag)) < max by (job) (sameplace_input_partitions)
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: Some input partitions have no worker, so their events wait unseen.

      # Batches, not events: events that come through the HTTP API would hide a stall.
      - alert: SameplaceStalled
        expr: job:sameplace_lag:sum > 0 and sum by (job) (rate(sameplace_batch_seconds_count[2m])) == 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: Events wait, and none has been answered for five minutes.

      # Latency is counted for every message, also for those that need no answer.
      - alert: SameplaceLagging
        expr: |
          job:sameplace_lag:sum > 1000 and job:sameplace_lag:sum > 60 * sum by (job) (rate(sameplace_events_total[5m]))
          unless job:sameplace_lag:sum <= 60 * sum by (job) (rate(sameplace_latency_seconds_count[5m]))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The workers are more than a minute behind. Add workers, up to one for each partition.

      - alert: SameplaceRejecting
        expr: |
          sum by (job) (increase(sameplace_rejects_total[5m])) >= 100
          and sum by (job) (rate(sameplace_rejects_total[5m])) > 0.05 * sum by (job) (rate(sameplace_events_total[5m]))
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of events are rejected. The dashboard's dead letters name the cause.

      # By share, so that it also sees a stream too slow for the rule above.
      - alert: SameplaceNotPlacing
        expr: |
          sum by (job) (increase(sameplace_events_total{outcome=~"unplaced|rejected"}[15m])) >= 10
          and sum by (job) (rate(sameplace_events_total{outcome=~"unplaced|rejected"}[15m]))
            > 0.5 * sum by (job) (rate(sameplace_events_total[15m]))
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Most events are rejected or name no place. Check the producer, and the workers' --field mapping.

      - alert: SameplaceTableTruncated
        expr: sum by (job) (increase(sameplace_rejects_total{cause="table_truncated"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: A source table was truncated, and its records are still stored. The dead letter names the topic.

      - alert: SameplaceGiantCluster
        expr: |
          max by (job) (sameplace_store_largest_cluster) > 10000
          and max by (job) (sameplace_store_largest_cluster) > 0.01 * max by (job) (sameplace_store_records)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One cluster holds over 10,000 records and 1% of the store. It may be a placeholder address.

      - alert: SameplaceStoreNearlyFull
        expr: max by (job) (sameplace_node_bytes / (sameplace_node_limit_bytes > 0)) > 0.85
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Redis has used 85% of maxmemory. At 100% the workers pause.

      - alert: SameplaceStoreDown
        expr: max by (job) (sameplace_store_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No process can read the store.

      - alert: SameplaceErasedTextRemains
        expr: max by (job) (sameplace_store_purge_failing) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Erased text may remain in the store's files past its time limit. The dashboard says why.
