# The defaults are those of PostgreSQL; programs.go has the others.
vars:
  program: go run ../target
  settings: ""
  flags: ""
  forward: false
  database: postgres
  url_path: postgres?sslmode=disable
  ready: pg_isready -h 127.0.0.1 -U app -d postgres -p
  conflict: serialization_failure
  write_query: INSERT*
  commit_query: COMMIT
  write_command: ""
  commit_command: ""

services:
  database:
    command: [sh, ../programs/database.sh, "${var.database}", "${port.database}", "${run.dir}"]
    ready: {command: "eval ${var.ready} ${port.database}"}
    ready_timeout: 90s
  target:
    command: exec $PROGRAM -listen 127.0.0.1:${port.target} -dependency ${proxy.dependency.url} -library gobreaker $FLAGS
    env:
      PROGRAM: ${var.program}
      FLAGS: ${var.settings} ${var.flags}
    ready: tcp://127.0.0.1:${port.target}
    ready_timeout: 2m

proxies:
  dependency:
    upstream: ${var.database}://app@127.0.0.1:${port.database}/${var.url_path}

target: http://127.0.0.1:${port.target}

traffic:
  work:
    request: POST /work
    json: {order: "${request.id}"}
    rate: 20/s
    timeout: 3s

warmup: 500ms
