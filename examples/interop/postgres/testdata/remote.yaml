name: A lost COMMIT on a remote proxy

services:
  shop:
    command: [go, run, .., "-listen=127.0.0.1:${port.shop}", "-database=${proxy.db.url}", -timeout=5s]
    ready: tcp://127.0.0.1:${port.shop}
    ready_timeout: 3m

proxies:
  db:
    remote: ${var.control:-http://127.0.0.1:8474}
    upstream: ${var.database:-postgres://127.0.0.1:5432/shop}
    scope: {query: "*orders*"}

target: http://127.0.0.1:${port.shop}

traffic:
  order:
    request: POST /orders/${request.id}

phases:
  - name: lost commits
    for: 2s
    faults:
      - {drop: reset, at: response, match: {query: COMMIT, transaction: "UPDATE stock*"}, first: 3}
    expect:
      - no_duplicate_writes
