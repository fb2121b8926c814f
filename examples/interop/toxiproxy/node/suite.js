// node suite.js API_URL ECHO_ADDRESS FREE_ADDRESS
const assert = require("node:assert/strict");
const { once } = require("node:events");
const net = require("node:net");
const { test } = require("node:test");
const { Toxiproxy } = require("toxiproxy-node-client");

const [url, upstream, listen] = process.argv.slice(2);
const api = new Toxiproxy(url);

async function ping(proxy) {
  const [host, port] = proxy.listen.split(":");
  const began = performance.now();
  const socket = net.connect(Number(port), host);
  try {
    socket.write("ping");
    assert.equal(String(await once(socket, "data")), "ping");
    return performance.now() - began;
  } finally {
    socket.destroy();
  }
}

test("a toxic is added, updated and removed", { timeout: 30_000 }, async () => {
  const proxy = await api.createProxy({ name: "db", listen: "127.0.0.1:0", upstream });
  const toxic = await proxy.addToxic({ name: "lag", type: "latency", stream: "downstream", toxicity: 1, attributes: { latency: 1 } });
  await toxic.update({ attributes: { latency: 200 } });
  assert.deepEqual((await proxy.getToxic("lag")).attributes, { latency: 200, jitter: 0 });
  assert.ok((await ping(proxy)) >= 200);
  await toxic.remove();
  await assert.rejects(proxy.getToxic("lag"), /toxic not found|404/);
  await proxy.remove();
  await assert.rejects(api.get("db"), /proxy not found|404/);
});

test("reset brings back a proxy that was broken and disabled", { timeout: 30_000 }, async () => {
  const { cache } = await api.populate([{ name: "cache", listen, upstream }]);
  await cache.addToxic({ name: "rst", type: "reset_peer", stream: "upstream", toxicity: 1, attributes: { timeout: 0 } });
  await assert.rejects(ping(cache), { code: "ECONNRESET" });
  await cache.update({ enabled: false, listen: cache.listen, upstream });
  await assert.rejects(ping(cache), { code: "ECONNREFUSED" });
  await api.reset();
  await ping(cache);
  assert.deepEqual(Object.keys(await api.getAll()), ["cache"]);
  assert.ok(await api.getVersion());
});
