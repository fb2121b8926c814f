extends: _shop.yaml
name: A lost reply does not charge twice

traffic:
  checkout: {request: "POST /checkout?order=${request.id}", timeout: 3s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200}

  - name: replies lost
    for: 3s
    faults:
      - {error: 504, at: response, probability: 25%}
    expect:
      - responses: {status: 200, success_rate: 90%}
      - no_duplicate_writes: {}
