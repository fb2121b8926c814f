extends: _shop.yaml
name: The replica takes over from a failing catalog

traffic:
  browse: {request: GET /, timeout: 3s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200}

  - name: outage
    for: 3s
    faults:
      - {proxy: catalog, error: 503}
    expect:
      - fails_over: {from: catalog, to: replica, within: 1500ms}
