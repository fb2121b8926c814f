extends: _untidy.yaml
name: Each of four workers has a breaker that opens, probes and closes
vars:
  settings: -workers 4 -work 40ms -threshold 3 -cooldown 2s -probes 1

phases:
  - name: healthy
    for: 1500ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: outage
    for: 8s
    faults:
      # A worker gets five requests a second, and its probes must be able to overlap.
      - {latency: 700ms, error: 503}
    expect:
      - breaker_opens: {within: 5s}
      - breaker_probes: {max: 1, cooldown: 1800ms}
  - name: recovery
    for: 6s
    expect:
      - breaker_closes: {within: 4500ms}
