extends: _shop.yaml
name: The home page outlives hung recommendations

services:
  shop:
    env:
      SHOP_RECS: ${proxy.recs.url}

proxies:
  recs:
    stub: {body: Teapot}

traffic:
  browse: {request: GET /, timeout: 2s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200}

  - name: recs hang
    for: 4s
    faults:
      - {proxy: recs, hang: true}
    expect:
      - timeout_fires: {proxy: recs, within: 1s}
      - fallback_renders: {status: 200, selector: .product, absent: "#recommendations"}
