extends: _shop.yaml
name: Checkout survives a payments outage

services:
  shop:
    env:
      SHOP_ALERTS: ${alerts.url}/webhook/payments-oncall

traffic:
  checkout: {request: "POST /checkout?order=${request.id}", timeout: 3s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200}

  - name: outage
    for: 5s
    faults:
      - hang: true
    expect:
      - timeout_fires: {within: 1s}
      - breaker_opens: {within: 3s}
      - fallback_renders: {status: 202, json: {status: pay_later}}
      - alert_fires: {name: PaymentsBreakerOpen, receiver: payments-oncall, within: 3s}

  - name: recovery
    for: 6s
    until: pass
    expect:
      - breaker_closes: {}
      - alert_resolves: {name: PaymentsBreakerOpen}
