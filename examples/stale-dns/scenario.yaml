# chaos run examples/stale-dns/scenario.yaml
# Add --var upstream=http://catalog.test to see it fail.
#
# nginx looks up the name in proxy_pass once, as it starts. It follows the name to a new address only if it has a
# resolver, and the name is in a variable.
name: nginx follows a name that moves
vars:
  upstream: $catalog
target: http://127.0.0.1:${port.nginx}

services:
  nginx:
    command: PATH=$PATH:/usr/sbin exec nginx -e stderr -c ${run.dir}/nginx.conf
    intercept: true
    ready: tcp://127.0.0.1:${port.nginx}
    files:
      nginx.conf: |
        daemon off;
        pid ${run.dir}/nginx.pid;
        events {}
        http {
          access_log off;
          client_body_temp_path ${run.dir}/body;
          proxy_temp_path ${run.dir}/proxy;
          fastcgi_temp_path ${run.dir}/fastcgi;
          uwsgi_temp_path ${run.dir}/uwsgi;
          scgi_temp_path ${run.dir}/scgi;
          server {
            listen 127.0.0.1:${port.nginx};
            resolver 127.0.0.53 valid=1s;  # chaos answers for catalog.test, whichever name server is asked
            set $catalog http://catalog.test;
            location / { proxy_pass ${var.upstream}; }
          }
        }

proxies:
  catalog:
    instead_of: http://catalog.test
    stub: {json: {products: 3}}

traffic:
  page: {request: GET /, rate: 20/s}

phases:
  - name: the catalog has moved
    for: 5s
    faults:
      - {proxy: catalog, dns: moved}
    expect:
      - recovers: {within: 3s}

  - name: later
    for: 1s
    expect:
      - responses: {status: 200}
