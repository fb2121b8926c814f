name: Traefik, with retries and a standby

services:
  traefik:
    command: [traefik, "--configFile=${run.dir}/static.toml"]
    ready: http://127.0.0.1:${port.traefik}/items
    ready_timeout: 2m
    files:
      static.toml: |
        global = {checkNewVersion = false, sendAnonymousUsage = false}
        providers.file.filename = "${run.dir}/routes.toml"
        [entryPoints.web]
        address = "127.0.0.1:${port.traefik}"
        transport.lifeCycle.graceTimeOut = "100ms"
      routes.toml: |
        [http.routers.shop]
        rule = "PathPrefix(`/`)"
        middlewares = ["retry"]
        service = "both"
        [http.middlewares.retry.retry]
        attempts = 3
        initialInterval = "100ms"
        [http.serversTransports.quick.forwardingTimeouts]
        dialTimeout = "300ms"
        responseHeaderTimeout = "500ms"
        [http.services.both.failover]
        service = "primary"
        fallback = "standby"
        [http.services.primary.loadBalancer]
        servers = [{url = "${proxy.primary.url}"}]
        serversTransport = "quick"
        healthCheck = {path = "/health", interval = "500ms", timeout = "450ms"}
        [http.services.standby.loadBalancer]
        servers = [{url = "${proxy.standby.url}"}]
        serversTransport = "quick"

proxies:
  primary: {stub: &replica {json: {items: [1, 2, 3]}}}
  standby: {stub: *replica}

target: http://127.0.0.1:${port.traefik}

traffic:
  items: {request: GET /items, timeout: 3s}

x-truth:
  dependency: primary, standby standby, called by items
  dependence: redundant
  timeout: 500ms
  attempts: 1 # It retries only what it could not send.
  breaker: none
  limit: none
  on refuse from primary: the others take over
  on 503 from primary: 503 # Its health checks still pass.
  on hang from primary: 504
  on hang: 504
  on 503: 503
  on error_body: 503
  on 429: 429
  on 404: 404
  on reset: 502
  on lost_reply: 502
  on refuse: 502
  on brief_refusal: as usual
  on blackhole: 504
  on slow: as usual
  on stalled_body: no answer
  on cut_body: broken
  on slow_error_body: 503 or no answer
  on silent_drop: heals
x-findings: [no_body_timeout]
x-may-find: [no_limit]
x-changes:
  - {name: no standby, old: 'service = "both"', new: 'service = "primary"', gate: primary-fails-over}
  - {name: rare health checks, old: 'interval = "500ms"', new: 'interval = "30s"', gate: primary-fails-over}
  - {name: a long timeout, old: 'responseHeaderTimeout = "500ms"', new: 'responseHeaderTimeout = "5s"', gate: primary-hangs}
  - {name: a long connect timeout, old: 'dialTimeout = "300ms"', new: 'dialTimeout = "5s"', gate: primary-hangs}
  - {name: no retries, old: 'middlewares = ["retry"]', new: "", gate: primary-retries}
