import { fromTemplate, setText } from "./dom.js";
import { Field } from "./field.js";
import { effectsOf, inYAML, selectorsOf } from "./settings.js";

// FaultRow shows a fault in force with all of its keys, and lets one that was added by hand be edited.
export class FaultRow {
  element = fromTemplate("fault");
  find = (selector) => this.element.querySelector(selector);

  constructor({ id, owner, fault }, card) {
    this.element.dataset.id = id;
    const settings = [...effectsOf(card.protocol).filter((effect) => effect.show && effect.key in fault), ...selectorsOf(card.protocol)];
    this.fields = settings.map((setting) => new Field(setting, (text) => card.change(id, (now) => setting.patch(text, now))));
    const editor = this.find(".editor");
    for (const field of this.fields) {
      const label = document.createElement("label");
      label.append(field.setting.label, field.element);
      editor.append(label);
    }
    this.find(".edit").onclick = ({ currentTarget }) => {
      editor.hidden = !editor.hidden;
      currentTarget.setAttribute("aria-expanded", !editor.hidden);
    };
    this.find(".remove").onclick = () => card.change(id, () => null);
    this.find(".edit").hidden = this.find(".remove").hidden = owner !== "manual";
  }

  update({ owner, description, seconds_left, fault: { id, ...fault }, overtaken }) {
    const left = Math.ceil(seconds_left);
    const ends = left ? `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")} left` : "until cleared";
    setText(this.find("strong"), description);
    setText(this.find("code"), inYAML(fault));
    setText(this.find(".warning"), warning(fault, overtaken));
    setText(this.find(".ends"), owner === "manual" ? ends : owner);
    this.find(".edit").setAttribute("aria-label", `Edit ${description}`);
    this.find(".remove").setAttribute("aria-label", `Remove ${description}`);
    for (const field of this.fields) field.show(fault);
  }
}

function warning(fault, overtaken) {
  if (fault.drop === "silent") return "These connections stay silent for good.";
  return overtaken ? "An earlier fault takes every call first." : "";
}

const endsCalls = (fault) => !fault.at && Boolean(fault.error || fault.hang || fault.drop === "reset" || fault.drop === "close");
const hitsAll = (fault) => !(fault.match || fault.scope || fault.probability || fault.first || fault.direction || fault.error?.name);

// markOvertaken finds the faults that no call reaches, since errors, hangs and drops strike in the order of their faults.
export function markOvertaken(faults) {
  const first = faults.findIndex(({ fault }) => endsCalls(fault) && hitsAll(fault));
  return faults.map((entry, i) => ({ ...entry, overtaken: first >= 0 && i > first && endsCalls(entry.fault) }));
}
