# Each scenario gives, as `settings`, the flags of a target that passes it. A case adds `flags`, which win.
vars:
  program: go run ../target
  settings: ""
  flags: ""
  forward: false

services:
  target:
    command: exec $PROGRAM -listen 127.0.0.1:${port.target} -dependency ${proxy.dependency.url} -forward=${var.forward} $FLAGS
    env:
      PROGRAM: ${var.program}
      FLAGS: ${var.settings} ${var.flags}
    ready: tcp://127.0.0.1:${port.target}
    ready_timeout: 2m

proxies:
  dependency:
    stub: {json: {ok: true}}

target: http://127.0.0.1:${port.target}

traffic:
  work:
    request: GET /work
    rate: 25/s
    timeout: 3s
