import { proxyPath, request } from "./api.js";
import { Chart } from "./chart.js";
import { List, fromTemplate, setText } from "./dom.js";
import { FaultRow, markOvertaken } from "./fault.js";
import { Field } from "./field.js";
import { effectsIn, effectsOf, merge, selectorsOf, unitOf } from "./settings.js";
import { Switch } from "./switch.js";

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
  // A row's fields follow its effects, so one that loses an effect is made anew.
  faults = new List(
    this.find(".faults"),
    ({ owner, id, fault }) => JSON.stringify([owner, id, effectsIn(fault)]),
    (fault) => new FaultRow(fault, this));

  constructor({ name, protocol }, act, lifetime) {
    Object.assign(this, { name, protocol, act, lifetime });
    this.switches = effectsOf(protocol).map((effect) => new Switch(effect, this));
    this.find(".switches").append(...this.switches.map(({ element }) => element));
    this.selectors = selectorsOf(protocol).map((setting) => new Field(setting));
    const [share, ...matches] = this.selectors.map(({ element }) => element);
    this.find(".selectors").append(share, `of ${unitOf(protocol)}`, ...matches);
  }

  // newFault narrows an effect to the calls that the card's fields select.
  newFault(effect) {
    return this.selectors.reduce((fault, { setting, text }) => merge(fault, setting.patch(text, fault)), merge({}, effect));
  }

  add(fault) {
    return this.act(() => request("POST", proxyPath(this.name, "faults"), { fault, for: this.lifetime() }));
  }

  // change sends the patch that patchOf makes from the fault as it now is, or removes the fault if that is null.
  change(id, patchOf) {
    return this.act(async () => {
      const faults = await request("GET", proxyPath(this.name, "faults"));
      const now = faults.find((fault) => fault.owner === "manual" && fault.id === id);
      if (!now) return; // it has ended, as the page is about to show
      const [path, patch] = [proxyPath(this.name, "faults", id), patchOf(now.fault)];
      await (patch ? request("PATCH", path, { fault: patch }) : request("DELETE", path));
    });
  }

  update(proxy) {
    const [state, label] = stateOf(proxy);
    Object.assign(this.element.dataset, { name: proxy.name, state });
    setText(this.find("h2"), proxy.name);
    setText(this.find(".route"), `${proxy.listen} → ${proxy.upstream}${proxy.scope ? `, only ${proxy.scope}` : ""}`);
    setText(this.find(".state"), label);
    this.find("fieldset").disabled = Boolean(proxy.leased_to);
    for (const control of this.switches) control.update(proxy);
    this.faults.update(markOvertaken(proxy.faults));
    const charts = chartsFor(proxy.protocol === "tcp");
    for (const chart of this.charts) chart.draw(charts[chart.figure.dataset.chart], proxy.activity);
  }
}

function stateOf(proxy) {
  if (proxy.leased_to) return ["leased", `Held by ${proxy.leased_to}`];
  if (!proxy.enabled) return ["faulted", "Disabled"];
  const n = proxy.faults.length;
  return n ? ["faulted", n === 1 ? "1 fault" : `${n} faults`] : ["clear", "No faults"];
}
