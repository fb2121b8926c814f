extends: _shop.yaml
name: Checkout fails fast and honestly while payments hang, then recovers

traffic:
  checkout: {request: "POST /checkout?id=${request.id}&cents=3500", timeout: 4s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200, selector: "#paid"}

  - name: outage
    for: 7s
    faults:
      - {proxy: payments, hang: true}
    expect:
      - timeout_fires: {proxy: payments, within: 1200ms}
      - deadline_propagates: {proxy: payments, budget: 2s}
      - breaker_opens: {proxy: payments, within: 3s}
      - breaker_probes: {proxy: payments, max: 1, cooldown: 1800ms}
      - fallback_renders: {status: 503, contains: could not confirm your payment, absent: "#paid"}
      - metric:
          url: http://127.0.0.1:${port.shop}/metrics
          name: resilience_breaker_state
          labels: {policy: payments, state: open}
          equals: 1

  - name: recovery
    for: 6s
    until: pass
    expect:
      - breaker_closes: {proxy: payments}
