export const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

// setText leaves equal text alone, so that a selection survives and screen readers stay quiet.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// List keeps one view for each item. Views are updated in place, so that focus and open menus survive.
export class List {
  views = new Map();

  constructor(parent, keyOf, create) {
    Object.assign(this, { parent, keyOf, create });
  }

  update(items) {
    const keys = items.map(this.keyOf);
    for (const [key, view] of this.views) {
      if (keys.includes(key)) continue;
      view.element.remove();
      this.views.delete(key);
    }
    items.forEach((item, i) => {
      if (!this.views.has(keys[i])) {
        this.views.set(keys[i], this.create(item));
        this.parent.insertBefore(this.views.get(keys[i]).element, this.parent.children[i] ?? null);
      }
      this.views.get(keys[i]).update(item);
    });
  }
}
