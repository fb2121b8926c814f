// A shop that charges through a payments service, and queues the order when it cannot.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import CircuitBreaker from 'opossum';
import PrometheusMetrics from 'opossum-prometheus';

const { PORT, PAYMENTS_URL, ALERT_URL, WITHOUT = '', FORWARD } = process.env;
const has = (part) => WITHOUT !== part;
const timeoutMs = 300;

async function charge(requestId) {
  const response = await fetch(`${PAYMENTS_URL}/charges`, {
    method: 'POST',
    headers: FORWARD === 'true' ? { 'X-Request-Id': requestId } : {},
    body: JSON.stringify({ order: randomUUID() }),
    // opossum's own timeout stops the waiting. Only this signal closes the socket.
    signal: has('timeout') && has('abort') ? AbortSignal.timeout(timeoutMs) : undefined,
  });
  const body = await response.text();
  // opossum counts a 500 as a success unless the action throws.
  if (!response.ok) throw new Error(`payments answered ${response.status}`);
  return JSON.parse(body);
}

const breaker = new CircuitBreaker(charge, {
  name: 'payments',
  timeout: has('timeout') && timeoutMs,
  errorThresholdPercentage: 50,
  volumeThreshold: has('breaker') ? 5 : Number.MAX_SAFE_INTEGER,
  rollingCountTimeout: 2000,
  resetTimeout: 1000,
});
if (has('fallback')) breaker.fallback(() => ({ status: 'queued' }));

function alert(status) {
  const alerts = [{ status, labels: { alertname: 'PaymentsBreakerOpen', severity: 'page' } }];
  fetch(ALERT_URL, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json' },
    body: JSON.stringify({ version: '4', status, alerts }),
  }).catch((error) => console.error('could not send the alert:', error.message));
}
if (has('alert')) breaker.on('open', () => alert('firing')).on('close', () => alert('resolved'));

const prometheus = new PrometheusMetrics({ circuits: [breaker] });

createServer(async (request, response) => {
  if (request.url === '/metrics') return response.end(prometheus.metrics);
  if (request.url !== '/checkout') return response.writeHead(404).end();
  const [status, body] = await breaker.fire(request.headers['x-request-id']).then(
    (result) => [200, result],
    (error) => [502, { error: error.message }],
  );
  response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
}).listen(PORT, '127.0.0.1');
