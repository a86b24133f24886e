// The panel that recalls from a cue, and plays the pulses back over the graph.

import { graphql } from "./api.js";
import { loadColumns, roleOf } from "./columns.js";
import { canvas, hint, html, onSubmit, outlet } from "./dom.js";
import { count } from "./format.js";
import { drawNetwork } from "./network.js";
import { player } from "./player.js";
import { drawTraces } from "./traces.js";

const MOST_WORDS = 20;
const RECALL = `query ($memory: String!, $cue: String!, $network: Network!, $repeats: Int!) {
  recall(memory: $memory, cue: $cue, network: $network, repeats: $repeats, maxWords: ${MOST_WORDS}, traces: 20) {
    pulses { word cell atMs cued }
    traces { word cell samples { atMs activation } }
  }
}`;
const AFTERGLOW_MS = 60;

const form = document.querySelector("#recall form");
const show = outlet(document.querySelector("#recall .result"));
let memory;

export function openRecall(name, cue = "") {
  memory = name;
  form.elements.cue.value = cue;
  redrawRecall();
}

export const redrawRecall = () => show(recall);

async function recall() {
  const { cue, network, repeats } = Object.fromEntries(new FormData(form));
  const variables = { memory, cue, network, repeats: Number(repeats) };
  const fired = cue.trim() ? (await graphql(RECALL, variables)).recall : { pulses: [], traces: [] };
  const graph = await loadColumns(variables.memory, network, fired.pulses);
  if (!graph.columns.length) return hint("The graph of words will appear here.");

  const views = {};
  let now = 0;
  const seek = (time) => {
    now = time;
    for (const view of Object.values(views)) view.seek(now);
  };
  const drawn = (name, draw) =>
    canvas(name, (width, height) => {
      views[name] = draw(width, height);
      views[name].seek(now);
      return views[name].element;
    });
  const picture = drawn("network", (width, height) => drawNetwork(graph, fired, width, height));
  if (!fired.pulses.length) {
    const silence = cue.trim() && html("p", {}, "Nothing fired: no word of the cue is known.");
    return [silence, picture, legend(graph, network)];
  }

  const end = fired.pulses.at(-1).atMs + AFTERGLOW_MS;
  views.words = spelled(fired.pulses);
  const traces = drawn("traces", (width, height) => drawTraces(fired, end, width, height));
  return [views.words.element, picture, traces, player(end, seek), legend(graph, network)];
}

function spelled(pulses) {
  const words = pulses.map((pulse) => html("span", { class: roleOf(pulse) }, pulse.word));
  const cut = pulses.length === MOST_WORDS;
  return {
    element: html("p", { class: "spelled", dir: "auto" }, words.map((word) => [word, " "]), cut && "…"),
    seek: (now) => words.forEach((word, at) => word.classList.toggle("waiting", pulses[at].atMs > now)),
  };
}

function legend({ columns, partial, pending }, network) {
  const notes = [
    network === "WORDS" ? "A neuron a word" : "A column of cells a word",
    partial && `${columns.length} words of a larger graph`,
    pending && `${count(pending, "sentence")} not woven yet`,
  ];
  const key = (kind, text) => html("span", { class: `key ${kind}` }, text);
  const keys = [key("cued", "cue"), key("recalled", "recalled"), key("charging", "charging")];
  return html("p", { class: "legend muted" }, keys, html("span", {}, notes.filter(Boolean).join(" · ")));
}

onSubmit(form, redrawRecall);
form.elements.network.addEventListener("change", redrawRecall);
