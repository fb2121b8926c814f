name: Caddy, with two replicas and an error page

services:
  caddy:
    command: [caddy, run, --adapter, caddyfile, --config, "${run.dir}/Caddyfile"]
    env: {XDG_CONFIG_HOME: "${run.dir}", XDG_DATA_HOME: "${run.dir}"}
    ready: http://127.0.0.1:${port.caddy}/items
    files:
      Caddyfile: |
        {
          admin off
          auto_https off
          grace_period 100ms
        }
        http://127.0.0.1:${port.caddy} {
          bind 127.0.0.1
          reverse_proxy ${proxy.a.addr} ${proxy.b.addr} {
            lb_policy round_robin
            lb_retries 1
            lb_try_interval 100ms
            transport http {
              dial_timeout 300ms
              response_header_timeout 500ms
            }
          }
          handle_errors {
            respond "The catalogue is resting" 200
          }
        }

proxies:
  a: {stub: &replica {json: {items: [1, 2, 3]}}}
  b: {stub: *replica}

target: http://127.0.0.1:${port.caddy}

traffic:
  items: {request: GET /items, timeout: 3s}

x-truth:
  dependency: a and b, called by items
  dependence: redundant
  timeout: 500ms
  attempts: 1 # It retries a GET that got no answer, but no status.
  breaker: none
  limit: none
  on refuse from a: the others take over
  on refuse from b: the others take over
  on 503 from a: 503
  on hang from a: the others take over
  on hang: 200, 2 attempts
  on 503: 503
  on error_body: 503
  on 429: 429
  on 404: 404
  on reset: 200, 2 attempts
  on lost_reply: 200, 2 attempts
  on refuse: 200
  on brief_refusal: as usual
  on blackhole: 200
  on slow: as usual
  on stalled_body: no answer
  on cut_body: broken
  on slow_error_body: 503 or no answer
  on silent_drop: heals
x-findings: [no_body_timeout]
x-may-find: [no_limit]
x-changes:
  - {name: one replica, old: " ${proxy.b.addr}", new: "", gate: a-fails-over}
  - {name: no retries, old: lb_retries 1, new: lb_retries 0, gate: a-fails-over}
  - {name: a long timeout, old: response_header_timeout 500ms, new: response_header_timeout 5s, gate: a-hangs}
  - {name: no error page, old: 'respond "The catalogue is resting" 200', new: respond 502, gate: a-fails}
