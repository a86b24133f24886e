// The built-in example: the sentences of the dissertation's Figure 4-1, and made-up people, fruit and pump readings.

import { graphql } from "./api.js";

export const EXAMPLE = {
  memory: "explorer-example",
  questions: ["Where does my sister live?", "What is my blood type?"],
  cue: "My son",
  record: { colour: "yellow", grams: 135, shape: "oval", sugar: 4 },
};

const SENTENCES = [
  "I have a monkey.",
  "My monkey is very small.",
  "It is very lovely.",
  "It likes to sit on my head.",
  "It can jump very quickly.",
  "It is also very clever.",
  "It learns quickly.",
  "My monkey is lovely.",
  "My son has a small dog.",
  "His dog is white and sweet.",
  "My daughter has a black cat.",
  "Her cat is small and clever.",
];

const FACTS = [
  ["2026-01-10", "My sister is Anna Novak."],
  ["2026-01-24", "Anna Novak lives in Leeds."],
  ["2026-02-07", "My rent is 950 euros."],
  ["2026-03-14", "Anna Novak works at Harbour Clinic."],
  ["2026-04-02", "Harbour Clinic is run by Omar Reed."],
  ["2026-05-16", "Omar Reed plays the cello."],
  ["2026-09-05", "Anna Novak lives in Glasgow."],
  ["2026-10-01", "My rent is 1300 euros."],
];

const FRUIT = [
  ["apple", "red", "round", 165, 11],
  ["apple", "green", "round", 180, 9.5],
  ["apple", "yellow", "round", 150, 12],
  ["apple", "red", "round", 195, 10.5],
  ["lemon", "yellow", "oval", 110, 2.5],
  ["lemon", "yellow", "oval", 125, 2],
  ["lemon", "green", "oval", 95, 1.5],
  ["lemon", "yellow", "round", 140, 3],
  ["pear", "green", "tapered", 175, 10],
  ["pear", "yellow", "tapered", 160, 11.5],
  ["pear", "green", "oval", 190, 9],
  ["pear", "red", "tapered", 170, 10.5],
  ["plum", "purple", "oval", 60, 10],
  ["plum", "red", "round", 70, 9.5],
  ["plum", "yellow", "oval", 55, 12.5],
  ["plum", "purple", "round", 65, 11],
];

/** A pump's cycle. Its pressure sags for a while, and later its flow leaps. */
function pumpStep(_, step) {
  const wave = (lag) => Math.sin((2 * Math.PI * (step - lag)) / 24);
  const pressure = 4 + wave(0) - (step >= 610 && step < 630 ? 1.8 : 0);
  const flow = 30 + 6 * wave(5) + (step >= 790 && step < 796 ? 14 : 0);
  const time = new Date(Date.UTC(2026, 9, 1, 6, step)).toISOString();
  return { time, values: { pressure: Number(pressure.toFixed(2)), flow: Number(flow.toFixed(1)) } };
}

const STORE = `mutation (
  $memory: String!, $sentences: [SentenceInput!]!, $records: [RecordInput!]!, $steps: [StepInput!]!
) {
  storeSentences(memory: $memory, sentences: $sentences) { id }
  storeRecords(memory: $memory, records: $records) { id }
  configureStream(memory: $memory, name: "pump", settings: { silence: 0 }) { name }
  observe(memory: $memory, stream: "pump", steps: $steps, id: "example") { step }
}`;

/** Everything has an id, so storing it again changes nothing. */
export const storeExample = () =>
  graphql(STORE, {
    memory: EXAMPLE.memory,
    sentences: [
      ...SENTENCES.map((text) => ({ text, source: "pets" })),
      ...FACTS.map(([date, text]) => ({ text, time: `${date}T12:00:00Z` })),
    ].map((sentence, at) => ({ id: `example-${at}`, ...sentence })),
    records: FRUIT.map(([fruit, colour, shape, grams, sugar], at) => ({
      id: `example-${at}`,
      values: { fruit, colour, shape, grams, sugar },
    })),
    steps: Array.from({ length: 900 }, pumpStep),
  });
