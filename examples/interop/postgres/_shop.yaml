vars:
  database_name: postgres
  database: postgres://app@127.0.0.1:${port.postgres}/${var.database_name}
  shop_database: ${proxy.db.url}
  unique_key: true
  retry_conflicts: true
  leave_read_only: true
  timeout: 5s
  statement_timeout: 0s

services:
  postgres:
    command: [sh, postgres.sh, "${port.postgres}"]
    ready: {command: [pg_isready, -d, "${var.database}"]}
    ready_timeout: 90s
  shop:
    command:
      - go
      - run
      - .
      - -listen=127.0.0.1:${port.shop}
      - -database=${var.shop_database}
      - -retry-conflicts=${var.retry_conflicts}
      - -leave-read-only=${var.leave_read_only}
      - -timeout=${var.timeout}
      - -statement-timeout=${var.statement_timeout}
    ready: tcp://127.0.0.1:${port.shop}
    ready_timeout: 3m # the first run compiles it

setup:
  - command: [psql, "${var.database}", -v, ON_ERROR_STOP=1, -v, "unique_key=${var.unique_key}", -f, schema.sql]

proxies:
  db:
    upstream: ${var.database}

target: http://127.0.0.1:${port.shop}
