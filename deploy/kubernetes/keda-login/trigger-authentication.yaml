apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: sameplace-kafka
spec:
  env:
    - { parameter: username, name: SAMEPLACE_KAFKA_USERNAME, containerName: worker }
  secretTargetRef:
    - { parameter: password, name: sameplace, key: kafka-password }
    - { parameter: ca, name: sameplace, key: kafka-ca }
