extends: _target.yaml
name: The breaker ignores 404s
vars:
  settings: -threshold 5

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: missing
    for: 1500ms
    faults:
      - error: 404
    expect:
      - breaker_stays_closed: {}
