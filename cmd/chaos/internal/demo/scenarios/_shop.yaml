# The demo command sets both: its own path, and the defences of the shop to run.
vars:
  chaos: chaos
  defences: none

services:
  shop:
    command: ["${var.chaos}", demo-shop]
    env:
      SHOP_LISTEN: 127.0.0.1:${port.shop}
      SHOP_DEFENCES: ${var.defences}
      SHOP_PAYMENTS: ${proxy.payments.url}
    ready: tcp://127.0.0.1:${port.shop}

proxies:
  payments:
    stub: {body: ok}

target: http://127.0.0.1:${port.shop}
