// The product page can do without reviews, and without either prices or the cache, but not without both.
const { PORT, PRICES, CACHE, REVIEWS } = process.env;

async function get(url) {
  const response = await fetch(url, { signal: AbortSignal.timeout(500) });
  await response.text();
  if (!response.ok) throw new Error(`status ${response.status}`);
}

require("node:http").createServer(async (request, response) => {
  if (request.url === "/product") {
    await get(PRICES).catch(() => get(CACHE)).catch(() => { response.statusCode = 502; });
    await get(REVIEWS).catch(() => {});
  }
  response.end();
}).listen(PORT, "127.0.0.1");
