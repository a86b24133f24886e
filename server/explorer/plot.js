// What every line chart needs.

import { svg } from "./dom.js";
import { moment, whole } from "./format.js";

export const LEFT = 68;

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

export const whenOf = ({ step, time }) => (time ? moment(time) : `step ${whole(step)}`);

/**
 * Return `x`, which places a step by its time if all of these have one and else by its number; `nearest`, which finds
 * among some steps the one under a pointer; and `ends`, which labels the axis at a height.
 */
export function axisOf(steps, width) {
  const timed = steps.every((step) => step.time) && steps[0].time !== steps.at(-1).time;
  const position = (step) => (timed ? Date.parse(step.time) : step.step);
  const place = scale(position(steps[0]), position(steps.at(-1)), LEFT, width - 4);
  const x = (step) => place(position(step));
  function nearest(event, among) {
    const pointer = event.clientX - event.currentTarget.getBoundingClientRect().left;
    return among.reduce((best, step) => (Math.abs(x(step) - pointer) < Math.abs(x(best) - pointer) ? step : best));
  }
  const ends = (y) => [label(LEFT, y, whenOf(steps[0]), "start"), label(width - 4, y, whenOf(steps.at(-1)), "end")];
  return { x, nearest, ends };
}
