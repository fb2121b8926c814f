# The nginx example with a second proxy in front of the target itself.
#
#   traffic → proxy → nginx → proxy → app
extends: ../../nginx/scenario.yaml

proxies:
  front:
    upstream: http://127.0.0.1:${port.nginx}

target: ${proxy.front.url}
