extends: _shop.yaml
name: Slow reports cannot hurt checkout

traffic:
  checkout: {request: "POST /checkout?id=${request.id}&cents=3500", timeout: 3s}
  reports: {request: GET /reports, rate: 30/s, timeout: 5s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {traffic: checkout, status: 200}

  - name: slow reports
    for: 5s
    faults:
      - {proxy: reporting, latency: 3s}
    expect:
      - bulkhead_holds: {proxy: reporting, max_concurrent: 4}
      - responses: {traffic: checkout, status: 200, p95: 600ms}
