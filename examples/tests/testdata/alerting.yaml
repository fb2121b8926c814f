# The Prometheus example with both servers behind a password, every kind of receiver, and alerts that reach nobody.
extends: ../../prometheus-alerts/scenario.yaml
name: Alerts are told apart by how far they came

vars:
  credentials: Y2hhb3M6ZXhhbXBsZS1wYXNzd29yZA== # chaos:example-password

alerts:
  alertmanager: http://127.0.0.1:${port.alertmanager}
  prometheus: http://127.0.0.1:${port.prometheus}
  headers:
    Authorization: Basic ${var.credentials}

services:
  alertmanager:
    command: >-
      exec prometheus-alertmanager --config.file=${run.dir}/alertmanager.yml --web.config.file=${run.dir}/web.yml
      --storage.path=${run.dir}/alertmanager --web.listen-address=127.0.0.1:${port.alertmanager} --cluster.listen-address=
    ready: tcp://127.0.0.1:${port.alertmanager}
    files:
      web.yml: |
        basic_auth_users:
          chaos: $2b$04$roz9qpc/AamruTog7OsCjuKLunZqmy5fSgoPCZ8n.YvT7UOg5rqOK
      alertmanager.yml: |
        route:
          receiver: hook
          group_by: [alertname]
          group_wait: 0s
          group_interval: 1s
          routes:
            - {matchers: [alertname="ToSlack"], receiver: chat}
            - {matchers: [alertname="ToPagerDuty"], receiver: pager}
            - {matchers: [alertname=~"Routed|Undelivered"], receiver: nobody}
        inhibit_rules:
          - {source_matchers: [alertname="Watchdog"], target_matchers: [alertname="Inhibited"]}
        receivers:
          - name: nobody
          - name: hook
            webhook_configs: [{url: "${alerts.url}/webhook/hook"}]
          - name: chat
            slack_configs: [{api_url: "${alerts.url}/slack/chat", channel: payments, send_resolved: true}]
          - name: pager
            pagerduty_configs: [{url: "${alerts.url}/pagerduty/pager", routing_key: example}]

  prometheus:
    command: >-
      exec prometheus --config.file=${run.dir}/prometheus.yml --web.config.file=${run.dir}/web.yml
      --storage.tsdb.path=${run.dir}/prometheus --web.listen-address=127.0.0.1:${port.prometheus}
    ready:
      command: curl -s -u chaos:example-password http://127.0.0.1:${port.alertmanager}/api/v2/alerts | grep -q Watchdog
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
              basic_auth: {username: chaos, password: example-password}
      rules.yml: |
        groups:
          - name: shop
            rules:
              - {record: tripped, expr: 'resilience_breaker_state{state="closed"} == 0'}
              - {alert: Watchdog, expr: up}
              - {alert: Quiet, expr: vector(0) == 1}
              - {alert: Pending, expr: tripped, for: 1h}
              - {alert: Evaluated, expr: tripped}
              - {alert: Routed, expr: tripped}
              - {alert: Undelivered, expr: tripped}
              - {alert: Silenced, expr: tripped}
              - {alert: Inhibited, expr: tripped}
              - {alert: ToWebhook, expr: tripped}
              - {alert: ToSlack, expr: tripped}
              - {alert: ToPagerDuty, expr: tripped}

setup:
  - request: POST http://127.0.0.1:${port.alertmanager}/api/v2/silences
    headers:
      Authorization: Basic Y2hhb3M6ZXhhbXBsZS1wYXNzd29yZA==
    json:
      matchers: [{name: alertname, value: Silenced, isRegex: false}]
      startsAt: "2020-01-01T00:00:00Z"
      endsAt: "2100-01-01T00:00:00Z"
      createdBy: chaos
      comment: forgotten after maintenance

phases:
  - name: healthy
    for: 1s
    expect:
      - responses: {status: 200}

  - name: outage
    for: 6s
    faults:
      - error: 503
    expect:
      - alert_fires: {name: ToWebhook, receiver: hook}
      - alert_fires: {name: ToSlack, receiver: chat}
      - alert_fires: {name: ToPagerDuty, receiver: pager}
      - alert_fires: {name: Evaluated, stage: evaluated}
      - alert_fires: {name: Routed, receiver: nobody, stage: routed}
      - alert_fires: {name: Undelivered, receiver: nobody}
      - alert_fires: {name: Pending}
      - alert_fires: {name: Silenced}
      - alert_fires: {name: Inhibited, receiver: hook, stage: routed}
      - alert_fires: {name: Watchdog}
      - alert_silent: {name: Quiet}
      - alert_silent: {name: ToSlack}
      - metric: {promql: 'resilience_breaker_state{state="open"}', equals: 1}

  - name: recovery
    for: 10s
    until: pass
    expect:
      - alert_resolves: {name: ToWebhook, receiver: hook}
      - alert_resolves: {name: ToSlack, receiver: chat}
      - alert_resolves: {name: ToPagerDuty, receiver: pager}
