# chaos run examples/node-opossum/scenario.yaml
# Add --var without=timeout (or breaker, fallback, alert) to see the matching check fail.
name: Checkout survives a payments outage

vars:
  without: nothing

services:
  shop:
    command: test -d node_modules || npm ci; exec node shop.js
    env:
      PORT: ${port.shop}
      PAYMENTS_URL: ${proxy.payments.url}
      ALERT_URL: ${alerts.url}/webhook/payments-oncall
      WITHOUT: ${var.without}
    # A real checkout, since Node's first fetch can take longer than the shop's timeout.
    ready: http://127.0.0.1:${port.shop}/checkout
    ready_timeout: 2m

proxies:
  payments:
    stub: {json: {status: paid}}

target: http://127.0.0.1:${port.shop}

traffic:
  checkout:
    request: POST /checkout
    rate: 20/s
    timeout: 2s

warmup: 1s

phases:
  - name: healthy
    for: 1s
    expect:
      - responses: {status: 200, json: {status: paid}}

  - name: outage
    for: 4s
    faults:
      - hang: true
    expect:
      - timeout_fires: {within: 600ms}
      - breaker_opens: {within: 3s}
      - fallback_renders: {status: 200, json: {status: queued}}
      - alert_fires: {name: PaymentsBreakerOpen, receiver: payments-oncall, within: 3s}
