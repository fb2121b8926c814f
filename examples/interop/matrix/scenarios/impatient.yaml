extends: _target.yaml
name: The traffic's timeout is not taken for the target's
vars:
  settings: -timeout 200ms -follow

traffic:
  work:
    timeout: 700ms

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: outage
    for: 1500ms
    faults:
      - hang: true
    expect:
      - timeout_fires: {within: 1s}
