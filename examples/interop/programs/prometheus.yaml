name: Prometheus, writing to remote storage

services:
  prometheus:
    command: [prometheus, "--config.file=${run.dir}/prometheus.yml", "--storage.tsdb.path=${run.dir}/data",
      "--web.listen-address=127.0.0.1:${port.prometheus}", --storage.remote.flush-deadline=100ms]
    ready: http://127.0.0.1:${port.prometheus}/-/ready
    files:
      prometheus.yml: |
        global: {evaluation_interval: 200ms}
        rule_files: [rules.yml]
        remote_write:
          - url: ${proxy.storage.url}/write
            remote_timeout: 500ms
            metadata_config: {send: false}
            queue_config:
              max_shards: 1
              batch_send_deadline: 200ms
              min_backoff: 100ms
              max_backoff: 400ms
              retry_on_http_429: true
      rules.yml: |
        groups:
          - name: clock
            rules: [{record: clock, expr: time()}]

proxies:
  storage: {stub: {status: 204}}

x-truth:
  dependency: storage, called without any request
  dependence: in the background
  timeout: 500ms
  attempts: several
  on hang: repeated
  on 503: repeated
  on 429: repeated, honours Retry-After
  on long_retry_after: not repeated
  on reset: repeated
  on lost_reply: repeated, duplicates
  on silent_drop: heals
x-findings: [duplicate_writes]
x-changes:
  - {name: samples are dropped on 429, old: "retry_on_http_429: true", new: "retry_on_http_429: false", gate: storage-retries}
  - {name: a long timeout, old: "remote_timeout: 500ms", new: "remote_timeout: 30s", gate: storage-hangs}
  - {name: no backoff, old: "max_backoff: 400ms", new: "max_backoff: 1ms", gate: storage-fails}
