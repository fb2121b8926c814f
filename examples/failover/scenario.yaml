# chaos run examples/failover/scenario.yaml
# Add --var health=no-check to see HAProxy keep sending requests to the dead instance.
#
#   traffic → HAProxy → proxy → primary
#                     → proxy → standby
name: Traffic moves to the standby when the primary is killed

vars:
  health: check

services:
  primary:
    command: go run . -listen 127.0.0.1:${port.primary}
    ready: http://127.0.0.1:${port.primary}/healthz
    ready_timeout: 2m
  standby:
    command: go run . -listen 127.0.0.1:${port.standby}
    ready: http://127.0.0.1:${port.standby}/healthz
  haproxy:
    command: PATH=$PATH:/usr/sbin exec haproxy -db -f ${run.dir}/haproxy.cfg
    ready: http://127.0.0.1:${port.haproxy}/healthz
    files:
      haproxy.cfg: |
        global
          maxconn 200
        listen orders
          bind 127.0.0.1:${port.haproxy}
          mode http
          timeout connect 1s
          timeout check 1s
          timeout client 5s
          timeout server 5s
          option httpchk GET /healthz
          default-server ${var.health} inter 200ms fall 2 rise 2
          server primary ${proxy.primary.addr}
          server standby ${proxy.standby.addr} backup

# The scope keeps HAProxy's health checks from being counted as calls.
proxies:
  primary:
    upstream: http://127.0.0.1:${port.primary}
    scope: {path: /orders}
  standby:
    upstream: http://127.0.0.1:${port.standby}
    scope: {path: /orders}

target: http://127.0.0.1:${port.haproxy}

traffic:
  orders:
    request: GET /orders

phases:
  - name: healthy
    for: 1s
    expect:
      - responses: {status: 200}

  - name: primary killed
    for: 3s
    actions:
      - kill: primary
    expect:
      - fails_over: {from: primary, to: standby, within: 1500ms}

  - name: primary back
    for: 20s
    until: pass
    actions:
      - start: primary
    expect:
      - fails_over: {from: standby, to: primary}
