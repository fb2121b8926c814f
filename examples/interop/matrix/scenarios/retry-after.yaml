extends: _target.yaml
name: A retry waits as long as it was asked to
vars:
  settings: -attempts 2 -backoff 20ms

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: throttled
    for: 2500ms
    faults:
      - error: {status: 429, retry_after: 1s}
    expect:
      - retries: {honors_retry_after: true}
