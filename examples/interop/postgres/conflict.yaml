# chaos run examples/interop/postgres/conflict.yaml
# Add --var retry_conflicts=false to see the error reach customers.
name: A serialization failure is retried
extends: _shop.yaml

traffic:
  order:
    request: POST /orders/${request.id}

phases:
  - name: conflicts
    for: 3s
    faults:
      - {error: serialization_failure, match: {query: "UPDATE stock*"}, probability: 25%}
    expect:
      - responses: {status: 200}
      - retries: {min_attempts: 2}
      - no_duplicate_writes
  - name: recovery
    for: 2s
    expect:
      - responses: {status: 200}
