import { proxyPath, request, setToken } from "./api.js";
import { List, setText } from "./dom.js";
import { ProxyCard } from "./proxy.js";
import { TargetCard } from "./target.js";

const pollInterval = 500;
const byId = (id) => document.getElementById(id);
const pause = () => new Promise((resolve) => setTimeout(resolve, pollInterval));
const cards = new List(byId("proxies"), (proxy) => proxy.name, () => new ProxyCard(act));
const targets = new List(byId("targets"), (target) => target.name, () => new TargetCard());

let faulted = [];
let refreshes = 0;
let actions = Promise.resolve();

// act runs changes one after another, each on the state that the last one left.
function act(change) {
  actions = actions.then(async () => {
    let problem = "";
    await change(byId("lifetime").value || undefined).catch((error) => (problem = error.message));
    setText(byId("problem"), problem);
    byId("problem").hidden = !problem;
    await refresh();
  });
}

function showConnection(state, text) {
  document.body.dataset.connection = state;
  setText(byId("connection"), text);
  byId("login").hidden = state !== "locked";
}

async function load() {
  const proxies = await request("GET", "v1/proxies");
  await Promise.all(proxies.map(async (proxy) => (proxy.activity = await request("GET", proxyPath(proxy.name, "activity")))));
  return proxies;
}

async function refresh() {
  const turn = ++refreshes;
  let proxies;
  try {
    proxies = await load();
  } catch (error) {
    if (error.status === 401) showConnection("locked", sessionStorage.getItem("token") ? "That token is wrong" : "Locked");
    else showConnection("lost", error.status ? error.message : "No answer from the proxy; trying again");
    return;
  }
  if (turn !== refreshes) return; // a newer answer is on its way
  showConnection("live", "Live");
  cards.update(proxies);
  faulted = proxies.filter((proxy) => proxy.faults.some((fault) => fault.owner === "manual"));
  byId("clear").disabled = faulted.length === 0;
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

byId("clear").onclick = () => act(() => Promise.all(faulted.map((proxy) => request("DELETE", proxyPath(proxy.name, "faults")))));
byId("login").onsubmit = (event) => {
  event.preventDefault();
  setToken(byId("token").value);
  byId("token").value = "";
  refresh();
};

followProxies();
followTargets();
