name: gunicorn, with three workers that each have a cache and a breaker

services:
  gunicorn:
    command: [gunicorn, --workers=3, --preload, --graceful-timeout=1, "--bind=127.0.0.1:${port.gunicorn}", "prices:app"]
    dir: ${env.PROGRAMS_DIR:-.}
    env:
      PYTHONDONTWRITEBYTECODE: 1
      PRICES_URL: ${proxy.prices.url}
      TIMEOUT_SECONDS: 0.5
      ATTEMPTS: 2
      BREAKER_THRESHOLD: 3
      COOLDOWN_SECONDS: 2
      FALLBACK_STATUS: 200
    ready: http://127.0.0.1:${port.gunicorn}/price
    ready_timeout: 2m

proxies:
  prices: {stub: {json: {price: 12}}}

target: http://127.0.0.1:${port.gunicorn}

traffic:
  price: {request: GET /price, timeout: 3s}

x-truth:
  dependency: prices, called by price
  dependence: soft
  timeout: 500ms
  attempts: 2
  breaker: 3 copies that open after 6 failed calls # Three requests, of two attempts each.
  cooldown: 2s
  probes: 1 or 1 each or 3 # Each worker has its own.
  limit: 1 each or 3
  on hang: 200
  on 503: 200, 2 attempts
  on error_body: 200, 2 attempts
  on long_outage: 200, 2 attempts or 200
  on 429: 200
  on 404: 200
  on reset: 200
  on lost_reply: 200
  on refuse: 200
  on blackhole: 200
  on slow: as usual
  on stalled_body: 200
  on trickled_body: no answer
  on cut_body: 200
  on silent_drop: heals
x-findings: [no_body_timeout]
x-may-find: [no_backoff]
x-changes:
  - {name: no breaker, old: "BREAKER_THRESHOLD: 3", new: "BREAKER_THRESHOLD: 1000000", gate: prices-fails}
  - {name: five attempts, old: "ATTEMPTS: 2", new: "ATTEMPTS: 5", gate: prices-retries}
  - {name: a long timeout, old: "TIMEOUT_SECONDS: 0.5", new: "TIMEOUT_SECONDS: 5", gate: prices-hangs}
  - {name: a long cooldown, old: "COOLDOWN_SECONDS: 2", new: "COOLDOWN_SECONDS: 60", gate: prices-fails}
  - {name: no fallback, old: "FALLBACK_STATUS: 200", new: "FALLBACK_STATUS: 502", gate: prices-fails}
