// The panel that recalls from a cue, and plays the pulses back over the graph.

import { loadColumns, roleOf } from "./columns.js";
import { canvas, form, hint, html, input, muted, option, panel } from "./dom.js";
import { count } from "./format.js";
import { drawNetwork, roomFor } from "./network.js";
import { outlet } from "./outlet.js";
import { player } from "./player.js";
import { drawTraces } from "./traces.js";

const MOST_WORDS = 20;
const RECALL = `query ($memory: String!, $cue: String!, $network: Network!, $repeats: Int!) {
  recall(memory: $memory, cue: $cue, network: $network, repeats: $repeats, maxWords: ${MOST_WORDS}, traces: 20) {
    pulses { word cell atMs cued }
    traces { word cell samples { atMs activation } }
  }
  novelty(memory: $memory, text: $cue) { words { word } }
}`;
const AFTERGLOW_MS = 60;

export function recallPanel(memory) {
  const cue = input("Cue", { placeholder: "The first words of a sentence", value: memory.example.cue });
  const networks = [option("MINICOLUMNS", "Minicolumns"), option("WORDS", "Words")];
  const network = html("select", { "aria-label": "Network", change: submit }, networks);
  const repeats = input("Repeats", { type: "number", min: 1, max: 20, value: 1, required: true });
  const read = () => ({ cue: cue.value.trim(), network: network.value, repeats: Number(repeats.value) || 1 });
  let asked = read();
  const result = outlet(() => recall(memory, asked), (data) => played(data, element.clientWidth));

  function submit() {
    asked = read();
    result.reveal();
  }

  const controls = [cue, network, html("label", { class: "muted" }, "Repeats ", repeats), html("button", {}, "Recall")];
  const subtitle = "start a sentence and watch the pulses finish it";
  const element = panel("recall", "Recall", subtitle, form("row wrap", submit, controls), result.element);
  return { element, refresh: result.refresh };
}

async function recall(memory, asked) {
  const reply = asked.cue ? await memory.query(RECALL, asked) : null;
  const fired = reply?.recall ?? { pulses: [], traces: [] };
  const cued = fired.pulses.filter((pulse) => pulse.cued).map((pulse) => pulse.word);
  const words = (reply?.novelty.words ?? []).map((each) => each.word);
  const heard = cued.length === MOST_WORDS ? words.slice(0, MOST_WORDS) : words;
  const unknown = [...new Set(heard.filter((word) => !cued.includes(word)))];
  return { ...asked, fired, unknown, graph: await loadColumns(memory, asked.network, fired.pulses) };
}

function played({ cue, network, fired, unknown, graph }, room) {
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
  picture.style.minHeight = `${roomFor(graph.columns) / room}px`;
  if (!fired.pulses.length) {
    const silence = cue && html("p", {}, "Nothing fired: no word of the cue is known.");
    return [silence, picture, legend(graph, network)];
  }

  const end = fired.pulses.at(-1).atMs + AFTERGLOW_MS;
  views.words = spelled(fired.pulses);
  const traces = drawn("traces", (width, height) => drawTraces(fired, end, width, height));
  const remark = unknown.length && muted(`Left out of the cue, as not in the graph: ${unknown.join(", ")}.`);
  return [views.words.element, remark, picture, traces, player(end, seek), legend(graph, network)];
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
