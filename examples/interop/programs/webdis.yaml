name: webdis, in front of Redis

services:
  redis:
    command: [redis-server, --bind, 127.0.0.1, --port, "${port.redis}", --save, "", --dir, "${run.dir}"]
    ready: tcp://127.0.0.1:${port.redis}
  webdis:
    command: [webdis, "${run.dir}/webdis.json"]
    ready: http://127.0.0.1:${port.webdis}/PING
    files:
      webdis.json: |
        {
          "redis_host": "127.0.0.1", "redis_port": ${proxy.redis.port},
          "http_host": "127.0.0.1", "http_port": ${port.webdis},
          "threads": 1, "pool_size": 2,
          "daemonize": false, "logfile": "${run.dir}/webdis.log"
        }

proxies:
  redis: {upstream: "redis://127.0.0.1:${port.redis}"}

target: http://127.0.0.1:${port.webdis}

traffic:
  count: {request: GET /INCR/visits, timeout: 2s}

x-truth: # It has no setting for a timeout, a retry or a limit, so there is none to make worse.
  dependency: redis, called by count
  dependence: hard
  timeout: none
  attempts: 1
  breaker: none
  limit: none
  on hang: no answer
  on server_error: 200 # It passes Redis's error on in the body.
  on read_only: 200
  on reset: 503
  on lost_reply: 503
  on refuse: 503
  on slow: as usual
  on silent_drop: stuck
x-findings: [no_timeout, hard_dependency]
x-may-find: [no_breaker, no_limit, keeps_dead_connections]
