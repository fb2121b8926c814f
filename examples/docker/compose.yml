# The target, as scenario.yaml starts it: nginx, with a timeout and a fallback for its calls to payments.
services:
  shop:
    image: nginx:1.28-alpine
    ports:
      - 127.0.0.1:${SHOP_PORT:-8080}:8080
    extra_hosts:
      - host.docker.internal:host-gateway # Docker Desktop has this name already; Linux does not
    configs:
      - {source: shop, target: /etc/nginx/conf.d/default.conf}

configs:
  shop:
    content: |
      server {
        listen 8080;
        location = /healthz { return 200; }
        location / {
          proxy_pass ${PAYMENTS_URL:-http://host.docker.internal:9000};
          proxy_read_timeout 500ms;
          error_page 502 504 = @queued;
        }
        location @queued { return 202 queued; }
      }
