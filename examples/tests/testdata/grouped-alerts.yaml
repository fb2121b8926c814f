# Alerts are posted straight to a real Alertmanager, whose default templates group, truncate and leave out names.
name: Grouped deliveries prove only what they say

services:
  alertmanager:
    command: >-
      exec prometheus-alertmanager --config.file=${run.dir}/alertmanager.yml --storage.path=${run.dir}/alertmanager
      --web.listen-address=127.0.0.1:${port.alertmanager} --cluster.listen-address=
    ready: http://127.0.0.1:${port.alertmanager}/-/ready
    files:
      alertmanager.yml: |
        route:
          receiver: ungrouped
          group_wait: 1s
          group_interval: 500ms
          routes:
            - {receiver: ungrouped, continue: true}
            - {receiver: truncated, continue: true}
            - {receiver: pager, continue: true}
            - {receiver: by-name, group_by: [alertname], continue: true}
            - {receiver: by-region, group_by: [alertname, region]}
        receivers:
          - {name: ungrouped, slack_configs: [{api_url: "${alerts.url}/slack/ungrouped", channel: ops}]}
          - {name: truncated, webhook_configs: [{url: "${alerts.url}/webhook/truncated", max_alerts: 1}]}
          - {name: pager, pagerduty_configs: [{url: "${alerts.url}/pagerduty/pager", routing_key: example, severity: page}]}
          - {name: by-name, slack_configs: [{api_url: "${alerts.url}/slack/by-name", channel: ops, send_resolved: true}]}
          - {name: by-region, slack_configs: [{api_url: "${alerts.url}/slack/by-region", channel: ops, send_resolved: true}]}

target: http://127.0.0.1:${port.alertmanager}

traffic:
  ready: {request: GET /-/ready, rate: 5/s}

phases:
  - {name: healthy, for: 500ms}

  - name: firing
    for: 3s
    actions:
      # They have no start, since an alert that began long ago is sent without waiting for the others of its group.
      - run: |
          curl -sSf http://127.0.0.1:${port.alertmanager}/api/v2/alerts --json '[
            {"labels": {"alertname": "Down", "region": "eu", "severity": "page"}},
            {"labels": {"alertname": "Down", "region": "us", "severity": "page"}},
            {"labels": {"alertname": "Slow", "region": "us", "severity": "page"}}]'
    expect:
      - alert_silent: {name: Down, receiver: ungrouped}
      - alert_silent: {name: Slow, receiver: truncated}
      - alert_fires: {name: Slow, receiver: pager}

  - name: one ends
    for: 3s
    actions:
      - run: |
          curl -sSf http://127.0.0.1:${port.alertmanager}/api/v2/alerts --json '[
            {"labels": {"alertname": "Down", "region": "eu", "severity": "page"}, "startsAt": "2020-01-01T00:00:00Z", "endsAt": "2020-01-02T00:00:00Z"}]'
    expect:
      - alert_resolves: {name: Down, receiver: by-region}

  - name: both end
    for: 10s
    until: pass
    actions:
      - run: |
          curl -sSf http://127.0.0.1:${port.alertmanager}/api/v2/alerts --json '[
            {"labels": {"alertname": "Down", "region": "us", "severity": "page"}, "startsAt": "2020-01-01T00:00:00Z", "endsAt": "2020-01-02T00:00:00Z"}]'
    expect:
      - alert_resolves: {name: Down, receiver: by-region}
      - alert_resolves: {name: Down, receiver: by-name}
