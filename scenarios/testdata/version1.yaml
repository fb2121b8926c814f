# Every key of format version 1. This file must always load: add to it, and never take away.
version: 1
name: Every key
seed: -7
extends: _version1-base.yaml
x-window: &window {after: 1s}
x-requests: &requests {<<: *window, traffic: [checkout]}
x-match: &match {method: POST, host: "*.test", path: /pay*, headers: {X-Team: a}}
x-calls: &calls {<<: *requests, proxy: payments, match: *match}
x-alert: &alert {<<: *window, name: Open, labels: {team: a}, receiver: oncall, stage: routed}
x-answer: &answer
  status: [200, 3xx, unavailable]
  contains: queued
  not_contains: [panic]
  json: {status: queued}
  header: {X-Degraded: "*"}
  selector: "#banner"
  absent: .recs

vars:
  rate: 20/s

services:
  shop:
    command: [node, shop.js]
    env:
      PORT: ${port.shop}
      PAYMENTS_URL: ${proxy.payments.url}
      DB: ${proxy.db.addr} ${proxy.db.port}
      ALERT_URL: ${alerts.url}/webhook/oncall
      CA: ${tls.ca}
      RUN: ${run.id} ${run.dir} ${env.CHAOS_FIXTURE_UNSET:-default} $${port.escaped}
    dir: shop
    ready: {url: "http://127.0.0.1:${port.shop}/healthz"}
    ready_timeout: 1m
    stop: docker compose down
    files: {conf/app.yml: "port: ${port.shop}"}
  worker:
    command: ./worker
    ready: {command: ./worker --ping}

proxies:
  payments:
    upstream: https://payments.test
    listen: 127.0.0.1:18001
    tls: {enabled: true, cert: c.pem, key: k.pem, client_ca: ca.pem}
    upstream_tls: {ca: ca.pem, cert: c.pem, key: k.pem, server_name: pay, insecure: false}
    cors: true
    scope: *match
    preserve_host: true
  recs:
    stub:
      - {match: *match, status: 200, headers: {X-Stub: 1}, body: none, latency: {p50: 5ms, p99: 50ms}, capacity: 4}
      - {json: [a, b], latency: {delay: 5ms}}
  db: {upstream: "tcp://127.0.0.1:5432"}
  outside: {forward: ["*.test:443"], tls: true}
  staging:
    remote: {urls: ["http://127.0.0.1:8474"], name: pay, token: fixture-token, ca: ca.pem}
  sidecars:
    remote:
      pods: {context: staging, namespace: shop, selector: app=shop, port: 8474, tls: true}

target: http://127.0.0.1:${port.shop}

traffic:
  checkout:
    request: POST /checkout
    headers: {Authorization: "Bearer ${var.token}"}
    json: {order: "${request.id}"}
    rate: ${var.rate}
    timeout: 5s
  form: {request: POST /form, body: a=1}
  rpc:
    grpc: {method: shop.Shop/Get, target: "127.0.0.1:9000", protoset: shop.pb}
  page: {browser: {url: /, wait_for: main}}
  page2: {browser: /cart, wait_for: main}
  suite: {command: npm test, dir: tests}
  passing: {observe: recs}

alerts:
  listen: 127.0.0.1:19095
  alertmanager: http://127.0.0.1:9093
  prometheus: http://127.0.0.1:9090
  headers: {X-Scope-OrgID: shop}

setup:
  - request: POST /login
    headers: {Accept: application/json}
    json: {user: test}
    timeout: 5s
    capture:
      token: {json: $.token}
      place: {header: Location}
      sid: {cookie: sid}
      csrf: {regexp: 'csrf=(\w+)'}
  - {request: "PUT ${var.place}", body: x}
  - {command: ./seed, dir: tests}

warmup: 2s

abort_if:
  - {error_rate: 50%, traffic: checkout, window: 10s}
  - p99: 5s
  - {promql: up, above: 2, below: -1}

phases:
  - name: outage
    for: 10s
    rate: 600/m
    until: pass
    faults:
      - {proxy: payments, latency: {delay: 300ms}, jitter: 50ms, at: response, match: *match, probability: 30%, first: 5, optional: true}
      - {proxy: payments, latency: {p50: 40ms, p99: 2s}}
      - {proxy: payments, error: {status: 503, body: busy, headers: {X-Why: test}, retry_after: 2s}}
      - {proxy: payments, error: {grpc: unavailable}}
      - {proxy: outside, tls: expired}
      - {proxy: recs, hang: true}
      - {proxy: recs, refuse: true}
      - {proxy: staging, blackhole: true}
      - {proxy: db, drop: reset, direction: upstream}
      - {proxy: db, bandwidth: 64KB/s, slice: {size: 10B, variation: 2B, delay: 1ms}, truncate: 1KB, corrupt: true, slow_close: 1s}
    actions:
      - kill: worker
      - start: worker
      - stop: worker
      - restart: worker
      - pause: worker
      - {run: ./break, undo: ./mend, dir: tests}
      - kill_pod: {context: staging, namespace: shop, selector: app=shop, count: 2, min_ready: 1}
    expect:
      - responses: {<<: [*answer, *requests], p50: 1s, p95: 2s, p99: 3s, max: 4s, success_rate: 99%}
      - timeout_fires: {<<: *calls, within: 600ms, not_before: 100ms}
      - cancels: {<<: *calls, within: 600ms}
      - deadline_propagates: {<<: *calls, header: X-Deadline, budget: 2s}
      - retries: {<<: *calls, min_attempts: 2, max_attempts: 3, max_amplification: 3.5, backoff: true, jitter: true, honors_retry_after: true}
      - no_duplicate_writes: *calls
      - breaker_opens: {<<: *calls, within: 4s, max_calls: 10}
      - breaker_stays_closed: *calls
      - breaker_probes: {<<: *calls, max: 1, cooldown: 1s}
      - fallback_renders: {<<: [*answer, *calls]}
      - bulkhead_holds: {<<: *calls, max_concurrent: 4}
      - fails_over: {<<: *requests, from: payments, to: recs, within: 2s, match: *match}
      - alert_fires: {<<: *alert, within: 5s}
      - alert_silent: *alert
      - metric: {<<: *window, url: "http://127.0.0.1:${port.shop}/metrics", name: open, labels: {a: b}, headers: {Accept: text/plain}, equals: -1, always: true, within: 5s}
      - metric: {promql: up, above: -2, below: -1}
      - metric: {promql: errors_total, increases: true}
      - log: {<<: *window, service: shop, contains: opened, within: 5s}
      - command: {run: ./verify, timeout: 5s}
  - name: recovery
    for: 5s
    expect:
      - breaker_closes: {<<: *calls, within: 4s}
      - delivered: {<<: *calls, within: 4s}
      - recovers: {<<: *requests, within: 4s}
      - alert_resolves: {<<: *alert, within: 4s}
