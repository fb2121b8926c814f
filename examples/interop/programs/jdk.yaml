name: A JDK service that retries a payment, with no limit and no breaker

services:
  checkout:
    command: [java, -XX:TieredStopAtLevel=1, -XX:+UseSerialGC, -Dsun.net.httpserver.nodelay=true,
      "-Dport=${port.checkout}", "-Dpayments=${proxy.payments.url}",
      -Dtimeout=500, -Dattempts=2, -Dpause=150, -Dkey=Idempotency-Key, -DretryFrom=500,
      Checkout.java]
    dir: ${env.PROGRAMS_DIR:-.}
    ready: http://127.0.0.1:${port.checkout}/checkout
    ready_timeout: 2m

proxies:
  payments: {stub: {json: {paid: true}}}

target: http://127.0.0.1:${port.checkout}

traffic:
  checkout: {request: POST /checkout, json: {order: "${request.id}"}, timeout: 3s}

x-truth:
  dependency: payments, called by checkout
  dependence: hard
  timeout: 500ms
  attempts: 2
  breaker: none
  limit: none
  on hang: 502, 2 attempts
  on 503: 502, 2 attempts
  on error_body: 502, 2 attempts
  on 429: 502
  on 404: 502
  on reset: 502, 2 attempts
  on lost_reply: 502, 2 attempts
  on refuse: 502
  on brief_refusal: as usual
  on blackhole: 502
  on slow: as usual
  on stalled_body: no answer # The JDK's timeout ends with the headers.
  on cut_body: 502, 2 attempts
  on silent_drop: heals
x-findings: [no_body_timeout, hard_dependency, no_breaker]
x-may-find: [no_limit]
x-changes:
  - {name: no idempotency key, old: -Dkey=Idempotency-Key, new: -Dkey=, gate: payments-loses-replies}
  - {name: a long timeout, old: -Dtimeout=500, new: -Dtimeout=5000, gate: payments-hangs}
  - {name: five attempts, old: -Dattempts=2, new: -Dattempts=5, gate: payments-retries}
  - {name: no retries, old: -Dattempts=2, new: -Dattempts=1, gate: payments-retries}
  - {name: no pause, old: -Dpause=150, new: -Dpause=0, gate: payments-retries}
  - {name: retries on 404, old: -DretryFrom=500, new: -DretryFrom=400, gate: payments-retries}
