extends: _target.yaml
name: A failing call is tried three times, while requests overlap
vars:
  settings: -attempts 3 -backoff 30ms

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: outage
    for: 2s
    faults:
      - error: 503
    expect:
      - retries: {min_attempts: 3, max_attempts: 3}
