# The same, with one undo that works and one that does not.
extends: outage.yaml
phases:
  - {name: healthy, for: 500ms}
  - name: outage
    for: 5m
    faults:
      - error: 503
    actions:
      - {run: "true", undo: [touch, "${env.UNDONE}"]}
      - {run: "true", undo: echo stuck; exit 9}
    expect:
      - responses: {status: 200}
