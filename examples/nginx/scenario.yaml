# chaos run examples/nginx/scenario.yaml
# Add --var read_timeout=60s (nginx's default) or --var error_codes=502 to see a check fail.
#
#   traffic → nginx → proxy → app
name: nginx shows its error page when the app hangs or crashes

vars:
  read_timeout: 500ms
  error_codes: 502 504

services:
  nginx:
    command: PATH=$PATH:/usr/sbin exec nginx -e stderr -p ${run.dir} -c nginx.conf
    ready: tcp://127.0.0.1:${port.nginx}
    files:
      sorry.html: <h1 id="sorry">We will be right back</h1>
      index.html: <h1 id="shop">Welcome to the shop</h1>
      nginx.conf: |
        daemon off;
        master_process off;
        pid nginx.pid;
        events {}
        http {
          access_log off;
          root .;
          client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;

          server {
            listen 127.0.0.1:${port.nginx};
            error_page ${var.error_codes} /sorry.html;
            location = /sorry.html { internal; }
            location / {
              proxy_pass ${proxy.app.url};
              proxy_read_timeout ${var.read_timeout};
            }
          }

          # The app: here, just a page.
          server { listen 127.0.0.1:${port.app}; }
        }

proxies:
  app:
    upstream: http://127.0.0.1:${port.app}

target: http://127.0.0.1:${port.nginx}

traffic:
  home:
    request: GET /
    timeout: 2s

phases:
  - name: healthy
    for: 1s
    expect:
      - responses: {status: 200, contains: Welcome}

  - name: crashing
    for: 1s
    faults:
      - {proxy: app, drop: reset}
    expect:
      - fallback_renders: {status: 502, selector: "#sorry", absent: "#shop"}

  - name: hanging
    for: 3s
    faults:
      - {proxy: app, hang: true}
    expect:
      - timeout_fires: {proxy: app, not_before: 300ms, within: 1s}
      - fallback_renders: {status: 504, selector: "#sorry", absent: "#shop"}

  - name: recovery
    for: 2s
    expect:
      - recovers: {within: 1s}
