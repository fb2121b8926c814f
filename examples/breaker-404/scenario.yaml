# chaos run examples/breaker-404/scenario.yaml
# Add --var count_404=true to see missing products take the whole storefront down.
name: The breaker opens for an outage and not for missing products

vars:
  count_404: false

services:
  storefront:
    command: go run . -listen 127.0.0.1:${port.storefront} -catalogue ${proxy.catalogue.url} -count-404=${var.count_404}
    ready: tcp://127.0.0.1:${port.storefront}
    ready_timeout: 2m

proxies:
  catalogue:
    stub: {json: {name: Kettle}}

target: http://127.0.0.1:${port.storefront}

traffic:
  browse:
    request: GET /products/42

phases:
  - name: healthy
    for: 1s
    expect:
      - responses: {status: 200}

  - name: missing products
    for: 2s
    faults:
      - error: 404
    expect:
      - breaker_stays_closed: {proxy: catalogue}

  - name: restocked
    for: 2s

  # Without this phase, a storefront with no breaker at all would pass.
  - name: outage
    for: 2s
    faults:
      - error: 503
    expect:
      - breaker_opens: {within: 1s}
