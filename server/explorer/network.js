// Drawing columns and synapses, and a recall's state at any moment.

import { neuronOf, roleOf } from "./columns.js";
import { svg } from "./dom.js";
import { shortened } from "./format.js";
import { layOut } from "./layout.js";

const BEAT_MS = 20;
const RADIUS = 5.5;
const PITCH = 15;
const LABEL_HEIGHT = 20;
const LONGEST_LABEL = 14;
const MARGIN = 14;
const BEND = 0.12;
const AREA_PER_BOX = 2.2;

const ruler = new OffscreenCanvas(1, 1).getContext("2d");

/** Return the area in which these columns can be placed clear of each other. */
export const roomFor = (columns) =>
  AREA_PER_BOX * columns.map(boxOf).reduce((sum, box) => sum + box.width * box.height, 0);

/** Return the picture's `element`, and `seek`, which shows it as it was at a time in simulated milliseconds. */
export function drawNetwork({ columns, synapses }, { pulses, traces }, width, height) {
  const columnOf = new Map(columns.flatMap((column, at) => column.neurons.map((name) => [name, at])));
  const edges = synapses.map(({ source, target }) => [columnOf.get(source), columnOf.get(target)]);
  const points = layOut(columns.map(boxOf), edges, width, height);
  const neurons = new Map();
  const drawnColumns = columns.map((column, at) => drawColumn(column, points[at], neurons));
  const lines = synapses.map((synapse) => drawSynapse(synapse, neurons));

  // A cue word that no one cell answers to bursts its whole column.
  const firing = (pulse) =>
    pulse.cell === null ? (columns.find((column) => column.word === pulse.word)?.neurons ?? []) : [neuronOf(pulse)];
  pulses.forEach((pulse, at) => {
    const next = pulses[at + 1];
    for (const name of firing(pulse)) {
      neurons.get(name)?.pulses.push(pulse);
      const taken = next && lines.find((line) => line.source === name && line.target === neuronOf(next));
      if (taken) taken.next ??= next;
    }
  });
  for (const trace of traces) Object.assign(neurons.get(neuronOf(trace)) ?? {}, { samples: trace.samples });

  const parts = [lines.map((line) => line.element), drawnColumns, lines.map((line) => line.spark)];
  return {
    element: svg("svg", { width, height, role: "img", "aria-label": `A graph of ${columns.length} words` }, parts),
    seek(now) {
      for (const neuron of neurons.values()) showNeuron(neuron, now);
      for (const line of lines) showSynapse(line, neurons.get(line.source), now);
    },
  };
}

function boxOf({ word, neurons }) {
  ruler.font = `700 15px ${getComputedStyle(document.body).fontFamily}`; // A word is this large once it has fired.
  const { width } = ruler.measureText(shortened(word, LONGEST_LABEL));
  return { width: Math.max(width, 2 * PITCH) + MARGIN, height: neurons.length * PITCH + LABEL_HEIGHT + MARGIN };
}

function drawColumn({ word, neurons: names }, { x, y }, neurons) {
  const length = names.length * PITCH;
  const top = y - (length - LABEL_HEIGHT) / 2;
  const cells = names.map((name, at) => {
    const centre = { cx: x, cy: top + (at + 0.5) * PITCH };
    const circles = ["halo", "soma"].map((part) => svg("circle", { class: part, r: RADIUS, ...centre }));
    const element = svg("g", {}, circles);
    neurons.set(name, { x, y: centre.cy, element, pulses: [], samples: [] });
    return element;
  });
  const edge = PITCH / 2 + 2;
  return svg(
    "g",
    { class: "column" },
    svg("title", {}, word),
    svg("rect", { x: x - edge, y: top - 2, width: 2 * edge, height: length + 4, rx: edge }),
    cells,
    svg("text", { x, y: top - 8 }, shortened(word, LONGEST_LABEL)),
  );
}

function drawSynapse({ source, target, weight }, neurons) {
  const [from, to] = [neurons.get(source), neurons.get(target)];
  const bend = { x: (from.x + to.x) / 2 - BEND * (to.y - from.y), y: (from.y + to.y) / 2 + BEND * (to.x - from.x) };
  const heading = Math.atan2(to.y - bend.y, to.x - bend.x);
  const back = (length, turn = 0) =>
    [to.x - length * Math.cos(heading + turn), to.y - length * Math.sin(heading + turn)];
  const path = svg("path", { d: `M${from.x},${from.y} Q${bend.x},${bend.y} ${back(RADIUS + 10)}` });
  const arrow = svg("polygon", { points: [back(RADIUS + 4), back(RADIUS + 12, 0.2), back(RADIUS + 12, -0.2)] });
  const title = weight !== null && svg("title", {}, `Permeability ${weight.toFixed(2)}`);
  const element = svg("g", { "--weight": weight ?? 0.5 }, title, path, arrow);
  const along = (share, axis) =>
    (1 - share) ** 2 * from[axis] + 2 * share * (1 - share) * bend[axis] + share ** 2 * to[axis];
  return { source, target, element, along, spark: svg("circle", { class: "spark", r: 3 }) };
}

const lastPulse = (neuron, now) => neuron.pulses.findLast((pulse) => pulse.atMs <= now);

function showNeuron(neuron, now) {
  const pulse = lastPulse(neuron, now);
  const activation = neuron.samples.findLast((sample) => sample.atMs <= now)?.activation ?? 0;
  neuron.element.setAttribute("class", `neuron ${roleOf(pulse)}`);
  neuron.element.style.setProperty("--charge", Math.min(Math.max(activation, 0), 1));
  neuron.element.style.setProperty("--flash", pulse ? Math.max(1 - (now - pulse.atMs) / (2 * BEAT_MS), 0) : 0);
}

function showSynapse({ element, spark, along, next }, source, now) {
  const share = (now - (lastPulse(source, now)?.atMs ?? -Infinity)) / BEAT_MS;
  const carrying = share < 1;
  element.setAttribute("class", `synapse ${next?.atMs <= now ? roleOf(next) : carrying ? "charging" : ""}`);
  spark.setAttribute("visibility", carrying ? "visible" : "hidden");
  if (carrying) for (const axis of "xy") spark.setAttribute(`c${axis}`, along(share, axis));
}
