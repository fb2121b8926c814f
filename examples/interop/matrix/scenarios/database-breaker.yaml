extends: _database.yaml
name: The breaker on a database opens, probes and closes
vars:
  settings: -work 40ms -threshold 5 -cooldown 1s -probes 1

phases:
  - name: healthy
    for: 1s
    expect:
      - responses: {status: 200, json: {status: done}}
      - breaker_stays_closed: {}
  - name: outage
    for: 3500ms
    faults:
      - {latency: 200ms, drop: reset}
    expect:
      - breaker_opens: {within: 1500ms}
      - breaker_probes: {max: 1, cooldown: 900ms}
  - name: recovery
    for: 2500ms
    expect:
      - breaker_closes: {within: 1500ms}
