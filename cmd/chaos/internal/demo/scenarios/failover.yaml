extends: _shop.yaml
name: A standby takes over from payments

services:
  shop:
    env:
      SHOP_STANDBY: ${proxy.standby.url}

proxies:
  standby:
    stub: {body: ok}

traffic:
  checkout: {request: "POST /checkout?order=${request.id}", timeout: 3s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200}

  - name: primary down
    for: 3s
    faults:
      - {proxy: payments, error: 503}
    expect:
      - fails_over: {from: payments, to: standby, within: 1500ms}
      - responses: {status: 200}
