import { hasToken, proxyPath, request, setToken } from "./api.js";
import { List, setText } from "./dom.js";
import { ProxyCard } from "./proxy.js";
import { TargetCard } from "./target.js";

const pollInterval = 500;
// Four polls without an answer are more than a hiccup.
const silenceLimit = 4 * pollInterval;
const readingTime = 15000;

const byId = (id) => document.getElementById(id);
const pause = () => new Promise((resolve) => setTimeout(resolve, pollInterval));
const lifetime = () => byId("lifetime").value;
const isManual = (fault) => fault.owner === "manual";
const cards = new List(byId("proxies"), (proxy) => JSON.stringify([proxy.name, proxy.protocol]), (proxy) => new ProxyCard(proxy, act, lifetime));
const targets = new List(byId("targets"), (target) => target.name, () => new TargetCard());

let proxies = [];
let [asked, shown] = [0, 0];
let actions = Promise.resolve();
// The problem of the latest change, with the test of whether it is over.
let problem;
// Whether to tell what the last Clear has left.
let cleared = false;

// act runs changes one after another. It gives the change's result once the page shows what came of it.
function act(change) {
  actions = actions.then(async () => {
    [problem, cleared] = [undefined, false];
    const result = await change().catch((error) => void (problem = problemOf(error)));
    showBanners();
    await refresh();
    return result;
  });
  return actions;
}

function problemOf(error) {
  if (!error.status || error.status === 401 || error.status >= 500) {
    const before = asked;
    return { text: "The proxy did not confirm that change.", isOver: () => shown > before };
  }
  if (error.status === 423) return { text: error.message, isOver: () => !proxies.some((proxy) => proxy.leased_to) };
  const until = performance.now() + readingTime;
  return { text: error.message, isOver: () => performance.now() > until };
}

function showBanners() {
  if (problem?.isOver()) problem = undefined;
  const left = proxies.flatMap(leftAfterClear);
  cleared &&= left.length > 0;
  for (const [id, text] of [["problem", problem?.text], ["notice", cleared && `Still in force: ${left.join("; ")}.`]]) {
    setText(byId(id), text || "");
    byId(id).hidden = !text;
  }
}

function leftAfterClear({ name, enabled, leased_to, faults }) {
  const remedy = (owner) => {
    if (owner === leased_to) return `held by ${owner}; end that run with chaos fault clear ${name} --force`;
    return owner === "toxiproxy" ? "a toxic; remove it through the Toxiproxy API" : `set by ${owner}`;
  };
  const left = faults.filter((fault) => !isManual(fault)).map((fault) => `${fault.description} on ${name} (${remedy(fault.owner)})`);
  return enabled ? left : [...left, `${name} is disabled (enable it through the Toxiproxy API)`];
}

function showConnection(state, text) {
  document.body.dataset.connection = state;
  setText(byId("connection"), text);
  byId("login").hidden = state !== "locked";
}

const showSilence = () => showConnection("lost", "No answer from the proxy; trying again");

async function load() {
  const list = await request("GET", "v1/proxies");
  await Promise.all(list.map(async (proxy) => (proxy.activity = await request("GET", proxyPath(proxy.name, "activity")))));
  return list;
}

async function refresh() {
  const turn = ++asked;
  const silence = setTimeout(() => turn > shown && showSilence(), silenceLimit);
  const answer = await load().catch((error) => error);
  clearTimeout(silence);
  if (turn < shown) return; // a newer answer has come
  if (answer instanceof Error) {
    if (answer.status === 401) showConnection("locked", hasToken() ? "That token is wrong" : "Locked");
    else if (answer.status) showConnection("lost", answer.message);
    else showSilence();
    return;
  }
  [proxies, shown] = [answer, turn];
  showConnection("live", "Live");
  showBanners();
  cards.update(proxies);
  byId("clear").disabled = proxies.every((proxy) => proxy.enabled && proxy.faults.length === 0);
  byId("empty").hidden = proxies.length > 0;
}

async function followProxies() {
  for (;;) {
    await refresh();
    await pause();
  }
}

// A target may be slow, so it has a loop of its own. The other loop reports failures.
async function followTargets() {
  for (;;) {
    const list = await request("GET", "panel").catch(() => null);
    if (list?.length === 0) return;
    if (list) {
      byId("targets").hidden = false;
      targets.update(list);
    }
    await pause();
  }
}

byId("clear").onclick = () => act(async () => {
  const faulted = (await request("GET", "v1/proxies")).filter((proxy) => proxy.faults.some(isManual));
  await Promise.all(faulted.map((proxy) => request("DELETE", proxyPath(proxy.name, "faults"))));
  cleared = true;
});

function unlessEnded(error) {
  if (error.status !== 404) throw error;
}

byId("lifetime").value = sessionStorage.getItem("lifetime") ?? lifetime();
byId("lifetime").onchange = () => {
  sessionStorage.setItem("lifetime", lifetime());
  act(() => Promise.all(proxies.flatMap(({ name, faults }) =>
    faults.filter(isManual).map(({ id }) => request("PATCH", proxyPath(name, "faults", id), { for: lifetime() }).catch(unlessEnded)))));
};

byId("login").onsubmit = (event) => {
  event.preventDefault();
  setToken(byId("token").value);
  byId("token").value = "";
  refresh();
};

followProxies();
followTargets();
