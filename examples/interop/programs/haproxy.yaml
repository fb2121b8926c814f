name: HAProxy, with two replicas and health checks

services:
  haproxy:
    command: [haproxy, -db, -f, "${run.dir}/haproxy.cfg"]
    ready: http://127.0.0.1:${port.haproxy}/ready
    files:
      haproxy.cfg: |
        global
          maxconn 400
          nbthread 1
        defaults
          mode http
          timeout client 30s
          timeout connect 300ms
          timeout server 500ms
          timeout queue 300ms
          timeout check 2s
        listen shop
          bind 127.0.0.1:${port.haproxy}
          monitor-uri /ready
          balance roundrobin
          retries 1
          retry-on conn-failure 503
          option redispatch 1
          option httpchk GET /health
          default-server check inter 500ms fall 2 rise 1 maxconn 6
          server a ${proxy.a.addr}
          server b ${proxy.b.addr}

proxies:
  a: {stub: &replica {json: {items: [1, 2, 3]}}}
  b: {stub: *replica}

target: http://127.0.0.1:${port.haproxy}

traffic:
  items: {request: GET /items, timeout: 3s}

x-truth:
  dependency: a and b, called by items
  dependence: redundant
  timeout: 500ms
  attempts: 2
  breaker: none
  limit: 6 each or 12
  on refuse from a: the others take over
  on refuse from b: the others take over
  on 503 from a: the others take over
  on hang from a: 504 # Its health checks still pass, and retry-on does not list timeouts.
  on hang: 504
  on 503: 503, 2 attempts
  on error_body: 503, 2 attempts
  on 429: 429
  on 404: 404
  on reset: 502 or broken # On a reused connection it hangs up, to leave the retry to its client.
  on lost_reply: 502 or broken
  on refuse: 503
  on brief_refusal: as usual or 503 # It turns to the other replica without a pause.
  on blackhole: 503 or broken # It sends that error only for the first request of a client's connection.
  on slow: as usual
  on stalled_body: broken
  on trickled_body: no answer
  on cut_body: broken
  on slow_error_body: 503, 2 attempts or no answer, 2 attempts
  on silent_drop: heals
x-findings: [no_body_timeout]
x-changes:
  - {name: a long timeout, old: timeout server 500ms, new: timeout server 5s, gate: a-hangs}
  - {name: a long connect timeout, old: timeout connect 300ms, new: timeout connect 5s, gate: a-hangs}
  - {name: one replica, old: "server b ${proxy.b.addr}", new: "", gate: a-fails-over}
  - {name: no retry on 503, old: conn-failure 503, new: conn-failure, gate: a-retries}
  - {name: five attempts, old: retries 1, new: retries 4, gate: a-retries}
  - {name: retries on 404, old: conn-failure 503, new: conn-failure 503 404, gate: a-retries}
  - {name: no limit, old: " maxconn 6", new: "", gate: a-crowded}
