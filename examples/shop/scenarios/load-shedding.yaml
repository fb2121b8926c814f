extends: _shop.yaml
name: An overloaded shop turns requests away

vars:
  max_requests: 12

traffic:
  payout: {request: "POST /payouts?id=${request.id}&cents=12500", rate: 10/s, timeout: 3s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200}

  - name: rush
    for: 3s
    rate: 60/s
    faults:
      - {proxy: bank, latency: 500ms}
    expect:
      - bulkhead_holds: {proxy: bank, max_concurrent: 12}
      - responses: {status: 503, header: {Retry-After: "1"}, success_rate: 25%}
