// What the page can set in a fault. A setting shows its part of a fault as text, and turns text into a merge patch
// that touches only that part. The proxy checks the values.

const sql = { unit: "statements", slow: true, matches: { query: "any query", transaction: "any transaction" } };
const http = {
  unit: "calls",
  errors: ["503", "500", "502", "504", "429", "unavailable", "deadline_exceeded", "resource_exhausted"],
  errorKey: (text) => (/^\d+$/.test(text) ? "status" : "grpc"),
  matches: { path: "any path", method: "any method" },
  goaway: true,
};
const protocols = {
  http,
  http2: http,
  tcp: { unit: "connections", matches: {} },
  postgres: {
    ...sql,
    errors: ["serialization_failure", "deadlock", "read_only", "too_many_connections", "shutdown"],
    errorKey: (text) => (/\d/.test(text) ? "sqlstate" : "name"),
  },
  mysql: {
    ...sql,
    errors: ["deadlock", "lock_wait_timeout", "read_only", "too_many_connections", "shutdown"],
    errorKey: (text) => (/^\d+$/.test(text) ? "code" : "name"),
  },
  redis: {
    unit: "commands",
    errors: ["loading", "readonly", "oom", "busy"],
    errorKey: (text) => (/\s/.test(text) ? "message" : "name"),
    matches: { command: "any command", key: "any key" },
  },
};

const protocolOf = (name) => protocols[name] ?? { unit: "calls", matches: {} };
export const unitOf = (protocol) => protocolOf(protocol).unit;

const isNumber = (text) => /^[\d.]+$/.test(text);
const duration = (text) => (isNumber(text) ? `${text}ms` : text.replaceAll(" ", ""));
const delays = ["100ms", "300ms", "1s", "3s", "10s"];

const latency = {
  key: "latency", label: "Latency", initial: "300ms", suggestions: delays,
  show: ({ latency }) => (latency.p50 ? `${latency.p50}, ${latency.p99}` : latency.delay ?? "0s"),
  // Two times are the p50 and the p99.
  patch(text) {
    const [p50, p99, ...more] = text.split(/,\s+/).map(duration);
    return { latency: p99 && more.length === 0 ? { delay: null, p50, p99 } : { delay: duration(text), p50: null, p99: null } };
  },
  off: { latency: null, jitter: null },
};

const slow = {
  key: "slow", label: "Slow", initial: "5s", suggestions: delays,
  show: (fault) => fault.slow,
  patch: (text) => ({ slow: duration(text) }),
};

const error = ({ errors, errorKey }) => ({
  key: "error", label: "Errors", initial: errors[0], suggestions: errors,
  show: ({ error }) => String(error.name ?? error.sqlstate ?? error.code ?? error.message ?? error.grpc ?? error.status),
  patch(text) {
    const key = errorKey(text);
    const others = { status: null, grpc: null, name: null, sqlstate: null, code: null, ...(key === "name" && { message: null }) };
    return { error: { ...others, [key]: key === "status" || key === "code" ? Number(text) : text } };
  },
});

const hang = { key: "hang", label: "Hang", patch: () => ({ hang: true }) };

// Silent comes last, so that the arrow keys do not pass through it: it cannot be undone.
const drop = ({ goaway }) => ({
  key: "drop", label: "Drop", initial: "reset", choices: ["reset", "close", ...(goaway ? ["goaway"] : []), "silent"],
  show: (fault) => fault.drop,
  patch: (text) => ({ drop: text }),
});

export function effectsOf(protocolName) {
  const protocol = protocolOf(protocolName);
  return [latency, protocol.slow && slow, protocol.errors && error(protocol), hang, drop(protocol)].filter(Boolean);
}

// Any other key counts as an effect, so that the page keeps those that it does not know.
const modifiers = ["id", "jitter", "at", "match", "probability", "first", "direction", "scope", "seed"];
export const effectsIn = (fault) => Object.keys(fault).filter((key) => !modifiers.includes(key));

const share = {
  key: "probability", label: "Share", placeholder: "100%", suggestions: ["50%", "25%", "10%", "1%"],
  show: (fault) => fault.probability ?? "",
  patch: (text) => ({ probability: isNumber(text) ? `${text}%` : text || null }),
};

const match = ([key, placeholder]) => ({
  key, label: key[0].toUpperCase() + key.slice(1), placeholder,
  show: (fault) => fault.match?.[key] ?? "",
  patch(text, fault) {
    const alone = Object.keys(fault.match ?? {}).every((other) => other === key);
    return { match: !text && alone ? null : { [key]: text || null } };
  },
});

// selectorsOf lists the settings that say which calls a fault hits.
export const selectorsOf = (protocol) => [share, ...Object.entries(protocolOf(protocol).matches).map(match)];

// merge applies a patch as the proxy does.
export function merge(target, patch) {
  const merged = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else merged[key] = typeof value === "object" ? merge(merged[key], value) : value;
  }
  return merged;
}

// inYAML writes a value as a scenario file would, short forms included.
export function inYAML(value) {
  const [first, ...others] = typeof value === "object" ? Object.keys(value) : [];
  if (others.length === 0 && ["delay", "status", "name"].includes(first)) return inYAML(value[first]);
  if (typeof value === "object") return `{${Object.entries(value).map(([key, inner]) => `${key}: ${inYAML(inner)}`).join(", ")}}`;
  return /^[\w/][\w/.%*-]*$/.test(value) ? String(value) : JSON.stringify(value);
}
