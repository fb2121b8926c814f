extends: _target.yaml
name: Calls that hang among others that succeed are given up
vars:
  settings: -timeout 300ms -fallback

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: flaky
    for: 2200ms
    faults:
      - {hang: true, probability: 60%}
    expect:
      - timeout_fires: {within: 600ms}
      - cancels: {within: 600ms}
      - fallback_renders: {status: 200, json: {status: queued}}
