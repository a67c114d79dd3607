apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: sameplace-worker
spec:
  scaleTargetRef: { name: sameplace-worker, envSourceContainerName: worker }
  minReplicaCount: 2 # never 0: an idle worker also sends operators' changes, recovers the store and expires records
  maxReplicaCount: 12 # the partitions of a topic that sameplace creates
  advanced:
    horizontalPodAutoscalerConfig:
      behavior: # each change is a rebalance, which pauses the whole group
        scaleUp:
          stabilizationWindowSeconds: 60
        scaleDown:
          stabilizationWindowSeconds: 600
          policies:
            - { type: Pods, value: 1, periodSeconds: 300 }
  triggers:
    - type: kafka
      metadata: # with no topic, it counts all that the group reads
        bootstrapServersFromEnv: SAMEPLACE_BROKERS
        consumerGroupFromEnv: SAMEPLACE_GROUP
        lagThreshold: "20000" # waiting events for each worker
        offsetResetPolicy: earliest
        allowIdleConsumers: "false" # no more workers than partitions
        excludePersistentLag: "true" # more workers do not help while the store is down
