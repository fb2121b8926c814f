name: Varnish, serving stale pages for 6 s

services:
  varnish:
    command: [varnishd, -F, -j, none, -T, none, -n, "${run.dir}/work", -f, "${run.dir}/site.vcl", -a, "127.0.0.1:${port.varnish}",
      -s, "malloc,8m", -p, thread_pools=1, -p, vsl_space=1m]
    ready: http://127.0.0.1:${port.varnish}/page
    ready_timeout: 2m
    files:
      site.vcl: |
        vcl 4.1;
        backend origin {
          .host = "127.0.0.1";
          .port = "${proxy.origin.port}";
          .connect_timeout = 300ms;
          .first_byte_timeout = 500ms;
          .between_bytes_timeout = 500ms;
        }
        sub vcl_backend_response {
          if (beresp.status >= 500 && bereq.is_bgfetch) { return (abandon); }
          set beresp.do_stream = false;
          set beresp.ttl = 500ms;
          set beresp.grace = 6s;
          if (beresp.status == 404) { set beresp.ttl = 4s; }
        }

proxies:
  origin: {stub: {body: "<h1>Today's offers</h1>"}}

target: http://127.0.0.1:${port.varnish}

traffic:
  page: {request: GET /page, timeout: 3s}

x-truth:
  dependency: origin, called by page
  dependence: soft for 6s or soft # An audit may end the outage before the grace does.
  timeout: 500ms
  attempts: 1
  breaker: none
  limit: 1
  on hang: as usual
  on 503: as usual
  on error_body: as usual
  on long_outage: 503, served for 6s or as usual
  on 429: 429, cached for 500ms or 429
  on 404: 404, cached for 4s
  on reset: as usual or as usual, 2 attempts # It tries once more if the connection was a reused one.
  on lost_reply: as usual
  on refuse: as usual
  on blackhole: as usual
  on slow: as usual
  on stalled_body: as usual
  on trickled_body: as usual
  on cut_body: as usual
  on silent_drop: heals
x-findings: [caches_errors]
x-may-find: [partial_fallback]
x-changes:
  - {name: a short grace, old: grace = 6s, new: grace = 1s, gate: origin-fails}
  - {name: errors replace the page, old: "{ return (abandon); }", new: "{}", gate: origin-fails}
  - {name: a long timeout, old: first_byte_timeout = 500ms, new: first_byte_timeout = 5s, gate: origin-hangs}
