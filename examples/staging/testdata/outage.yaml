# An outage that outlasts any test, after a baseline that a busy machine cannot break.
extends: ../scenario.yaml
traffic:
  checkout: {timeout: 30s}
phases:
  - {name: healthy, for: 500ms}
  - name: outage
    for: 5m
    faults:
      - hang: true
    expect:
      - responses: {status: 200}
