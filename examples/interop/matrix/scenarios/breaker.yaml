extends: _target.yaml
name: The breaker opens, probes and closes
vars:
  settings: -threshold 5 -cooldown 1s -probes 1

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: outage
    for: 3500ms
    faults:
      # Slow errors, so that probes can overlap.
      - {latency: 150ms, error: 503}
    expect:
      - breaker_opens: {within: 1500ms, max_calls: 20}
      - breaker_probes: {max: 1, cooldown: 900ms}
  - name: recovery
    for: 2200ms
    expect:
      - breaker_closes: {within: 1500ms}
      - recovers: {within: 1500ms}
