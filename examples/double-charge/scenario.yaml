# chaos run examples/double-charge/scenario.yaml
# Add --var idempotency_key=false to see customers pay twice.
name: A lost reply does not charge the customer twice

vars:
  idempotency_key: true

services:
  payments:
    command: go run . -listen 127.0.0.1:${port.payments}
    ready: http://127.0.0.1:${port.payments}/metrics
    ready_timeout: 2m
  shop:
    command: go run . -listen 127.0.0.1:${port.shop} -payments ${proxy.payments.url} -idempotency-key=${var.idempotency_key}
    ready: tcp://127.0.0.1:${port.shop}

proxies:
  payments:
    upstream: http://127.0.0.1:${port.payments}

target: http://127.0.0.1:${port.shop}

traffic:
  checkout:
    request: POST /orders/${request.id}/checkout

phases:
  - name: healthy
    for: 1s
    expect:
      - responses: {status: 200}

  - name: lost replies
    for: 3s
    faults:
      # Payments takes the money, and then the connection breaks.
      - {drop: reset, at: response, probability: 30%}
    expect:
      - no_duplicate_writes: {proxy: payments}
      # The ledger's own count agrees with the wire.
      - metric:
          url: http://127.0.0.1:${port.payments}/metrics
          name: double_charges_total
          equals: 0
          always: true
