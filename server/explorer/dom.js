// Building elements. Strings only ever become text nodes or attribute values, never markup.

export const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** An attribute named like `--share` is a CSS variable, and a function listens to the event of its name. */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === undefined || value === null) continue;
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children. Those that are null, false or empty are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const isNarrow = () => matchMedia("(width < 900px)").matches;

export const hint = (...text) => html("p", { class: "hint" }, text);

export const muted = (...text) => html("p", { class: "muted" }, text);

export const problem = (text) => html("p", { class: "error", role: "alert" }, text);

export const row = (...children) => html("div", { class: "row wrap" }, children);

export const meter = (share) => html("span", { class: "meter" }, html("span", { "--share": share }));

export const button = (text, click, kind = "quiet", more = {}) =>
  html("button", { type: "button", class: kind, click, ...more }, text);

export const input = (label, attributes = {}) =>
  html("input", { "aria-label": label, autocomplete: "off", dir: "auto", ...attributes });

export const labelled = (text, control) => html("label", { class: "field" }, html("span", {}, text), control);

export const option = (value, text = value) => html("option", { value }, text);

export const panel = (id, title, subtitle, ...children) =>
  html("section", { id }, html("h2", {}, title, " ", html("small", {}, subtitle)), children);

export const disclosure = (summary, open, ...children) =>
  html("details", { open }, html("summary", {}, summary), children);

export function form(className, action, ...children) {
  const submit = (event) => {
    event.preventDefault();
    action(event.submitter);
  };
  return html("form", { class: className, submit }, children);
}

export const table = (headings, rows) =>
  html(
    "div",
    { class: "scroll" },
    html(
      "table",
      {},
      html("thead", {}, html("tr", {}, headings.map((heading) => html("th", {}, heading)))),
      html("tbody", {}, rows.map((cells) => html("tr", {}, cells.map((cell) => html("td", {}, cell))))),
    ),
  );

/** Return a box that calls `draw(width, height)` for its content whenever it is shown at a new size. */
export function canvas(className, draw) {
  const box = html("div", { class: `canvas ${className}` });
  const observer = new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width) box.replaceChildren(draw(contentRect.width, contentRect.height));
  });
  observer.observe(box);
  return box;
}
