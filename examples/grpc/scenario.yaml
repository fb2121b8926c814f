# chaos run examples/grpc/scenario.yaml
# Add --var timeout=1h to see a gateway that waits for as long as its caller does.
name: gRPC gateway survives its backend

vars:
  timeout: 400ms

services:
  backend:
    command: go run . -listen 127.0.0.1:${port.backend}
    ready: tcp://127.0.0.1:${port.backend}
    ready_timeout: 3m # the first run compiles it
  gateway:
    command: go run . -listen 127.0.0.1:${port.gateway} -backend ${proxy.backend.addr} -timeout ${var.timeout}
    ready: tcp://127.0.0.1:${port.gateway}

proxies:
  backend:
    upstream: h2c://127.0.0.1:${port.backend}

target: http://127.0.0.1:${port.gateway}

traffic:
  check:
    grpc: grpc.health.v1.Health/Check # its messages are found by server reflection
    json: {service: ""}
    timeout: 2s

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {json: {status: SERVING}}
  - name: unavailable
    for: 2s
    faults:
      - error: {grpc: unavailable}
    expect:
      - retries: {min_attempts: 2, max_attempts: 3}
      - fallback_renders: {json: {status: NOT_SERVING}}
  - name: frozen
    for: 3s
    faults:
      - hang: true
    expect:
      - deadline_propagates: {header: grpc-timeout, budget: 1s}
      - timeout_fires: {within: 1s}
      - cancels: {within: 1s}
  - name: recovery
    for: 3s
    expect:
      - recovers: {within: 2s}
