// Fetching as much of the graph around a recall as makes a readable picture: columns of neurons, and their synapses.

import { isNarrow } from "./dom.js";

const SUBGRAPH = `query ($memory: String!, $layer: Layer!, $around: [String!], $depth: Int!, $limit: Int!) {
  subgraph(memory: $memory, layer: $layer, around: $around, depth: $depth, limit: $limit) {
    truncated
    pending
    nodes { id label name properties }
    edges { source target weight properties }
  }
}`;
const MOST_WORDS = { wide: 36, narrow: 22 };
const MOST_CELLS = 4;
const LONGEST_NAME = 256;
const SYNAPSES_PER_NEURON = 3;

/** The name of the neuron behind a pulse or a trace. */
export const neuronOf = ({ word, cell }) => `${cell ?? ""} ${word}`;

/** How a neuron is coloured, given its pulse if it has fired. */
export const roleOf = (pulse) => (pulse ? (pulse.cued ? "cued" : "recalled") : "charging");

/** Return `columns` of a word and its neurons, and the `synapses` by which one neuron directly follows another. */
export async function loadColumns(memory, network, pulses) {
  const load = async (layer, around, depth, limit) =>
    (await memory.query(SUBGRAPH, { layer, depth, limit, around: around?.filter(nameable) })).subgraph;

  const most = MOST_WORDS[isNarrow() ? "narrow" : "wide"];
  let words = await load("WORDS", null, 0, most);
  const partial = words.truncated;
  if (partial && pulses.length) words = await load("WORDS", pulses.map((pulse) => pulse.word), 2, most);
  const names = words.nodes.map((node) => node.name);
  const cellular = network === "MINICOLUMNS";
  const graph = cellular ? await load(network, names, 0, most * (MOST_CELLS + 1)) : words;

  const stored = graph.nodes
    .filter((node) => node.label === (cellular ? "Cell" : "Word"))
    .map(({ id, name, properties }) => ({ id, word: name, cell: properties.index ?? null }));
  const fired = pulses.filter((pulse) => !cellular || pulse.cell !== null);
  const columns = names.map((word) => {
    const neurons = [...fired, ...stored].filter((neuron) => neuron.word === word);
    const cells = [...new Set(neurons.map((neuron) => neuron.cell))].slice(0, MOST_CELLS).sort((a, b) => a - b);
    return { word, neurons: cells.map((cell) => neuronOf({ word, cell })) };
  });
  const all = { columns, synapses: synapsesOf(graph, stored, columns, fired, partial) };
  return { ...(partial && pulses.length ? joinedTo(pulses, all) : all), partial, pending: graph.pending };
}

/** Leave out the words that no drawn synapse joins to the fired ones, since they would only float about. */
function joinedTo(pulses, { columns, synapses }) {
  const wordOf = new Map(columns.flatMap(({ word, neurons }) => neurons.map((neuron) => [neuron, word])));
  const pairs = synapses.map(({ source, target }) => [wordOf.get(source), wordOf.get(target)]);
  const joined = new Set(pulses.map((pulse) => pulse.word));
  for (const word of joined) pairs.filter((pair) => pair.includes(word)).flat().forEach(joined.add, joined);
  return {
    columns: columns.filter(({ word }) => joined.has(word)),
    synapses: synapses.filter(({ source }) => joined.has(wordOf.get(source))),
  };
}

const nameable = (word) => word.length <= LONGEST_NAME;

function synapsesOf(graph, stored, columns, fired, partial) {
  const shown = new Set(columns.flatMap((column) => column.neurons));
  const neurons = new Map(stored.map((neuron) => [neuron.id, neuronOf(neuron)]));
  const synapses = new Map();
  const leaving = new Map();
  const add = (source, target, weight) => {
    if (!shown.has(source) || !shown.has(target) || source === target) return;
    synapses.set(`${source}\n${target}`, { source, target, weight });
    leaving.set(source, (leaving.get(source) ?? 0) + 1);
  };
  // The way that the pulses took, even through a cell that lies past those fetched.
  fired.slice(1).forEach((pulse, at) => pulse.cued || add(neuronOf(fired[at]), neuronOf(pulse), null));
  for (const { source, target, weight, properties } of graph.edges) {
    const crowded = partial && leaving.get(neurons.get(source)) >= SYNAPSES_PER_NEURON;
    if (properties.gaps?.[0] && !crowded) add(neurons.get(source), neurons.get(target), weight);
  }
  return [...synapses.values()];
}
