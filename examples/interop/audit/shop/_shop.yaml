# chaos audit examples/interop/audit/shop/_shop.yaml
# Add --var mended=true for a shop without the mistakes.
name: A shop with four dependencies
vars:
  program: go run .
  mended: false
  database: postgres://app@127.0.0.1:${port.postgres}/postgres

services:
  postgres:
    command: [sh, ../../postgres/postgres.sh, "${port.postgres}"]
    ready: {command: [pg_isready, -d, "${var.database}"]}
    ready_timeout: 90s
  redis:
    command: [redis-server, --bind, 127.0.0.1, --port, "${port.redis}", --save, "", --dir, "${run.dir}"]
    ready: tcp://127.0.0.1:${port.redis}
  shop:
    command: >-
      exec $PROGRAM -listen 127.0.0.1:${port.shop} -mended=${var.mended} -database ${proxy.db.url}
      -cache ${proxy.cache.addr} -payments ${proxy.payments.url}/charges -mail ${proxy.mail.url}/messages
    env: {PROGRAM: "${var.program}"}
    ready: tcp://127.0.0.1:${port.shop}
    ready_timeout: 3m # the first run compiles it

setup:
  - command: [psql, "${var.database}", -c, "CREATE TABLE orders (id text); CREATE TABLE products AS SELECT 1 AS id, 'kettle' AS name"]

proxies:
  db: {upstream: "${var.database}"}
  cache: {upstream: "redis://127.0.0.1:${port.redis}"}
  payments: {stub: {body: the card was charged}}
  mail: {stub: {}}

target: http://127.0.0.1:${port.shop}

traffic:
  product: {request: GET /product}
  checkout: {request: "POST /checkout/${request.id}"}
