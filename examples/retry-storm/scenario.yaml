# chaos run examples/retry-storm/scenario.yaml
# Add --var one_layer=false to let every layer retry: 1 request becomes 3 × 3 × 3 = 27 calls.
#
#   traffic → gateway → orders → stock → proxy → database
name: An outage does not multiply the load on the database

vars:
  one_layer: true

services:
  stock:
    command: go run . -listen 127.0.0.1:${port.stock} -next ${proxy.database.url}
    ready: tcp://127.0.0.1:${port.stock}
    ready_timeout: 2m
  orders:
    command: go run . -listen 127.0.0.1:${port.orders} -next http://127.0.0.1:${port.stock}
    ready: tcp://127.0.0.1:${port.orders}
  gateway:
    command: go run . -listen 127.0.0.1:${port.gateway} -next http://127.0.0.1:${port.orders} -exclusive=${var.one_layer}
    ready: tcp://127.0.0.1:${port.gateway}

proxies:
  database:
    stub: {json: {in_stock: 4}}

target: http://127.0.0.1:${port.gateway}

traffic:
  lookup:
    request: GET /items/${request.id}
    rate: 10/s

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200}

  - name: outage
    for: 3s
    faults:
      - error: 503
    expect:
      - retries: {min_attempts: 2, max_attempts: 3}
