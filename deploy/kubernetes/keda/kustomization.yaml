# Scales the workers on the lag of their group. It needs KEDA in the cluster.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - scaled-object.yaml
patches:
  # Otherwise each `kubectl apply` would set the number of workers back.
  - target: { kind: Deployment, name: sameplace-worker }
    patch: '[{ "op": "remove", "path": "/spec/replicas" }]'
