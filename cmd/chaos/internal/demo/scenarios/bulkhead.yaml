extends: _shop.yaml
name: Slow reports cannot hurt checkout

services:
  shop:
    env:
      SHOP_REPORTS: ${proxy.reports.url}

proxies:
  reports:
    stub: {body: ok}

traffic:
  checkout: {request: "POST /checkout?order=${request.id}", timeout: 3s}
  reports: {request: GET /reports, rate: 50/s, timeout: 4s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200, traffic: checkout}

  - name: reports hang
    for: 5s
    faults:
      - {proxy: reports, hang: true}
    expect:
      - bulkhead_holds: {proxy: reports, max_concurrent: 4}
      - responses: {traffic: checkout, status: 200, p95: 500ms}
