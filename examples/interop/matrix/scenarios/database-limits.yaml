extends: _database.yaml
name: A slow database fills no more than four places, and a dead one is given up
vars:
  settings: -work 40ms -limit 4 -timeout 800ms -fallback

phases:
  - name: healthy
    for: 1s
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: slow
    for: 2s
    faults:
      - {slow: 500ms, match: {query: "${var.write_query}", command: "${var.write_command}"}}
    expect:
      - bulkhead_holds: {max_concurrent: 4}
  - name: too slow
    for: 2500ms
    faults:
      - {slow: 10s, match: {query: "${var.write_query}", command: "${var.write_command}"}}
    expect:
      - timeout_fires: {within: 1200ms}
      - cancels: {within: 1200ms}
  - name: calm
    for: 1s
  - name: dead
    for: 2500ms
    faults:
      - hang: true
    expect:
      - timeout_fires: {within: 1200ms}
      - fallback_renders: {json: {status: queued}}
