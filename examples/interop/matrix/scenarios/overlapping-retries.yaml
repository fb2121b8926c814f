extends: _untidy.yaml
name: A failing call is tried three times with growing pauses, while requests overlap
vars:
  settings: -work 40ms -attempts 3 -backoff 40ms

phases:
  - name: healthy
    for: 1500ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: outage
    for: 3s
    faults:
      - error: 503
    expect:
      - retries: {max_attempts: 3, backoff: true}
