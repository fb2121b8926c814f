# The test serves the pages. Each awkward series is read by chaos and by a real Prometheus, which must agree.
name: Metrics are read as Prometheus reads them

vars: {pages: "http://127.0.0.1:1", host: "127.0.0.1:1"}

services:
  prometheus:
    command: >-
      exec prometheus --config.file=${run.dir}/prometheus.yml --storage.tsdb.path=${run.dir}/prometheus
      --web.listen-address=127.0.0.1:${port.prometheus}
    ready:
      command: curl -s 'http://127.0.0.1:${port.prometheus}/api/v1/query?query=sum(up)' | grep -q '"3"'
    files:
      prometheus.yml: |
        global: {scrape_interval: 200ms}
        scrape_configs:
          - {job_name: text, metrics_path: /text, static_configs: [{targets: ["${var.host}"]}]}
          - {job_name: open, metrics_path: /open, static_configs: [{targets: ["${var.host}"]}]}
          - {job_name: old, metrics_path: /old, static_configs: [{targets: ["${var.host}"]}]}

alerts:
  prometheus: http://127.0.0.1:${port.prometheus}

target: ${var.pages}

traffic:
  page: {request: GET /text, rate: 5/s}

phases:
  - {name: healthy, for: 500ms}
  - name: read
    for: 3s
    expect:
      - metric: {url: "${var.pages}/text", name: wait_seconds_bucket, labels: {le: "1.0"}, equals: 3}
      - metric: {promql: 'wait_seconds_bucket{le="1.0"}', equals: 3, always: true}
      - metric: {url: "${var.pages}/text", name: wait_seconds, labels: {quantile: "0.5"}, equals: 0.25}
      - metric: {promql: 'wait_seconds{quantile="0.5"}', equals: 0.25}
      - metric: {url: "${var.pages}/text", name: jobs_total, labels: {queue: b}, equals: 2}
      - metric: {promql: 'sum by (queue) (jobs_total{queue="b"})', equals: 2}
      - metric: {url: "${var.pages}/open", name: orders_total, equals: 7}
      - metric: {promql: 'sum({__name__=~"orders_total|refunds_total"})', equals: 8}
      - metric: {promql: 'sum(missing_total) or vector(0)', below: 1, always: true}
      - metric: {url: "${var.pages}/echo?key=11111111", name: echo, equals: 11111111, always: true}
      - metric: {url: "${var.pages}/echo?key=22222222", name: echo, equals: 22222222, always: true}
      - metric: {url: "${var.pages}/echo", headers: {X-Tenant: "3"}, name: echo, equals: 3, always: true}
      - metric: {url: "${var.pages}/echo", headers: {X-Tenant: "4", Authorization: Bearer example-token}, name: echo, equals: 4, always: true}
      - metric: {promql: queue_depth, below: 1, always: true}
