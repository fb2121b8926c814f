# The dependency: any HTTP server will do.
apiVersion: apps/v1
kind: Deployment
metadata: {name: payments, namespace: chaos-example}
spec:
  selector:
    matchLabels: {app: payments}
  template:
    metadata:
      labels: {app: payments}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: payments
          image: nginxinc/nginx-unprivileged:1.28-alpine
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata: {name: payments, namespace: chaos-example}
spec:
  selector: {app: payments}
  ports:
    - {port: 80, targetPort: 8080}
