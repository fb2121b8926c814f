# Runs as the Job in job.yml; docs/kubernetes.md has the commands.
name: Shop survives a payments outage and the loss of a pod

vars:
  context: "" # needed only outside the cluster
  shop: http://shop
  control_port: 8474
  pod_loss: 10s # long enough for the pod to stop and its replacement to start

x-shop: &shop
  context: ${var.context}
  namespace: chaos-example
  selector: app=shop

proxies:
  payments:
    remote:
      pods:
        <<: *shop
        port: ${var.control_port}
    scope: {headers: {X-Chaos: "${run.id}"}} # other people's calls pass untouched

target: ${var.shop}

traffic:
  home:
    request: GET /
    headers: {X-Chaos: "${run.id}"}
    rate: 45/s
    timeout: 3s

warmup: 3s # new pods have yet to look up names and open connections

abort_if:
  - error_rate: 20%

phases:
  - name: healthy
    for: 2s
    expect:
      - responses: {status: 200}
  - name: payments hang
    for: 3s
    faults:
      - hang: true
    expect:
      - timeout_fires: {within: 1200ms}
      - fallback_renders: {status: 202, contains: queued}
  - name: a pod goes
    for: ${var.pod_loss}
    actions:
      - kill_pod: {<<: *shop, min_ready: 2}
    expect:
      - responses: {status: 200}
