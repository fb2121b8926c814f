# chaos run examples/interop/postgres/scenario.yaml
# Add --var timeout=1h to see what a query without a time limit does.
name: Stock page survives a PostgreSQL outage
extends: _shop.yaml

vars:
  timeout: 400ms

traffic:
  stock:
    request: GET /stock
    timeout: 2s

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200, json: {stock: 1000}}
  - name: frozen
    for: 3s
    faults:
      - hang: true
    expect:
      - responses: {status: 200, max: 1s}
      - fallback_renders: {json: {stock: unknown}}
  - name: restarting
    for: 1s
    faults:
      - error: shutdown
    expect:
      - fallback_renders: {json: {stock: unknown}}
  - name: down
    for: 1s
    faults:
      - refuse: true
    expect:
      - responses: {status: 200, json: {stock: unknown}}
  - name: recovery
    for: 4s
    expect:
      - recovers: {within: 3s}
