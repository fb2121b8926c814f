extends: _target.yaml
name: Pauses grow and vary, while requests come one at a time
vars:
  settings: -attempts 5 -backoff 8ms -jitter

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: outage
    for: 6s
    rate: 4/s
    faults:
      - error: 503
    expect:
      - retries: {max_attempts: 5, backoff: true, jitter: true}
