name: A page whose fallback for prices is a cache
services:
  shop:
    command: [node, pair.js]
    env:
      PORT: ${port.shop}
      PRICES: ${proxy.prices.url}
      CACHE: ${proxy.cache.url}
      REVIEWS: ${proxy.reviews.url}
    ready: tcp://127.0.0.1:${port.shop}
proxies:
  prices: {stub: {}}
  cache: {stub: {}}
  reviews: {stub: {}}
target: http://127.0.0.1:${port.shop}
traffic:
  product: {request: GET /product, rate: 100/s}
  about: {request: GET /about, rate: 100/s}
