// The view that follows a stream, lists its alarms, and marks ranges of its steps.

import { alarmAxis, alarmTable } from "./alarms.js";
import { button, fill, form, hint, html, input, labelled, muted, option, panel, problem, row } from "./dom.js";
import { count, shortPaths, whole } from "./format.js";
import { outlet, pager } from "./outlet.js";
import { stepCharts } from "./steps.js";

const WINDOW = 600;
const ALARMS_A_PAGE = 10;
const STREAMS = "query ($memory: String!) { streams(memory: $memory, first: 2000) { items { name } } }";
const STATE = `query ($memory: String!, $name: String!) {
  stream(memory: $memory, name: $name) {
    name steps channels silent
    settings { threshold }
    marks { firstStep lastStep label normal }
  }
}`;
const STEPS = `query ($memory: String!, $name: String!, $before: String) {
  stream(memory: $memory, name: $name) {
    history(newestFirst: true, first: ${WINDOW}, after: $before) {
      items { step time values anomaly anomalies alarm reason skipped }
      next
    }
    alarms: history(newestFirst: true, alarmsOnly: true, first: 2000) { items { step time } total }
  }
}`;
const ALARMS = `query ($memory: String!, $name: String!, $after: String) {
  stream(memory: $memory, name: $name) {
    history(newestFirst: true, alarmsOnly: true, first: ${ALARMS_A_PAGE}, after: $after) {
      items { step time values anomaly reason label causes { channel anomaly } }
      total
      next
    }
  }
}`;
const MARK = `mutation (
  $memory: String!, $name: String!, $firstStep: BigInt!, $lastStep: BigInt!, $label: String, $normal: Boolean!
) {
  markSteps(
    memory: $memory, stream: $name, firstStep: $firstStep, lastStep: $lastStep, label: $label, normal: $normal
  ) { label }
}`;

export function streamsView(memory) {
  const choice = html("select", { "aria-label": "Stream" });
  const body = html("div", { class: "stack" });
  let shown = null;

  function open() {
    if ((shown?.name ?? "") === choice.value) return;
    shown = choice.value ? streamPanels(memory, choice.value) : null;
    choice.title = choice.value;
    fill(body, shown?.elements);
    shown?.refresh();
  }

  const picker = outlet(async () => (await memory.query(STREAMS)).streams.items.map((each) => each.name), (names) => {
    const labels = shortPaths(names);
    fill(choice, names.map((name, at) => option(name, labels[at])));
    if (names.includes(shown?.name)) choice.value = shown.name;
    open();
    if (names.length) return row(labelled("Stream", choice));
    return hint("This memory has no streams. Feed one with ", html("code", {}, "pulsemem watch"), ", or with observe.");
  });

  choice.addEventListener("change", open);
  const element = html("div", { class: "stack", id: "streams" }, picker.element, body);
  return { element, live: true, refresh: () => Promise.all([picker.refresh(), shown?.refresh()]) };
}

function streamPanels(memory, name) {
  const query = async (text, variables) => (await memory.query(text, { name, ...variables })).stream;
  const marking = markForm(memory, name);
  let end = null; // The step before which the charts end, or null to follow the latest.
  let focus = null;
  let cached = {};
  let charts = null;

  /** The steps are fetched again only if the stream or the place in it has changed. */
  async function findSteps() {
    const state = await query(STATE);
    const key = JSON.stringify([state, end]);
    // The cursor of a history is the number of a step.
    if (state && key !== cached.key) cached = { key, ...(await query(STEPS, { before: end?.toString() })) };
    return state && { ...state, ...cached, end, focus };
  }

  function moveTo(step, alarm = null) {
    [end, focus] = [step, alarm];
    return plot.load();
  }

  async function showAlarm({ step }) {
    await moveTo(step + WINDOW / 4, step);
    plot.element.scrollIntoView({ block: "nearest" });
  }

  const plot = outlet(findSteps, (stream) => {
    if (!stream?.steps) return hint("This stream has no steps yet.");
    const steps = stream.history.items.filter((step) => !step.skipped).reverse();
    const last = Math.min(stream.end ?? Infinity, stream.steps);
    const live = stream.end === null;
    const span = steps.length ? `Steps ${whole(steps[0].step)} to ${whole(steps.at(-1).step)}` : "No steps";
    const summary = `${span} of ${whole(stream.steps)} · ${count(stream.alarms.total, "alarm")} in all`;
    const moves = [
      button("Earlier", () => moveTo(last - WINDOW / 2), "quiet", { disabled: !stream.history.next }),
      button("Later", () => moveTo(last + WINDOW / 2), "quiet", { disabled: last >= stream.steps }),
      live ? html("span", { class: "key in-use" }, "Live") : button("Back to live", () => moveTo(null), ""),
    ];
    const isKept = stream.focus === null || steps.some((step) => step.step === stream.focus);
    charts = steps.length ? stepCharts(stream, steps, marking) : null;
    return [
      row(muted(summary), html("div", { class: "row" }, moves)),
      stream.silent && problem("No step has come for an unusually long time."),
      stream.alarms.total && alarmAxis(stream.alarms, steps, showAlarm),
      !isKept && muted("The steps around that alarm are no longer kept. Its own readings are in the list below."),
      charts?.element,
    ];
  });

  const pages = pager(ALARMS_A_PAGE, () => alarms.load());
  const alarms = outlet(
    () => pages.fetch(async (after) => (await query(ALARMS, { after }))?.history ?? { items: [] }),
    (page) => (page.items.length ? [pages.controls(page), alarmTable(page.items, showAlarm)] : muted("None so far.")),
  );

  marking.element.addEventListener("input", () => charts?.showRange());
  return {
    name,
    elements: [
      panel("stream", "Readings", "each step is judged before it is learned", plot.element, marking.element),
      panel("alarms", "Alarms", "newest first", alarms.element),
    ],
    refresh: () => Promise.all([charts?.isDragging() || plot.refresh(), alarms.refresh()]),
  };
}

/** Return the form that marks steps, with `range` and `setRange` for the charts to read and choose them. */
function markForm(memory, name) {
  const ends = ["First step", "Last step"].map((text) => input(text, { type: "number", min: 0, required: true }));
  const label = input("Label", { placeholder: "such as leak" });
  const normal = html("button", { class: "quiet" }, "Mark as normal");
  const status = html("div", { class: "result", "aria-live": "polite" });
  const range = () => ends.map((field) => field.valueAsNumber);

  async function mark(pressed) {
    const [firstStep, lastStep] = range();
    const kind = pressed === normal ? { normal: true } : { normal: false, label: label.value.trim() };
    try {
      if (kind.label === "") throw new Error("Give the incident a label.");
      await memory.write(MARK, { name, firstStep, lastStep, ...kind });
      fill(status, muted(`Marked steps ${whole(firstStep)} to ${whole(lastStep)} as ${kind.label ?? "normal"}.`));
      for (const field of ends) field.value = "";
    } catch (error) {
      fill(status, problem(error.message));
    }
  }

  const fields = [...ends, label].map((field) => labelled(field.ariaLabel, field));
  const element = html(
    "div",
    { class: "result" },
    muted("Drag across a chart to choose steps. An incident is recognised next time, and normal ones are left alone."),
    form("row wrap marking", mark, fields, html("button", {}, "Mark as incident"), normal),
    status,
  );
  return { element, range, setRange: (steps) => ends.forEach((field, at) => (field.value = steps[at])) };
}
