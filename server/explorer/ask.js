// The panel that asks a question, and splits each answer's score into its charges.

import { graphql } from "./api.js";
import { hint, html, onSubmit, outlet } from "./dom.js";
import { percent } from "./format.js";

const ASK = `query ($memory: String!, $question: String!) {
  askQuestion(memory: $memory, question: $question, limit: 5) {
    confidence
    unknownWords
    matches { score sentence { text source speaker } because { cue via charge } }
  }
}`;
const COLOURS = 6;

const form = document.querySelector("#ask form");
const show = outlet(document.querySelector("#ask .result"));
let memory;

export function openAsk(name, question = "") {
  memory = name;
  form.elements.question.value = question;
  show(question ? ask : () => hint("The stored sentences that answer will appear here, best first."));
}

async function ask() {
  const { askQuestion } = await graphql(ASK, { memory, question: form.elements.question.value });
  const { matches, confidence, unknownWords } = askQuestion;
  const unknown = unknownWords.length ? ` Never stored: ${unknownWords.join(", ")}.` : "";
  if (!matches.length) return hint(`No stored sentence responds.${unknown}`);
  const cues = [...new Set(matches.flatMap((match) => match.because.map((part) => part.cue)))];
  const colour = (part) => `var(--series-${cues.indexOf(part.cue) % COLOURS})`;
  return [
    html("p", { class: "muted" }, `The best match accounts for ${percent(confidence)} of the question.${unknown}`),
    html("ol", { class: "matches" }, matches.map((match) => explained(match, matches[0].score, colour))),
  ];
}

function explained({ sentence, score, because }, best, colour) {
  const origin = [sentence.speaker, sentence.source].filter(Boolean).join(" · ");
  const segment = (part) => html("span", { "--colour": colour(part), "--share": Math.max(part.charge, 0) / best });
  const charge = (part) =>
    html(
      "li",
      { "--colour": colour(part) },
      html("b", {}, part.cue),
      ` ${part.via} `,
      html("data", { value: part.charge }, part.charge.toFixed(2)),
    );
  return html(
    "li",
    {},
    html("div", { class: "row" }, html("p", { dir: "auto" }, sentence.text), html("b", {}, score.toFixed(2))),
    origin && html("small", { class: "muted" }, origin),
    html("div", { class: "meter" }, because.map(segment)),
    html("ul", { class: "charges" }, because.map(charge)),
  );
}

onSubmit(form, () => show(ask));
