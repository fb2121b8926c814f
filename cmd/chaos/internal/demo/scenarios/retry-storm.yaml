extends: _shop.yaml
name: Checkout recovers when payments do

# Payments can take 40 calls a second, and gets 20. Like most servers, it works on calls whose caller has left.
proxies:
  payments:
    stub: {body: ok, latency: 50ms, capacity: 2}

traffic:
  checkout: {request: "POST /checkout?order=${request.id}", timeout: 3s}

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200}

  - name: payments pause
    for: 3s
    faults:
      - hang: true
    expect:
      - retries: {max_amplification: 2}

  - name: fault lifted
    for: 6s
    expect:
      - responses: {after: 4s, status: 200, success_rate: 90%}
