name: Alertmanager, calling a webhook

services:
  alertmanager:
    command: [prometheus-alertmanager, "--config.file=${run.dir}/alertmanager.yml", "--storage.path=${run.dir}/data",
      "--web.listen-address=127.0.0.1:${port.alertmanager}", --cluster.listen-address=]
    ready: http://127.0.0.1:${port.alertmanager}/-/ready
    files:
      alertmanager.yml: |
        route:
          receiver: pager
          group_by: [id]
          group_wait: 0s
          group_interval: 2s
        receivers:
          - name: pager
            webhook_configs:
              - {url: "${proxy.pager.url}/page", send_resolved: false}

proxies:
  pager: {stub: {body: accepted}}

target: http://127.0.0.1:${port.alertmanager}

traffic:
  alert:
    request: POST /api/v2/alerts
    json: [{labels: {alertname: Down, id: "${request.id}"}}]
    rate: 5/s
    timeout: 3s

x-truth:
  dependency: pager, called by alert
  dependence: in the background
  timeout: 10s or none # A round of attempts gets at least 10 s, which an audit need not wait for.
  attempts: several
  limit: none
  on hang: repeated
  on 503: repeated
  on 429: repeated # Not within the round, but in the next one.
  on reset: repeated
  on lost_reply: repeated, duplicates
x-findings: [duplicate_writes]
x-may-find: [no_timeout, no_limit, retry_storm]
x-changes:
  - {name: a long pause between rounds, old: "group_interval: 2s", new: "group_interval: 5m", gate: pager-retries}
