import { proxyPath, request } from "./api.js";
import { Chart } from "./chart.js";
import { List, fromTemplate, setText } from "./dom.js";

// Each switch, with the fault that its menu's value makes.
const effects = {
  latency: (delay) => ({ latency: delay }),
  error: (status) => ({ error: Number(status) }),
  hang: () => ({ hang: true }),
  drop: (how) => ({ drop: how }),
};
// A call can end in only one of these ways, so switching one on switches the others off.
const endings = ["error", "hang", "drop"];

const count = (n) => (n >= 10000 ? `${Math.round(n / 1000)}k` : String(n));

function seconds(s) {
  if (s === undefined) return "–";
  if (s >= 0.9995) return `${Number(s.toPrecision(2))}s`;
  return s === 0 ? "0" : `${Number((s * 1000).toPrecision(2))}ms`;
}

const chartsFor = (tcp) => ({
  results: {
    title: tcp ? "Connections ended per second" : "Calls per second",
    kind: "bars", format: count, least: 2,
    series: { ok: "ok", error: "error", dropped: "dropped", hung_up: "gave up" },
  },
  durations: {
    title: tcp ? "Connection lifetime" : "Latency",
    kind: "lines", format: seconds, least: 0.01,
    series: { p50: "p50", p99: "p99" },
  },
  open: {
    title: tcp ? "Open connections" : "Calls in flight",
    kind: "bars", format: count, least: 2,
    series: { open: "now" },
  },
});

export class ProxyCard {
  element = fromTemplate("proxy");
  find = (selector) => this.element.querySelector(selector);
  charts = [...this.element.querySelectorAll("figure")].map((figure) => new Chart(figure));
  faults = new List(this.find(".faults"), (fault) => JSON.stringify([fault.owner, fault.id]), () => new FaultChip(this));

  constructor(act) {
    this.act = act;
    for (const effect of Object.keys(effects)) {
      this.control(effect, "button").onclick = () =>
        act((lifetime) => (this.own(effect).length ? this.remove(this.own(effect)) : this.switchOn(effect, lifetime)));
      this.control(effect, "select")?.addEventListener("change", () => this.renew([effect]));
    }
    this.find(".share select").onchange = () => this.renew(Object.keys(effects));
  }

  control(effect, tag) {
    return this.find(`[data-effect=${effect}] ${tag}`);
  }

  // own lists the faults that were added by hand and have one of these effects.
  own(...names) {
    return this.proxy.faults.filter(({ owner, fault }) => owner === "manual" && names.some((name) => name in fault));
  }

  // The old faults go after the new one has come, so that no call slips between them.
  async switchOn(effect, lifetime) {
    const replaced = this.own(...(endings.includes(effect) ? endings : [effect]));
    const fault = effects[effect](this.control(effect, "select")?.value);
    fault.probability = this.find(".share select").value || undefined;
    await request("POST", proxyPath(this.proxy.name, "faults"), { fault, for: lifetime });
    await this.remove(replaced);
  }

  // renew gives the switches that are on their new settings.
  renew(names) {
    for (const effect of names) {
      this.act(async (lifetime) => this.own(effect).length && this.switchOn(effect, lifetime));
    }
  }

  remove(faults) {
    return Promise.all(faults.map(({ id }) => request("DELETE", proxyPath(this.proxy.name, `faults/${encodeURIComponent(id)}`))));
  }

  update(proxy) {
    this.proxy = proxy;
    const tcp = proxy.protocol === "tcp";
    const [state, label] = stateOf(proxy);
    Object.assign(this.element.dataset, { name: proxy.name, state });
    setText(this.find("h2"), proxy.name);
    setText(this.find(".route"), `${proxy.listen} → ${proxy.upstream}${proxy.scope ? `, only ${proxy.scope}` : ""}`);
    setText(this.find(".state"), label);
    setText(this.find(".unit"), tcp ? "connections" : "calls");
    this.find("[data-effect=error]").hidden = tcp;
    for (const effect of Object.keys(effects)) {
      this.control(effect, "button").setAttribute("aria-checked", this.own(effect).length > 0);
    }
    for (const control of this.element.querySelectorAll(".switches :is(button, select)")) {
      control.disabled = Boolean(proxy.leased_to);
    }
    this.faults.update(proxy.faults);
    const charts = chartsFor(tcp);
    for (const chart of this.charts) chart.draw(charts[chart.figure.dataset.chart], proxy.activity);
  }
}

function stateOf(proxy) {
  if (proxy.leased_to) return ["leased", `Held by ${proxy.leased_to}`];
  if (!proxy.enabled) return ["faulted", "Disabled"];
  const n = proxy.faults.length;
  return n ? ["faulted", n === 1 ? "1 fault" : `${n} faults`] : ["clear", "No faults"];
}

class FaultChip {
  element = fromTemplate("fault");

  constructor(card) {
    this.element.querySelector("button").onclick = () => card.act(() => card.remove([this.fault]));
  }

  update(fault) {
    this.fault = fault;
    const [description, detail, remove] = this.element.children;
    const left = Math.ceil(fault.seconds_left);
    const ends = left ? `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")} left` : "until cleared";
    setText(description, fault.description);
    setText(detail, fault.owner === "manual" ? ends : fault.owner);
    remove.hidden = fault.owner !== "manual";
    remove.setAttribute("aria-label", `Remove ${fault.description}`);
  }
}
