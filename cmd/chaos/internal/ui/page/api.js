// A link may carry the token after #token=, which a browser sends nowhere.
if (location.hash.startsWith("#token=")) {
  setToken(decodeURIComponent(location.hash.slice("#token=".length)));
  history.replaceState(null, "", location.pathname);
}

export function setToken(token) {
  sessionStorage.setItem("token", token.trim());
}

// request throws an Error, which has a status if the server answered.
export async function request(method, path, body) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(`../${path}`, {
    method,
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(15000),
  });
  const answer = response.status === 204 ? null : await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

export const proxyPath = (name, rest) => `v1/proxies/${encodeURIComponent(name)}/${rest}`;
