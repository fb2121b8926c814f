# chaos run examples/interop/postgres/timeouts.yaml
# Add --var timeout=1h to see that statement_timeout alone ends the slow query, but not the wait on a dead network.
# With --var statement_timeout=0s, the timeout on the socket ends both.
name: No order waits for ever on the database
extends: _shop.yaml

vars:
  timeout: 1s
  statement_timeout: 500ms

traffic:
  order:
    request: POST /orders/${request.id}
    rate: 10/s

phases:
  - name: slow query
    for: 3s
    faults:
      - {slow: 1m, match: {query: "INSERT INTO orders*"}}
    expect:
      - timeout_fires: {within: 1500ms}
  - name: calm
    for: 1s
  - name: dead network
    for: 3s
    faults:
      - hang: true
    expect:
      - timeout_fires: {within: 1500ms}
  - name: recovery
    for: 2s
    expect:
      - responses: {status: 200, after: 1s}
