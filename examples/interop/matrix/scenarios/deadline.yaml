extends: _target.yaml
name: Each attempt is told what is left of the budget
vars:
  settings: -budget 2s -attempts 2

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: outage
    for: 1500ms
    faults:
      - {latency: 400ms, error: 503}
    expect:
      - deadline_propagates: {header: X-Request-Timeout-Ms, budget: 2s}
