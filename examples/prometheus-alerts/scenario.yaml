# chaos run examples/prometheus-alerts/scenario.yaml
# Add --var route_to=search-oncall to page the wrong team.
#
#   shop ← Prometheus → Alertmanager → the receiver built into chaos
name: A payments outage pages the payments team

vars:
  route_to: payments-oncall

services:
  shop:
    command: go run . -listen 127.0.0.1:${port.shop} -payments ${proxy.payments.url}
    ready: http://127.0.0.1:${port.shop}/metrics
    ready_timeout: 3m

  alertmanager:
    # Debian gives the program a longer name.
    command: >-
      exec "$(command -v prometheus-alertmanager || echo alertmanager)"
      --config.file=${run.dir}/alertmanager.yml --storage.path=${run.dir}/alertmanager
      --web.listen-address=127.0.0.1:${port.alertmanager} --cluster.listen-address=
    ready: http://127.0.0.1:${port.alertmanager}/-/ready
    files:
      alertmanager.yml: |
        route:
          receiver: search-oncall
          group_by: [alertname]
          group_wait: 0s
          group_interval: 1s
          routes:
            - matchers: [team="payments"]
              receiver: ${var.route_to}
        receivers:
          - name: payments-oncall
            webhook_configs: [{url: "${alerts.url}/webhook/payments-oncall"}]
          - name: search-oncall
            webhook_configs: [{url: "${alerts.url}/webhook/search-oncall"}]

  prometheus:
    command: >-
      exec prometheus --config.file=${run.dir}/prometheus.yml --storage.tsdb.path=${run.dir}/prometheus
      --web.listen-address=127.0.0.1:${port.prometheus}
    # Prometheus calls itself ready some seconds before its first scrape.
    ready:
      command: curl -s 'http://127.0.0.1:${port.prometheus}/api/v1/query?query=up' | grep -q shop
    files:
      prometheus.yml: |
        global: {scrape_interval: 500ms, evaluation_interval: 500ms}
        rule_files: [rules.yml]
        scrape_configs:
          - job_name: shop
            static_configs: [{targets: ["127.0.0.1:${port.shop}"]}]
        alerting:
          alertmanagers:
            - static_configs: [{targets: ["127.0.0.1:${port.alertmanager}"]}]
      rules.yml: |
        groups:
          - name: shop
            rules:
              - alert: PaymentsBreakerOpen
                expr: resilience_breaker_state{policy="payments", state="closed"} == 0
                for: 1s
                labels: {team: payments, severity: page}

proxies:
  payments:
    stub: {json: {status: paid}}

target: http://127.0.0.1:${port.shop}

traffic:
  checkout:
    request: POST /checkout

phases:
  - name: healthy
    for: 1s
    expect:
      - responses: {status: 200}

  - name: outage
    for: 10s
    until: pass
    faults:
      - error: 503
    expect:
      - breaker_opens: {within: 2s}
      - alert_fires: {name: PaymentsBreakerOpen, labels: {severity: page}, receiver: payments-oncall}

  - name: recovery
    for: 10s
    until: pass
    expect:
      - alert_resolves: {name: PaymentsBreakerOpen}
