# chaos run examples/interop/postgres/lost-commit.yaml
# Add --var unique_key=false to see orders written twice.
name: A lost COMMIT writes no order twice
extends: _shop.yaml

traffic:
  order:
    request: POST /orders/${request.id}

phases:
  - name: lost commits
    for: 2s
    faults:
      # The server commits, and then the connection breaks.
      - drop: reset
        at: response
        match: {query: COMMIT, transaction: "UPDATE stock*"}
        first: 3
    expect:
      - responses: {status: 200}
      - no_duplicate_writes
  - name: recovery
    for: 2s
    expect:
      - responses: {status: 200}
