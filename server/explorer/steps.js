// Charts of a stream's readings and their anomaly. They share one cursor, and a drag across any chooses steps.

import { canvas, html, muted, svg } from "./dom.js";
import { brief, rounded, shortened, valueIn, whole } from "./format.js";
import { axisOf, label, LEFT, line, rule, scale, whenOf } from "./plot.js";

const MOST_CHANNELS = 6;

/** Return the charts' `element`, `showRange`, which shades the steps that `marking` holds, and `isDragging`. */
export function stepCharts(stream, steps, marking) {
  let pointed = steps.find((step) => step.step === stream.focus) ?? steps.at(-1);
  let dragStart = null;
  const blamed = [pointed, ...steps].filter((step) => step.alarm).flatMap((step) => Object.keys(step.anomalies));
  const chosen = [...new Set([...blamed, ...stream.channels])].slice(0, MOST_CHANNELS);
  const channels = stream.channels.filter((channel) => chosen.includes(channel));
  const series = [...channels.map((channel, at) => channelSeries(steps, channel, at)), anomalySeries(stream, steps)];
  const updates = new Map();
  const update = () => updates.forEach((each) => each());

  function point(event, step) {
    if (event.type === "pointerdown") {
      event.currentTarget.setPointerCapture(event.pointerId);
      dragStart = step;
    }
    if (!event.buttons) dragStart = null;
    if (dragStart && dragStart !== step) marking.setRange([dragStart.step, step.step].sort((a, b) => a - b));
    pointed = step;
    update();
  }

  function chart({ title, values, low, high, level, names, colour, describe }) {
    const readout = html("span", { class: "muted readout" });
    const draw = (width, height) => {
      const floor = height - 18;
      const { x, nearest, ends } = axisOf(steps, width);
      const y = scale(low, high, floor, 6);
      const band = (first, last, className, text) => {
        const inside = steps.filter(({ step }) => step >= first && step <= last);
        if (!inside.length) return null;
        const from = x(inside[0]);
        const area = svg("rect", { x: from, width: Math.max(x(inside.at(-1)) - from, 2), height: floor });
        return svg("g", { class: className }, area, text && label(from + 4, 12, text, "start"));
      };
      const [cursor, range] = [svg("g", {}), svg("g", {})];
      updates.set(readout, () => {
        readout.textContent = describe(pointed);
        cursor.replaceChildren(rule(x(pointed), 0, x(pointed), floor, "cursor"));
        range.replaceChildren(band(...marking.range(), "window") ?? "");
      });
      updates.get(readout)();
      const follow = (event) => point(event, nearest(event, steps));
      const listeners = { pointerdown: follow, pointermove: follow, lostpointercapture: () => (dragStart = null) };
      const tickText = (value) => (names ? shortened(brief(names[value]), 8) : fit(value));
      const points = steps.flatMap((step, at) => {
        const place = values[at] !== null && [x(step), y(values[at])];
        return step.reason === "GAP" ? [null, place] : [place]; // No line is drawn across a gap.
      });
      const markBand = ({ firstStep, lastStep, label: text }) =>
        band(firstStep, lastStep, text ? "mark" : "mark normal", level && (text ?? "normal"));
      return svg(
        "svg",
        { width, height, role: "img", "aria-label": title, ...listeners },
        stream.marks.map(markBand),
        range,
        steps.filter((step) => step.alarm).map((step) => rule(x(step), 0, x(step), floor, "alarm")),
        level && rule(LEFT, y(level), width, y(level), "level"),
        line(points, { class: "trace", "--colour": colour }),
        cursor,
        [low, high].map((value) => label(LEFT - 8, y(value) + 4, tickText(value), "end")),
        level && ends(height - 2),
      );
    };
    return html("figure", {}, html("figcaption", {}, html("b", {}, title), " ", readout), canvas("series", draw));
  }

  const omitted = stream.channels.length > channels.length;
  const note = omitted && muted(`${channels.length} of ${stream.channels.length} channels, those with alarms first.`);
  const element = html("div", { class: "charts" }, series.map(chart), note);
  return { element, showRange: update, isDragging: () => dragStart !== null };
}

/** A number that is short enough for the axis. */
const fit = (number) => (rounded(number).length > 9 ? number.toExponential(2) : rounded(number));

/** A channel of strings or booleans is plotted with a level for each of its values. */
function channelSeries(steps, channel, index) {
  const given = steps.map((step) => valueIn(step.values, channel));
  const seen = [...new Set(given.filter((value) => value !== null))];
  const describe = ({ values, anomalies }) =>
    `${brief(valueIn(values, channel))} · anomaly ${(valueIn(anomalies, channel) ?? 0).toFixed(2)}`;
  const common = { title: channel, colour: `var(--series-${index})`, describe };
  if (seen.length && seen.every(Number.isFinite)) {
    return { ...common, values: given, low: Math.min(...seen), high: Math.max(...seen) };
  }
  const values = given.map((value) => (value === null ? null : seen.indexOf(value)));
  return { ...common, values, low: 0, high: seen.length - 1, names: seen };
}

const anomalySeries = (stream, steps) => ({
  title: "Anomaly",
  colour: "var(--recalled)",
  values: steps.map((step) => step.anomaly),
  low: 0,
  high: 1,
  level: stream.settings.threshold,
  describe: (step) => `${step.anomaly.toFixed(2)} at ${whenOf(step)}${step.time ? `, step ${whole(step.step)}` : ""}`,
});
