# A project that knows nothing of chaos. To test its shop:
#
#   chaos init --compose compose.yml --service shop
#   chaos run scenario.yaml --bind 0.0.0.0
services:
  shop:
    image: nginx:1.28-alpine
    ports: ["127.0.0.1:8080:8080"]
    environment:
      PAYMENTS_URL: http://payments:8080
    depends_on: [payments, stock]
    configs: [shop]
    command: [sh, -c, 'sed "s|PAYMENTS_URL|$$PAYMENTS_URL|" /shop >/etc/nginx/conf.d/default.conf && exec nginx -g "daemon off;"']

  payments: &dependency
    image: nginxinc/nginx-unprivileged:1.28-alpine
    expose: [8080]
  stock: *dependency

configs:
  # The address of payments comes from a variable, and that of stock is written here.
  shop:
    content: |
      server {
        listen 8080;
        proxy_read_timeout 500ms;
        location / { auth_request /stock; proxy_pass PAYMENTS_URL; }
        location = /stock { internal; proxy_pass http://stock:8080/; }
      }
