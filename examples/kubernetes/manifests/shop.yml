# The target: nginx, which reaches payments through the proxy in its own pod.
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop, namespace: chaos-example}
spec:
  replicas: 3
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: chaos-proxy
          image: chaos:latest
          imagePullPolicy: IfNotPresent
          restartPolicy: Always # a native sidecar: it starts before the shop and stops after it
          args: [proxy, "--proxy=payments=127.0.0.1:9000=http://payments", "--control=0.0.0.0:8474"]
          env:
            - name: CHAOS_TOKEN
              valueFrom:
                secretKeyRef: {name: chaos-token, key: token}
          ports:
            - {name: chaos, containerPort: 8474}
          startupProbe:
            httpGet: {path: /v1/health, port: chaos}
            periodSeconds: 1
            failureThreshold: 30
          resources:
            requests: {cpu: 50m, memory: 32Mi}
            limits: {memory: 256Mi} # no CPU limit: throttling would add latency that nobody asked for
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      containers:
        - name: shop
          image: nginxinc/nginx-unprivileged:1.28-alpine
          readinessProbe:
            tcpSocket: {port: 8080}
            periodSeconds: 2
          lifecycle:
            preStop: # keeps serving until the Service has stopped sending requests here
              exec: {command: [sleep, "5"]}
          volumeMounts:
            - {name: config, mountPath: /etc/nginx/conf.d}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        - name: config
          configMap: {name: shop}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: shop, namespace: chaos-example}
data:
  shop.conf: |
    server {
      listen 8080;
      location / {
        proxy_pass http://127.0.0.1:9000;
        proxy_read_timeout 500ms;
        error_page 502 504 = @queued;
      }
      location @queued { return 202 queued; }
    }
---
apiVersion: v1
kind: Service
metadata: {name: shop, namespace: chaos-example}
spec:
  selector: {app: shop}
  ports:
    - {port: 80, targetPort: 8080}
