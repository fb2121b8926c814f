import { List, fromTemplate, setText } from "./dom.js";

const minute = 60000;

export class TargetCard {
  element = fromTemplate("target");
  breakers = new List(this.element.querySelector(".breakers"), (breaker) => breaker.name, () => new BreakerStrip());

  update(target) {
    const frame = this.element.querySelector("iframe");
    this.element.dataset.name = frame.title = target.name;
    setText(this.element.querySelector("h2"), target.name);
    setText(this.element.querySelector(".note"), target.note ?? "");
    if (frame.srcdoc !== target.html) frame.srcdoc = target.html;
    this.breakers.update(target.breakers ?? []);
  }
}

// BreakerStrip shows a breaker's state, and the states that the page has seen in the last minute.
class BreakerStrip {
  element = fromTemplate("breaker");
  changes = [];

  update({ name, state }) {
    const now = performance.now();
    if (this.changes.at(-1)?.state !== state) this.changes.push({ state, at: now });
    while (this.changes[1]?.at < now - minute) this.changes.shift();

    Object.assign(this.element.dataset, { name, state });
    setText(this.element.querySelector(".name"), `Breaker for ${name}`);
    setText(this.element.querySelector(".state"), state);
    this.element.querySelector(".strip").replaceChildren(...this.changes.map((change, i) => {
      const span = document.createElement("span");
      span.dataset.state = span.title = change.state;
      span.style.width = `${(100 * ((this.changes[i + 1]?.at ?? now) - Math.max(change.at, now - minute))) / minute}%`;
      return span;
    }));
  }
}
