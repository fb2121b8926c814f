extends: _target.yaml
name: A write that was accepted arrives in the end
vars:
  settings: -fallback -outbox

traffic:
  work:
    request: POST /work
    json: {order: "${request.id}"}

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: outage
    for: 800ms
    faults:
      - error: 503
  - name: recovery
    for: 1500ms
    expect:
      - delivered: {}
