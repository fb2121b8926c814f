// Returns the page as HTML, without whatever a person could not see. It leaves the page as it is.
(() => {
  const transparent = (color) => /^rgba\(.*,\s*0\)$/.test(color);

  // A box counts if more than a pixel of it is on the page and inside every ancestor that clips it.
  function shows(box, container) {
    let { left, top, right, bottom } = box;
    for (let e = container; e && e !== document.body && e !== document.documentElement; e = e.parentElement) {
      const style = getComputedStyle(e);
      if (style.clipPath === "inset(50%)" || /^rect\((\d)px,? \1px,? \1px,? \1px\)$/.test(style.clip)) return false;
      const frame = e.getBoundingClientRect();
      if (e.checkVisibility() && style.display !== "inline") {
        if (/hidden|clip/.test(style.overflowX)) [left, right] = [Math.max(left, frame.left), Math.min(right, frame.right)];
        if (/hidden|clip/.test(style.overflowY)) [top, bottom] = [Math.max(top, frame.top), Math.min(bottom, frame.bottom)];
      }
      if (style.position === "fixed") {
        [right, bottom] = [Math.min(right, innerWidth), Math.min(bottom, innerHeight)];
        break;
      }
    }
    return right - Math.max(left, -scrollX) > 1 && bottom - Math.max(top, -scrollY) > 1;
  }

  function rendered(element) {
    while (element.parentElement && getComputedStyle(element).display === "contents") element = element.parentElement;
    return element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  }

  function copyText(node, parent) {
    if (!node.data.trim()) return node.cloneNode();
    const range = new Range();
    range.selectNodeContents(node);
    const folded = parent.matches("details:not([open])");
    const style = getComputedStyle(parent);
    const unpainted = transparent(style.color) && style.backgroundClip !== "text";
    return !folded && !unpainted && rendered(parent) && shows(range.getBoundingClientRect(), parent) ? node.cloneNode() : null;
  }

  // An inert document, so that copying loads no image and runs no custom element.
  const inert = document.implementation.createHTMLDocument();

  function copy(node, parent) {
    if (node.nodeType === Node.TEXT_NODE) return copyText(node, parent);
    if (node.nodeType !== Node.ELEMENT_NODE) return null;
    const assigned = node.assignedNodes?.() ?? [];
    const children = [...(assigned.length ? assigned : (node.shadowRoot ?? node).childNodes)].map((child) => copy(child, node)).filter(Boolean);
    const showsChild = children.some((child) => child.nodeType === Node.ELEMENT_NODE || child.data.trim());
    if (!showsChild && !(rendered(node) && shows(node.getBoundingClientRect(), node))) {
      return node.tagName === "BR" ? inert.createTextNode("\n") : null;
    }
    const element = inert.importNode(node, false);
    element.append(...children);
    return element;
  }

  return copy(document.documentElement, null)?.outerHTML ?? "";
})()
