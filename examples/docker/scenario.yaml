# chaos run examples/docker/scenario.yaml --bind 0.0.0.0 --advertise host.docker.internal
#
# Chaos runs on the host, where a container cannot reach its loopback. --bind makes the proxy listen
# more widely, and --advertise puts the name that containers have for the host into the proxy's URL.
name: A shop in a container survives a payments outage

services:
  shop:
    command: docker compose up
    stop: docker compose down
    env:
      SHOP_PORT: ${port.shop}
      PAYMENTS_URL: ${proxy.payments.url}
    ready: http://127.0.0.1:${port.shop}/healthz
    ready_timeout: 3m # the first run pulls the image

proxies:
  payments:
    stub: {status: 200, body: paid}

target: http://127.0.0.1:${port.shop}

traffic:
  checkout:
    request: POST /checkout
    timeout: 3s

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200, contains: paid}
  - name: outage
    for: 3s
    faults:
      - hang: true
    expect:
      - timeout_fires: {within: 1200ms}
      - fallback_renders: {status: 202, contains: queued}
