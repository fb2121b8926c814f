extends: _shop.yaml
name: A hedge to the replica hides the catalog's slow answers

traffic:
  browse: {request: GET /, timeout: 3s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200}

  - name: slow answers
    for: 4s
    faults:
      - {proxy: catalog, latency: 1500ms, probability: 30%}
    expect:
      - responses: {status: 200, absent: "#stale", p95: 1s}
