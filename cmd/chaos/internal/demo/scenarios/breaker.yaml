extends: _shop.yaml
name: Checkout stops waiting on dead payments

traffic:
  checkout: {request: "POST /checkout?order=${request.id}", timeout: 3s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200}

  - name: payments hang
    for: 5s
    faults:
      - hang: true
    expect:
      - breaker_opens: {within: 3s}
      - responses: {after: 2s, status: 202, p50: 250ms}

  - name: recovery
    for: 4s
    expect:
      - responses: {after: 3s, status: 200}
