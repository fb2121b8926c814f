const margin = { left: 44, right: 2, top: 8, bottom: 18 };

function make(namespace, tag, attributes, ...children) {
  const element = document.createElementNS(`http://www.w3.org/${namespace}`, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = make.bind(null, "1999/xhtml");
const svg = make.bind(null, "2000/svg");

// ceiling is the next round number whose half is round too.
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 4, 6, 8, 10].find((step) => step * power >= value * 0.999) * power;
}

// Chart draws the last minute, a point for each second, as stacked bars or as lines.
export class Chart {
  constructor(figure) {
    this.figure = figure;
    [this.caption, this.plot, this.legend] = [html("figcaption", {}), html("div", { class: "plot" }), html("ul", { class: "legend" })];
    figure.append(this.caption, this.plot, this.legend);
    new ResizeObserver(() => this.drawn && this.draw(...this.drawn)).observe(this.plot);
  }

  draw(chart, points) {
    this.drawn = [chart, points];
    const { title, kind, format, least, series } = chart;
    const keys = Object.keys(series);
    // These come first, since the plot gets the room that they leave.
    this.caption.replaceChildren(title);
    this.legend.replaceChildren(...keys.map((key) =>
      html("li", { "data-series": key }, swatch(kind, key), series[key], html("b", {}, format(points.at(-1)[key])))));
    const { clientWidth: width, clientHeight: height } = this.plot;
    const peak = (point) => keys.map((key) => point[key] ?? 0).reduce(kind === "bars" ? (a, b) => a + b : (a, b) => Math.max(a, b));
    const top = ceiling(Math.max(least, ...points.map(peak)));
    const step = (width - margin.left - margin.right) / points.length;
    const scale = {
      step,
      x: (i) => margin.left + i * step,
      y: (value) => height - margin.bottom - (value / top) * (height - margin.top - margin.bottom),
    };
    const marks = (kind === "bars" ? bars : lines)(keys, points, scale);
    if (points.every((point) => peak(point) === 0)) {
      marks.push(svg("text", { x: scale.x(points.length / 2), y: scale.y(top / 4) + 4, "text-anchor": "middle" }, "None in the last minute"));
    }
    this.plot.replaceChildren(
      svg("svg", { width, height, role: "img", "aria-label": `${title}, over the last minute` }, ...axes(top, format, points.length, scale), ...marks));
  }
}

function swatch(kind, key) {
  return svg("svg", { width: 12, height: 12 }, svg("path", { class: key, d: kind === "bars" ? "M0 0h12v12H0z" : "M0 6h12" }));
}

function axes(top, format, length, { x, y }) {
  const levels = [0, top / 2, top].flatMap((value) => [
    svg("path", { class: "grid", d: `M${x(0)} ${Math.round(y(value)) + 0.5}H${x(length)}` }),
    svg("text", { x: x(0) - 6, y: y(value) + 4, "text-anchor": "end" }, format(value)),
  ]);
  const times = [[0, "start", `${length}s ago`], [length, "end", "now"]].map(([i, anchor, text]) =>
    svg("text", { x: x(i), y: y(0) + margin.bottom - 3, "text-anchor": anchor }, text));
  return [...levels, ...times];
}

function bars(keys, points, { x, y, step }) {
  const below = points.map(() => 0);
  return keys.map((key) => {
    const shapes = points.map((point, i) => {
      const base = y(below[i]);
      below[i] += point[key];
      return point[key] ? `M${x(i)} ${base}V${y(below[i])}h${step * 0.82}V${base}z` : "";
    });
    return svg("path", { class: key, d: shapes.join("") });
  });
}

// A second without calls breaks a line. The short stroke at each start keeps a lone point visible.
function lines(keys, points, { x, y }) {
  return keys.toReversed().map((key) => {
    const steps = points.map((point, i) => {
      if (point[key] === undefined) return "";
      const at = `${x(i + 0.5)} ${y(point[key])}`;
      return points[i - 1]?.[key] === undefined ? `M${at}h0.1` : `L${at}`;
    });
    return svg("path", { class: key, d: steps.join("") });
  });
}
