name: nginx moves calls to the backup server
vars:
  next_upstream: http_503
  forward: false

services:
  nginx:
    command: exec nginx -e stderr -p ${run.dir} -c nginx.conf
    ready: tcp://127.0.0.1:${port.nginx}
    files:
      nginx.conf: |
        daemon off;
        master_process off;
        pid nginx.pid;
        events {}
        http {
          access_log off;
          client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
          # nginx leaves out a header whose value is empty.
          map ${var.forward} $forwarded_id { true $http_x_request_id; default ""; }
          upstream app {
            server ${proxy.primary.addr};
            server ${proxy.standby.addr} backup;
          }
          server {
            listen 127.0.0.1:${port.nginx};
            location / {
              proxy_pass http://app;
              proxy_next_upstream ${var.next_upstream};
              proxy_pass_request_headers off;
              proxy_set_header X-Request-Id $forwarded_id;
            }
          }
        }

proxies:
  primary:
    stub: {body: ok}
  standby:
    stub: {body: ok}

target: http://127.0.0.1:${port.nginx}

traffic:
  work:
    request: GET /work
    rate: 25/s

phases:
  - name: healthy
    for: 800ms
    expect:
      - responses: {status: 200}
  - name: outage
    for: 1800ms
    faults:
      - {proxy: primary, error: 503}
    expect:
      - fails_over: {from: primary, to: standby, within: 1s}
