extends: _target.yaml
name: The breaker opens on timeouts
vars:
  settings: -timeout 300ms -threshold 5 -cooldown 1s

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: outage
    for: 2500ms
    faults:
      - hang: true
    expect:
      - breaker_opens: {within: 1500ms}
