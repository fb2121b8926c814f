// An answer that takes longer than this is given up, so that a change cannot wait unseen and land much later.
const patience = 5000;

// A link may carry the token after #token=, which a browser sends nowhere. People paste a token there as it is, and
// programs escape it, so a % may be either. The second spelling is tried if the first is refused.
let otherSpelling;

function takeTokenFromLink() {
  if (!location.hash.startsWith("#token=")) return;
  const written = location.hash.slice("#token=".length);
  setToken(unescape(written, /(%[0-9a-f]{2})+/gi));
  // The browser itself escapes spaces, quotes and all that is not ASCII.
  otherSpelling = unescape(written, /(%(20|22|3C|3E|60|[89A-F][0-9A-F]))+/g);
  history.replaceState(null, "", location.pathname);
}
takeTokenFromLink();
addEventListener("hashchange", takeTokenFromLink);

function unescape(text, escapes) {
  const bytes = (run) => Uint8Array.from(run.split("%").slice(1), (hex) => parseInt(hex, 16));
  return text.replace(escapes, (run) => new TextDecoder().decode(bytes(run)));
}

export function setToken(token) {
  otherSpelling = undefined;
  sessionStorage.setItem("token", token.trim());
}

export const hasToken = () => Boolean(sessionStorage.getItem("token"));

// Basic, unlike Bearer, can carry any letters.
const authorization = (token) => `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`:${token}`)))}`;

// request throws an Error, which has a status if the server answered.
export async function request(method, path, body) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(`../${path}`, {
    method,
    headers: token ? { Authorization: authorization(token) } : {},
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(patience),
  });
  if (response.status === 401) {
    if (otherSpelling !== undefined) setToken(otherSpelling);
    if (sessionStorage.getItem("token") !== token) return request(method, path, body);
  }
  if (!response.ok) {
    // A gateway in between answers in its own way.
    const answer = await response.json().catch(() => ({}));
    throw Object.assign(new Error(answer.error ?? `The proxy's address answered ${response.status}`), { status: response.status });
  }
  return response.status === 204 ? null : response.json();
}

export const proxyPath = (name, ...rest) => ["v1", "proxies", name, ...rest].map(encodeURIComponent).join("/");
