extends: base.yaml
vars: {max_attempts: 2, within: 1500ms}
phases:
  - name: refused
    for: 2s
    faults: [{proxy: stock, refuse: true}]
    expect:
      - retries: {proxy: stock, max_attempts: "${var.max_attempts}"}
  - name: black hole
    for: 3s
    faults: [{proxy: prices, blackhole: true}]
    expect:
      - timeout_fires: {proxy: prices, within: "${var.within}"}
