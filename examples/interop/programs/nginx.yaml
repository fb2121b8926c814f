name: nginx, serving stale pages

services:
  nginx:
    command: [nginx, -p, "${run.dir}", -c, nginx.conf, -e, stderr]
    user: nobody
    dir: /
    ready: http://127.0.0.1:${port.nginx}/page
    files:
      nginx.conf: |
        daemon off;
        pid nginx.pid;
        events {}
        http {
          access_log off;
          client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
          proxy_cache_path cache keys_zone=pages:1m;
          server {
            listen 127.0.0.1:${port.nginx};
            location / {
              proxy_pass ${proxy.origin.url};
              proxy_connect_timeout 300ms;
              proxy_read_timeout 500ms;
              proxy_cache pages;
              proxy_cache_valid 200 1s;
              proxy_cache_use_stale error timeout http_503 http_429;
            }
          }
        }

proxies:
  origin: {stub: {body: "<h1>Today's offers</h1>"}}

target: http://127.0.0.1:${port.nginx}

traffic:
  page: {request: GET /page, timeout: 3s}

x-truth:
  dependency: origin, called by page
  dependence: soft
  timeout: 500ms
  attempts: 1
  breaker: none
  limit: none
  on hang: as usual
  on 503: as usual
  on error_body: as usual
  on long_outage: as usual
  on 429: as usual
  on 404: 404
  on reset: as usual
  on lost_reply: as usual
  on refuse: as usual
  on blackhole: as usual
  on slow: as usual
  on stalled_body: broken # It has begun to pass the answer on.
  on trickled_body: no answer
  on cut_body: broken
x-may-find: [partial_fallback, no_body_timeout, no_limit]
x-changes:
  - {name: no stale page on 503, old: " http_503", new: "", gate: origin-fails}
  - {name: no stale page on 429, old: " http_429", new: "", gate: origin-retries}
  - {name: no stale page on a timeout, old: error timeout, new: error, gate: origin-hangs}
  - {name: a long timeout, old: proxy_read_timeout 500ms, new: proxy_read_timeout 5s, gate: origin-hangs}
  - {name: 404s are cached, old: proxy_cache_valid 200 1s;, new: proxy_cache_valid 200 1s; proxy_cache_valid 404 1m;, gate: origin-retries}
