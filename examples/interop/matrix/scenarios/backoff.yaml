extends: _target.yaml
name: Pauses grow and vary, while requests come one at a time
vars:
  settings: -attempts 4 -backoff 20ms -jitter

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: outage
    for: 4s
    rate: 4/s
    faults:
      - error: 503
    expect:
      - retries: {max_attempts: 4, backoff: true, jitter: true}
