apiVersion: apps/v1
kind: Deployment
metadata:
  name: sameplace-worker
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: sameplace, app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: sameplace, app.kubernetes.io/component: worker }
    spec:
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false # their SAMEPLACE_* variables could be taken for settings
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: sameplace
          args: [worker]
          envFrom:
            - configMapRef: { name: sameplace }
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: "1", memory: 384Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
            - { name: scratch, mountPath: /tmp } # a long recovery sorts there
      volumes:
        - name: secrets
          secret: { secretName: sameplace, defaultMode: 0440 }
        - name: scratch
          emptyDir: {}
---
# For Prometheus: the name resolves to every worker, also to those that are waiting out an outage.
apiVersion: v1
kind: Service
metadata:
  name: sameplace-worker
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: sameplace, app.kubernetes.io/component: worker }
  ports:
    - { name: http, port: 8080, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sameplace-worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: sameplace, app.kubernetes.io/component: worker }
