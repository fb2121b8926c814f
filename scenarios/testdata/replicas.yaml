# The keys for retries that go to another instance, and for answers that outlast their phase.
proxies:
  first: {stub: {status: 200}}
  second: {stub: {status: 200}}
target: http://127.0.0.1:8080
traffic:
  home: {request: GET /}
phases:
  - for: 5s
    faults: [{proxy: first, error: 503}]
    expect:
      - retries: {proxy: first, replicas: [second], min_pause: 50ms}
      - bulkhead_holds: {proxy: first, replicas: [second], max_concurrent: 4}
      - responses: {status: 200, include_in_flight: true}
