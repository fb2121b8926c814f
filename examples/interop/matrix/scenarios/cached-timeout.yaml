extends: _untidy.yaml
name: A hanging call is given up, among cache hits and health checks
vars:
  settings: -cache 0.3 -work 40ms -poll 250ms -timeout 300ms -fallback

phases:
  - name: healthy
    for: 1500ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: outage
    for: 3s
    faults:
      - hang: true
    expect:
      - timeout_fires: {within: 600ms}
      - fallback_renders: {status: 200, json: {status: queued}}
