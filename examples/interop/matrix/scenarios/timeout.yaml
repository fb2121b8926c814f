extends: _target.yaml
name: A hanging call is given up
vars:
  settings: -timeout 300ms -fallback

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: outage
    for: 1800ms
    faults:
      - hang: true
    expect:
      - timeout_fires: {not_before: 200ms, within: 600ms}
      - cancels: {within: 600ms}
      - fallback_renders: {status: 200, json: {status: queued}}
  - name: recovery
    for: 1200ms
    expect:
      - recovers: {within: 600ms}
