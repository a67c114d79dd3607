# Workers and the dashboard, for a Kafka and a Redis that you already run. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - worker.yaml
  - dashboard.yaml
# components: [keda, keda-login] # to scale the workers on lag
images:
  - name: sameplace
    newName: registry.example/sameplace # where you pushed the image
    newTag: 0.2.0
configMapGenerator:
  - name: sameplace
    literals:
      - SAMEPLACE_BROKERS=kafka.default.svc:9092
      - SAMEPLACE_GROUP=sameplace
      - SAMEPLACE_STATE=redis://redis:6379/0
      - SAMEPLACE_REDIS_PASSWORD_FILE=/secrets/redis-password
      - SAMEPLACE_HTTP_TOKEN_FILE=/secrets/http-token
