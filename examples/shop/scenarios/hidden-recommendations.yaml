extends: _shop.yaml
name: Recommendations are hidden while their service hangs

traffic:
  browse: {request: GET /, timeout: 3s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200, selector: "#recommendations"}

  - name: outage
    for: 5s
    faults:
      - {proxy: recs, hang: true}
    expect:
      - timeout_fires: {proxy: recs, within: 1s}
      - cancels: {proxy: recs, within: 1s}
      - breaker_opens: {proxy: recs, within: 3s}
      - breaker_stays_closed: {proxy: catalog}
      - fallback_renders: {status: 200, selector: .product, absent: ["#recommendations", .error]}
