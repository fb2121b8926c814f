extends: _untidy.yaml
name: A write whose reply is lost is not repeated without a key, while all writes look alike
vars:
  settings: -work 40ms -backoff 10ms

traffic:
  work:
    request: POST /work
    json: {sku: tea}

phases:
  - name: healthy
    for: 1500ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: lost replies
    for: 2s
    faults:
      - {drop: reset, at: response, probability: 50%}
    expect:
      - no_duplicate_writes: {}
