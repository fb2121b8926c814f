// A service on Node's cluster module, with an opossum breaker in each worker.
const cluster = require('node:cluster');
const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const CircuitBreaker = require('../../../node-opossum/node_modules/opossum');

const flag = (name) => process.argv[process.argv.lastIndexOf(`-${name}`) + 1];
const milliseconds = (text) => parseFloat(text) * (text.endsWith('ms') ? 1 : 1000);

function call() {
  return new Promise((resolve, reject) => {
    http.get(`${flag('dependency')}/work`, (response) => {
      response.resume().on('end', () => (response.statusCode < 500 ? resolve() : reject(new Error(response.statusMessage))));
    }).on('error', reject);
  });
}

function serve() {
  const breaker = new CircuitBreaker(call, {
    timeout: false,
    volumeThreshold: Number(flag('threshold')),
    errorThresholdPercentage: 20,
    resetTimeout: milliseconds(flag('cooldown')),
  });
  const [host, port] = flag('listen').split(':');
  http.createServer(async (request, response) => {
    await sleep(Math.random() * milliseconds(flag('work')));
    const [code, status] = await breaker.fire().then(() => [200, 'done'], () => [502, 'failed']);
    // The primary hands out connections, so only with one request on each do all workers get their share.
    response.writeHead(code, { 'Content-Type': 'application/json', Connection: 'close' }).end(JSON.stringify({ status }));
  }).listen(Number(port), host);
}

if (cluster.isPrimary) {
  for (let i = 0; i < Number(flag('workers')); i++) cluster.fork();
} else {
  serve();
}
