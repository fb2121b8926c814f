# chaos run examples/interop/redis/scenario.yaml
# Add --var context_timeouts=false, go-redis's default, to see the 300ms deadline ignored.
name: Prices survive a Redis outage

vars:
  context_timeouts: true

services:
  redis:
    command: [redis-server, --bind, 127.0.0.1, --port, "${port.redis}", --save, "", --dir, "${run.dir}"]
    ready: tcp://127.0.0.1:${port.redis}
  prices:
    command:
      - go
      - run
      - .
      - -listen=127.0.0.1:${port.prices}
      - -redis=${proxy.cache.addr}
      - -context-timeouts=${var.context_timeouts}
    ready: http://127.0.0.1:${port.prices}/price # also fills the cache
    ready_timeout: 3m # the first run compiles it

proxies:
  cache:
    upstream: tcp://127.0.0.1:${port.redis}

target: http://127.0.0.1:${port.prices}

traffic:
  price:
    request: GET /price
    timeout: 2s

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200, json: {source: cache}}
  - name: frozen
    for: 3s
    faults:
      - hang: true
    expect:
      - timeout_fires: {within: 1s}
      - fallback_renders: {json: {cents: 1999, source: computed}}
  - name: recovery
    for: 4s
    expect:
      - recovers: {within: 3s}
