import { fromTemplate } from "./dom.js";
import { Field } from "./field.js";
import { effectsIn } from "./settings.js";

// Switch stands for one fault: the first that was added by hand and has its effect. It changes no fault but the one
// that it showed when it was used, or that it has just added.
export class Switch {
  element = fromTemplate("switch");
  button = this.element.querySelector("button");

  constructor(effect, card) {
    Object.assign(this, { effect, card });
    this.element.dataset.effect = effect.key;
    this.button.textContent = effect.label;
    this.button.onclick = ({ detail: clicks }) => {
      // The second half of a double click would put a new fault, on all calls, in the place of a narrow one.
      if (clicks > 1) return;
      if (this.shown) this.switchOff(this.shown.id);
      else this.switchOn();
    };
    if (effect.show) {
      this.field = new Field(effect, (text) => this.change(text));
      this.element.append(this.field.element);
    }
  }

  switchOn() {
    // The request is not repeated for a second click that comes before its answer.
    const fault = this.card.newFault(this.effect.patch(this.field?.text));
    this.adding ??= this.card.add(fault).finally(() => (this.adding = undefined));
  }

  // A fault that has other effects keeps them.
  switchOff(id) {
    const { key, off = { [key]: null } } = this.effect;
    this.card.change(id, (fault) => (effectsIn(fault).some((other) => other !== key) ? off : null));
  }

  async change(text) {
    const id = this.shown?.id ?? (await this.adding)?.id;
    if (id) await this.card.change(id, () => this.effect.patch(text));
  }

  update(proxy) {
    this.shown = proxy.faults.find(({ owner, fault }) => owner === "manual" && this.effect.key in fault);
    this.button.setAttribute("aria-checked", Boolean(this.shown));
    this.button.title = this.shown?.description ?? "";
    this.field?.show(this.shown?.fault);
  }
}
