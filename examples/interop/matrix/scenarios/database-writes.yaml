extends: _database.yaml
name: A transaction is tried three times, and takes effect once
vars:
  settings: -work 40ms -attempts 3 -backoff 30ms -key

phases:
  - name: healthy
    for: 1s
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: conflicts
    for: 1500ms
    faults:
      - {error: "${var.conflict}", match: {query: "${var.write_query}", command: "${var.write_command}"}}
    expect:
      - retries: {min_attempts: 3, max_attempts: 3, backoff: true}
  - name: lost commits
    for: 1s
    faults:
      - {drop: reset, at: response, probability: 40%, match: {query: "${var.commit_query}", command: "${var.commit_command}"}}
    expect:
      - no_duplicate_writes: {}
  - name: recovery
    for: 1s
    expect:
      - delivered: {}
