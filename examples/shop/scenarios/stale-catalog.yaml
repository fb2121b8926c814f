extends: _shop.yaml
name: Stale products are shown, with a notice

traffic:
  browse: {request: GET /, timeout: 3s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200, selector: .product, absent: "#stale"}

  - name: outage
    for: 3s
    faults:
      - {proxy: catalog, error: 503}
      - {proxy: replica, error: 503, optional: true}
    expect:
      - fallback_renders: {status: 200, selector: ["#stale", .product], contains: Kettle}

  - name: recovery
    for: 5s
    expect:
      - responses: {after: 4s, status: 200, absent: "#stale"}
