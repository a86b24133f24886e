// What every line chart needs.

import { svg } from "./dom.js";

/** Return the function that maps one range onto another. A range of one value maps to the middle. */
export const scale = (low, high, from, to) => (value) =>
  from + (high > low ? (value - low) / (high - low) : 0.5) * (to - from);

/** Join [x, y] points. A null breaks the line, and a point that stands alone still shows. */
export function line(points, attributes) {
  const steps = points.map((point, at) => (point ? `${points[at - 1] ? "L" : "M"}${point}h0` : ""));
  return svg("path", { ...attributes, d: steps.join("") });
}

export const rule = (x1, y1, x2, y2, className) => svg("line", { class: className, x1, y1, x2, y2 });

export const label = (x, y, text, anchor) => svg("text", { x, y, "text-anchor": anchor }, text);
