# chaos run examples/interop/redis/scenario.yaml
# Add --var fallback=false to see the site go down with its cache, or --var context_timeouts=false, which is
# go-redis's default, to see the 300ms deadline ignored.
name: Prices survive a Redis outage
extends: _shop.yaml

traffic:
  price:
    request: GET /price
    timeout: 2s

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200, json: {source: cache}}
  - name: restarting
    for: 1s
    faults:
      - error: loading
    expect:
      - fallback_renders: {json: {cents: 1999, source: computed}}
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
