extends: _target.yaml
name: An open breaker shows in alerts, metrics and the log
vars:
  settings: -threshold 5 -cooldown 500ms -alert-url ${alerts.url}/webhook/oncall

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200, json: {status: done}}
  - name: missing
    for: 800ms
    faults:
      - error: 404
    expect:
      - alert_silent: {name: BreakerOpen}
  - name: restored
    for: 1s
  - name: outage
    for: 1500ms
    faults:
      - error: 503
    expect:
      - alert_fires: {name: BreakerOpen, receiver: oncall}
      - log: {service: target, contains: the breaker is open}
      - metric:
          url: http://127.0.0.1:${port.target}/actuator/prometheus
          name: resilience4j_circuitbreaker_state
          labels: {name: dependency, state: open}
          equals: 1
      - command:
          run: curl -s http://127.0.0.1:${port.target}/actuator/prometheus | grep -q '"closed",} 0'
  - name: recovery
    for: 1200ms
    expect:
      - alert_resolves: {name: BreakerOpen}
