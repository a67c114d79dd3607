# One SASL login over TLS, for the workers and for KEDA. List it after `keda`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - trigger-authentication.yaml
configMapGenerator:
  - name: sameplace
    behavior: merge
    literals:
      - SAMEPLACE_KAFKA_SASL=SCRAM-SHA-512
      - SAMEPLACE_KAFKA_USERNAME=sameplace
      - SAMEPLACE_KAFKA_PASSWORD_FILE=/secrets/kafka-password
      - SAMEPLACE_KAFKA_CA_FILE=/secrets/kafka-ca
patches:
  - target: { kind: ScaledObject, name: sameplace-worker }
    patch: |
      - { op: add, path: /spec/triggers/0/authenticationRef, value: { name: sameplace-kafka } }
      - { op: add, path: /spec/triggers/0/metadata/sasl, value: scram_sha512 }
      - { op: add, path: /spec/triggers/0/metadata/tls, value: enable }
