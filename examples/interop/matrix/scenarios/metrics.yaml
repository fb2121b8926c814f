extends: _target.yaml
name: The resilience library's own metrics show the breaker opening
vars:
  settings: -threshold 5

phases:
  - name: healthy
    for: 800ms
  - name: outage
    for: 1500ms
    faults:
      - error: 503
    expect:
      - metric:
          url: http://127.0.0.1:${port.target}/metrics
          name: resilience_breaker_state
          labels: {policy: dependency, state: open}
          equals: 1
      - metric:
          url: http://127.0.0.1:${port.target}/metrics
          name: resilience_rejections_total
          labels: {reason: breaker_open}
          increases: true
