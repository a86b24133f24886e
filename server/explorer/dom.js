// Building elements. Strings only ever become text nodes or attribute values, never markup.

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** An attribute named like `--share` is a CSS variable. Children that are null, false or empty are left out. */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const hint = (text) => html("p", { class: "hint" }, text);

export const meter = (share) => html("span", { class: "meter" }, html("span", { "--share": share }));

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
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width) box.replaceChildren(draw(contentRect.width, contentRect.height));
  }).observe(box);
  return box;
}

export function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    if (form.method !== "dialog") event.preventDefault();
    action();
  });
}

/** Return a function that shows in a box what some work returns, or its error. Later work overrules earlier. */
export function outlet(box) {
  let latest;
  return async (work) => {
    const turn = (latest = {});
    const overruled = () => turn !== latest;
    box.setAttribute("aria-busy", true);
    let content;
    try {
      content = await work(overruled);
    } catch (error) {
      content = html("p", { class: "error", role: "alert" }, error.message);
    }
    if (overruled()) return;
    box.replaceChildren(...[content].flat().filter(Boolean));
    box.removeAttribute("aria-busy");
  };
}
