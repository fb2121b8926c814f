# A fault that hits no call is inconclusive, so a pass shows that every connection met its proxy.
extends: base.yaml
phases:
  - name: all slow
    for: 30s
    until: pass
    faults:
      - {proxy: payments, latency: 5ms}
      - {proxy: stock, latency: 5ms}
      - {proxy: prices, latency: 5ms}
      - {proxy: agent, latency: 5ms}
    expect:
      - responses: {status: 200}
  - name: no such name
    for: 30s
    until: pass
    faults: [{proxy: payments, dns: nxdomain}]
    expect:
      - responses: {status: 502, after: 500ms}
