extends: _target.yaml
name: A slow dependency leaves answers fast and right
vars:
  settings: -timeout 200ms -fallback

phases:
  - name: healthy
    for: 800ms
  - name: slow
    for: 2s
    faults:
      - latency: 900ms
    expect:
      - responses: {status: 200, p50: 600ms}
