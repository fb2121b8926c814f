vars:
  context_timeouts: true
  fallback: true
  retries: false

services:
  redis:
    command: [redis-server, --bind, 127.0.0.1, --port, "${port.redis}", --save, "", --dir, "${run.dir}"]
    ready: tcp://127.0.0.1:${port.redis}
  shop:
    command:
      - go
      - run
      - .
      - -listen=127.0.0.1:${port.shop}
      - -redis=${proxy.cache.url}
      - -context-timeouts=${var.context_timeouts}
      - -fallback=${var.fallback}
      - -retries=${var.retries}
    ready: http://127.0.0.1:${port.shop}/price # also fills the cache
    ready_timeout: 3m # the first run compiles it

proxies:
  cache:
    upstream: redis://127.0.0.1:${port.redis}

target: http://127.0.0.1:${port.shop}
