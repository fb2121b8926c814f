extends: _shop.yaml
name: Payouts are queued, survive a restart and are delivered later

traffic:
  payout: {request: "POST /payouts?id=${request.id}&cents=12500", rate: 10/s, timeout: 3s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200, selector: "#sent"}

  - name: outage
    for: 3s
    faults:
      - {proxy: bank, error: 503}
    expect:
      - fallback_renders: {status: 202, selector: "#queued"}

  - name: recovery
    for: 20s
    until: pass
    actions:
      - restart: shop
    expect:
      - delivered: {proxy: bank}
