# chaos run examples/interop/postgres/scenario.yaml
# Add --var timeout=1h to see what a query without a time limit does.
name: Stock page survives a PostgreSQL outage

vars:
  timeout: 400ms

services:
  postgres:
    command: [sh, postgres.sh, "${port.postgres}"]
    ready: {command: [pg_isready, -h, 127.0.0.1, -p, "${port.postgres}", -U, app, -d, postgres]}
    ready_timeout: 90s
  stock:
    command:
      - go
      - run
      - .
      - -listen=127.0.0.1:${port.stock}
      - -database=postgres://app@${proxy.db.addr}/postgres?sslmode=disable
      - -timeout=${var.timeout}
    ready: http://127.0.0.1:${port.stock}/stock
    ready_timeout: 3m # the first run compiles it

proxies:
  db:
    upstream: tcp://127.0.0.1:${port.postgres}

target: http://127.0.0.1:${port.stock}

traffic:
  stock:
    request: GET /stock
    timeout: 2s

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200, json: {stock: 12}}
  - name: slow
    for: 2s
    faults:
      - latency: 30ms
    expect:
      - responses: {status: 200, json: {stock: 12}}
  - name: frozen
    for: 3s
    faults:
      - hang: true
    expect:
      - responses: {status: 200, max: 1s}
      - fallback_renders: {json: {stock: unknown}}
  - name: down
    for: 2s
    faults:
      - refuse: true
    expect:
      - responses: {status: 200, json: {stock: unknown}}
  - name: recovery
    for: 4s
    expect:
      - recovers: {within: 3s}
