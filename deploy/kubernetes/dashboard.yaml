apiVersion: apps/v1
kind: Deployment
metadata:
  name: sameplace-dashboard
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: sameplace, app.kubernetes.io/component: dashboard }
  template:
    metadata:
      labels: { app.kubernetes.io/name: sameplace, app.kubernetes.io/component: dashboard }
    spec:
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false # their SAMEPLACE_* variables could be taken for settings
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: dashboard
          image: sameplace
          args: [serve]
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
            requests: { cpu: 100m, memory: 384Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
      volumes:
        - name: secrets
          secret: { secretName: sameplace, defaultMode: 0440 }
---
apiVersion: v1
kind: Service
metadata:
  name: sameplace-dashboard
spec:
  selector: { app.kubernetes.io/name: sameplace, app.kubernetes.io/component: dashboard }
  ports:
    - { name: http, port: 8080, targetPort: http }
