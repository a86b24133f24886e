// Plotting each neuron's activation through a recall.

import { neuronOf, roleOf } from "./columns.js";
import { svg } from "./dom.js";
import { label, LEFT, line, rule, scale } from "./plot.js";

/** Return the chart's `element`, and `seek`, which moves its playhead. */
export function drawTraces({ pulses, traces }, end, width, height) {
  const shown = traces.map((trace) => ({ ...trace, samples: trace.samples.filter((sample) => sample.atMs <= end) }));
  const peak = Math.max(1, ...shown.flatMap((trace) => trace.samples.map((sample) => sample.activation)));
  const x = scale(0, end, LEFT, width - 1);
  const y = scale(-1, peak, height - 4, 8);
  const lines = shown.reverse().map((trace) => {
    const pulse = pulses.find((each) => neuronOf(each) === neuronOf(trace));
    const points = trace.samples.map((sample) => [x(sample.atMs), y(sample.activation)]);
    return svg("g", {}, svg("title", {}, trace.word), line(points, { class: `trace ${roleOf(pulse)}` }));
  });
  const levels = Object.entries({ threshold: 1, rest: 0 }).map(([name, level]) => [
    rule(LEFT, y(level), width, y(level), "level"),
    label(LEFT - 8, y(level) + 4, name, "end"),
  ]);
  const future = svg("rect", { class: "future", y: 0, width, height });
  const parts = [lines, future, levels];
  const element = svg("svg", { width, height, role: "img", "aria-label": "Activations over time" }, parts);
  return { element, seek: (now) => future.setAttribute("x", x(now)) };
}
