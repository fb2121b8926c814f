# Calls take longer than the gap between two requests, so some other request is always in flight.
extends: _target.yaml

proxies:
  dependency:
    stub: {json: {ok: true}, latency: 60ms}

traffic:
  work:
    rate: 20/s

# The JVM's first answers are slow, and workers start one after another.
warmup: 1s
