extends: ../../../node-opossum/scenario.yaml
name: opossum times out, opens, probes and closes
vars:
  forward: false

services:
  shop:
    env:
      FORWARD: ${var.forward}

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: paid}}
  - name: outage
    for: 4500ms
    faults:
      - hang: true
    expect:
      - timeout_fires: {not_before: 200ms, within: 600ms}
      - cancels: {within: 600ms}
      - breaker_opens: {within: 2500ms}
      - breaker_probes: {max: 1, cooldown: 900ms}
      - fallback_renders: {status: 200, json: {status: queued}}
      - alert_fires: {name: PaymentsBreakerOpen, receiver: payments-oncall}
      - metric:
          url: http://127.0.0.1:${port.shop}/metrics
          name: circuit
          labels: {name: payments, event: open}
          increases: true
  - name: recovery
    for: 2200ms
    expect:
      - breaker_closes: {within: 1500ms}
      - alert_resolves: {name: PaymentsBreakerOpen}
