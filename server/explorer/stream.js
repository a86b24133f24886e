// The panel that plots a stream's latest steps, and lists its alarms.

import { graphql } from "./api.js";
import { canvas, hint, html, onSubmit, outlet, svg, table } from "./dom.js";
import { brief, count, shortened } from "./format.js";
import { label, line, rule, scale } from "./plot.js";

const STREAMS = "query ($memory: String!) { streams(memory: $memory, first: 500) { items { name } } }";
const STREAM = `query ($memory: String!, $name: String!) {
  stream(memory: $memory, name: $name) {
    steps
    channels
    settings { threshold }
    recent: history(newestFirst: true, first: 1000) { items { step values anomaly alarm } }
    alarms: history(newestFirst: true, first: 10, alarmsOnly: true) {
      items { step time anomaly label causes { channel anomaly } }
    }
  }
}`;
const MOST_CHANNELS = 6;
const LEFT = 56;

const form = document.querySelector("#stream form");
const choice = form.elements.stream;
const show = outlet(document.querySelector("#stream .result"));
let memory;

export function openStream(name) {
  memory = name;
  choice.replaceChildren();
  show(plot);
}

async function plot(overruled) {
  const names = (await graphql(STREAMS, { memory })).streams.items.map((each) => each.name);
  if (overruled()) return null;
  const name = names.includes(choice.value) ? choice.value : names[0];
  choice.replaceChildren(...names.map((each) => html("option", { value: each }, each)));
  choice.value = name;
  choice.hidden = !names.length;
  const stream = names.length && (await graphql(STREAM, { memory, name })).stream;
  if (!stream?.recent.items.length) return hint("There are no steps to plot. Feed a stream with observe.");

  const [steps, alarms] = [stream.recent.items.reverse(), stream.alarms.items];
  const blamed = alarms.flatMap((alarm) => alarm.causes.map((cause) => cause.channel));
  const chosen = [...new Set([...blamed, ...stream.channels])].slice(0, MOST_CHANNELS);
  const charts = stream.channels
    .filter((channel) => chosen.includes(channel))
    .map((channel, at) => chart(channel, steps, channelSeries(steps, channel), `var(--series-${at})`));
  const anomalies = { values: steps.map((step) => step.anomaly), low: 0, high: 1, level: stream.settings.threshold };
  const summary = [
    `The latest ${steps.length.toLocaleString("en")} of ${count(stream.steps, "step")}`,
    `${chosen.length} of ${count(stream.channels.length, "channel")}`,
    count(steps.filter((step) => step.alarm).length, "alarm"),
  ];
  return [
    html("p", { class: "muted" }, summary.join(" · ")),
    ...charts,
    chart("anomaly, and the alarm's threshold", steps, anomalies, "var(--recalled)"),
    alarms.length && table(["Alarm at step", "Time", "Anomaly", "Causes", "State"], alarms.map(alarmRow)),
  ];
}

/** A channel of strings or booleans is plotted with a level for each of its values. */
function channelSeries(steps, channel) {
  const given = steps.map((step) => (Object.hasOwn(step.values, channel) ? step.values[channel] : null));
  const seen = [...new Set(given.filter((value) => value !== null))];
  if (seen.length && seen.every(Number.isFinite)) {
    return { values: given, low: Math.min(...seen), high: Math.max(...seen) };
  }
  const values = given.map((value) => (value === null ? null : seen.indexOf(value)));
  return { values, low: 0, high: seen.length - 1, names: seen };
}

function chart(title, steps, { values, low, high, level, names }, colour) {
  const draw = (width, height) => {
    const [first, last, floor] = [steps[0].step, steps.at(-1).step, height - 18];
    const x = scale(first, last, LEFT, width - 4);
    const y = scale(low, high, floor, 6);
    const alarms = steps.filter((step) => step.alarm).map(({ step }) => rule(x(step), 0, x(step), floor, "alarm"));
    const points = values.map((value, at) => value !== null && [x(steps[at].step), y(value)]);
    const tick = (value) => label(LEFT - 8, y(value) + 4, shortened(brief(names ? names[value] : value), 7), "end");
    return svg(
      "svg",
      { width, height, role: "img", "aria-label": title },
      alarms,
      level && rule(LEFT, y(level), width, y(level), "level"),
      line(points, { class: "trace", "--colour": colour }),
      [low, high].map(tick),
      label(LEFT, height - 2, `step ${first}`, "start"),
      label(width - 4, height - 2, String(last), "end"),
    );
  };
  return html("figure", {}, html("figcaption", {}, title), canvas("series", draw));
}

const alarmRow = ({ step, time, anomaly, causes, label: state }) => [
  String(step),
  brief(time),
  anomaly.toFixed(2),
  causes.map((cause) => `${cause.channel} ${cause.anomaly.toFixed(2)}`).join(", "),
  brief(state),
];

onSubmit(form, () => show(plot));
choice.addEventListener("change", () => show(plot));
