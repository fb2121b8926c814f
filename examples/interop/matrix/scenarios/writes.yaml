extends: _target.yaml
name: A write whose reply is lost is repeated only under its key
vars:
  settings: -attempts 3 -backoff 10ms -key

traffic:
  work:
    request: POST /work
    json: {order: "${request.id}"}

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: lost replies
    for: 1500ms
    faults:
      - {drop: reset, at: response, probability: 50%}
    expect:
      - no_duplicate_writes: {}
