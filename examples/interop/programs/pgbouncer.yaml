name: PgBouncer, with psql as its client

services:
  postgres:
    command: [sh, ../postgres/postgres.sh, "${port.postgres}"]
    dir: ${env.PROGRAMS_DIR:-.}
    ready: {command: [pg_isready, -q, -h, 127.0.0.1, -p, "${port.postgres}", -U, app, -d, postgres]}
    ready_timeout: 1m
  pgbouncer:
    command: [pgbouncer, "${run.dir}/pgbouncer.ini"]
    user: nobody
    dir: /
    ready: tcp://127.0.0.1:${port.pgbouncer}
    files:
      pgbouncer.ini: |
        [databases]
        shop = host=127.0.0.1 port=${proxy.db.port} dbname=postgres user=app
        [pgbouncer]
        listen_addr = 127.0.0.1
        listen_port = ${port.pgbouncer}
        unix_socket_dir =
        auth_type = any
        pool_mode = transaction
        query_timeout = 1
        query_wait_timeout = 2
        client_login_timeout = 2
        server_connect_timeout = 1
        server_login_retry = 0.5

proxies:
  db: {upstream: "postgres://127.0.0.1:${port.postgres}"}

traffic:
  query:
    command: [psql, -X, -w, "postgres://app@127.0.0.1:${port.pgbouncer}/shop?sslmode=disable&gssencmode=disable", -Atc, SELECT count(*) FROM pg_class]
    rate: 5/s
    timeout: 5s

x-truth: # A command that fails has the status 500.
  dependency: db, called by query
  dependence: hard
  timeout: 1.15s # It looks for late queries three times a second.
  attempts: 1
  breaker: opens # After a failed login it turns clients away, until server_login_retry has passed.
  cooldown: 500ms
  on hang: 500
  on server_error: 500
  on slow_query: 500
  on reset: 500
  on lost_reply: 500
  on refuse: 500
  on brief_refusal: as usual or 500 # A client waits for the next login, unless the last one has failed.
  on blackhole: 500
  on slow: as usual
  on silent_drop: heals
x-findings: [hard_dependency]
x-changes:
  - {name: no query timeout, old: query_timeout = 1, new: query_timeout = 0, gate: db-hangs}
  - {name: a long pause after a failed login, old: server_login_retry = 0.5, new: server_login_retry = 30, gate: db-fails}
