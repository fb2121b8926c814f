extends: _shop.yaml
name: A charge whose reply is lost is retried under the same key

traffic:
  checkout: {request: "POST /checkout?id=${request.id}&cents=3500", timeout: 4s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200}

  - name: one lost reply
    for: 2s
    faults:
      - {proxy: payments, error: 502, at: response, first: 1}
    expect:
      - responses: {status: 200, selector: "#paid"}
      - no_duplicate_writes: {proxy: payments}

  # Only a charge that keeps failing shows where the retries stop.
  - name: every reply lost
    for: 2s
    faults:
      - {proxy: payments, error: 502, at: response}
    expect:
      - retries: {proxy: payments, max_attempts: 3}
      - no_duplicate_writes: {proxy: payments}
