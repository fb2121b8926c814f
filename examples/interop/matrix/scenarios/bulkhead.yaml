extends: _target.yaml
name: No more than four calls are in flight
vars:
  settings: -limit 4

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: slow
    for: 1500ms
    faults:
      - latency: 600ms
    expect:
      - bulkhead_holds: {max_concurrent: 4}
