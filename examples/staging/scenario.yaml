# Three replicas of a shop that are already running, each with its own proxy in front of payments:
#
#   CHAOS_TOKEN=... chaos proxy --proxy payments=9001=http://payments:8080 --control 0.0.0.0:8474
#
# Give their addresses with --var, and the same CHAOS_TOKEN. staging_test.go sets all of this up on loopback.
name: Checkout survives a payments outage in staging

vars:
  shop: http://127.0.0.1:8080
  first: http://127.0.0.1:8474
  second: http://127.0.0.1:8475
  third: http://127.0.0.1:8476

proxies:
  payments:
    remote: ["${var.first}", "${var.second}", "${var.third}"]
    # The shop passes this header on. Other teams' calls lack it, and are neither faulted nor recorded.
    scope:
      headers: {X-Team: checkout}

target: ${var.shop}

setup:
  - request: POST /login
    json: {user: chaos, password: "${env.SHOP_PASSWORD:-chaos-password}"}
    capture: {session: session}

traffic:
  checkout:
    request: POST /checkout
    headers:
      X-Team: checkout
      Authorization: Bearer ${var.session}
    rate: 30/s
    timeout: 5s

abort_if:
  - error_rate: 50%

phases:
  - name: healthy
    for: 1s
    expect:
      - responses: {status: 200, json: {status: paid}}
  - name: outage
    for: 3s
    faults:
      - {proxy: payments, hang: true}
    expect:
      - timeout_fires: {proxy: payments, within: 1500ms}
      - fallback_renders: {json: {status: queued}}
  - name: recovery
    for: 1s
    expect:
      - responses: {status: 200, json: {status: paid}}
