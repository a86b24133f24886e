// A stream's alarms, as a table and as ticks on one axis of time.

import { button, canvas, html, svg, table } from "./dom.js";
import { brief, valueIn, whole } from "./format.js";
import { axisOf, LEFT, rule, whenOf } from "./plot.js";

const REASONS = {
  ANOMALY: "Unusual reading",
  MISSED: "A regular event failed to come",
  INCIDENT: "A marked incident began again",
  GAP: "Came after a long gap",
};

export function alarmTable(alarms, show) {
  const readings = ({ values, causes }) =>
    (causes.length ? causes.map((cause) => cause.channel) : Object.keys(values).slice(0, 3)).map((channel) =>
      html("div", {}, `${channel} `, html("b", {}, brief(valueIn(values, channel)))),
    );
  const cells = (alarm) => [
    button(whenOf(alarm), () => show(alarm), "link", { title: "Show it in the charts" }),
    readings(alarm),
    alarm.anomaly.toFixed(2),
    [REASONS[alarm.reason] ?? alarm.reason, alarm.label && `: ${alarm.label}`],
    whole(alarm.step),
  ];
  return table(["When", "Reading", "Anomaly", "Why", "Step"], alarms.map(cells));
}

/** Every alarm is a tick, and the steps in the charts are a band. A press goes to the nearest alarm. */
export function alarmAxis({ items, total }, steps, show) {
  const shown = steps.length ? [steps[0], steps.at(-1)] : [];
  const points = [...items, ...shown].sort((a, b) => a.step - b.step);
  const draw = (width, height) => {
    const { x, nearest, ends } = axisOf(points, width);
    const floor = height - 18;
    const [from, to] = shown.map(x);
    return svg(
      "svg",
      { width, height, role: "img", "aria-label": "All alarms", click: (event) => show(nearest(event, items)) },
      shown.length && svg("rect", { class: "window", x: from, width: Math.max(to - from, 2), height: floor }),
      rule(LEFT, floor, width, floor, "level"),
      items.map((alarm) => rule(x(alarm), 4, x(alarm), floor, "alarm")),
      ends(height - 2),
    );
  };
  const title = items.length < total ? `The latest ${whole(items.length)} alarms` : "All alarms";
  const caption = html("figcaption", {}, title, " ", html("span", { class: "muted" }, "press one to go to it"));
  return html("figure", {}, caption, canvas("overview", draw));
}
