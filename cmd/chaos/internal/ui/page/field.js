let lists = 0;

// Field is the input of one setting. What the proxy reports replaces its text, but not while that is being typed or sent.
export class Field {
  element = document.createElement("span");
  typing = false;
  sending = 0;

  constructor(setting, onChange) {
    this.setting = setting;
    this.input = document.createElement(setting.choices ? "select" : "input");
    this.input.name = setting.key;
    this.input.setAttribute("aria-label", setting.label);
    this.element.className = "field";
    this.element.append(this.input);
    if (setting.choices) {
      this.input.append(...setting.choices.map((choice) => new Option(choice)));
    } else {
      Object.assign(this.input, { placeholder: setting.placeholder ?? "", autocomplete: "off", spellcheck: false });
      if (setting.suggestions) this.suggest(setting.suggestions);
    }
    this.input.value = setting.initial ?? "";
    this.input.oninput = () => (this.typing = true);
    this.input.onblur = () => (this.typing = false);
    this.input.onchange = async () => {
      this.typing = false;
      this.sending++;
      await onChange?.(this.text);
      this.sending--;
      this.show(this.fault);
    };
  }

  suggest(values) {
    const list = Object.assign(document.createElement("datalist"), { id: `suggestions-${++lists}` });
    list.append(...values.map((value) => new Option(value)));
    this.input.setAttribute("list", list.id);
    this.element.append(list);
    // A browser suggests only what matches the text, so a click on a suggested text shows it as a placeholder instead.
    this.input.addEventListener("pointerdown", () => {
      if (this.input.matches(":disabled") || this.setting.placeholder || !values.includes(this.input.value)) return;
      this.typing = true;
      [this.input.placeholder, this.input.value] = [this.input.value, ""];
    });
    this.input.addEventListener("blur", () => {
      if (!this.setting.placeholder) [this.input.value, this.input.placeholder] = [this.text, ""];
    });
  }

  get text() {
    return this.input.value.trim() || (this.setting.placeholder ? "" : this.input.placeholder ?? "");
  }

  // show keeps the last text if there is no fault.
  show(fault) {
    this.fault = fault;
    if (!fault || this.typing || this.sending > 0) return;
    const text = this.setting.show(fault);
    if (this.input.value !== text) this.input.value = text;
  }
}
