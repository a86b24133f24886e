// The panel that asks questions. An answer shows the chain that led to it, and the sentences that it replaced.

import { disclosure, form, hint, html, input, isNarrow, muted, panel } from "./dom.js";
import { count, percent } from "./format.js";
import { outlet } from "./outlet.js";
import { reasons } from "./reasons.js";
import { nameLink, SENTENCE, sentenceBlock } from "./sentence.js";

const ASK = `query ($memory: String!, $question: String!) {
  askQuestion(memory: $memory, question: $question, limit: 10) {
    best { score }
    confidence
    unknownWords
    matches {
      score
      sentence { ...sentence }
      chain { name sentence { ...sentence } }
      replacedBy { id }
      because { cue via charge }
    }
  }
} ${SENTENCE}`;
const SAME_KEY = `query ($memory: String!, $key: String!) {
  sentences(memory: $memory, where: { key: $key }, newestFirst: true, first: 4) { items { ...sentence } }
} ${SENTENCE}`;
const KEPT_QUESTIONS = 3;
const OTHER_MATCHES = 4;
const LIKELY = 0.5;

/** The latest questions stay on screen, and are asked again whenever the memory changes. */
export function askPanel(memory) {
  const field = input("Question", { placeholder: "A question", required: true });
  const answers = html("div", { class: "answers", "aria-live": "polite" });
  let asked = [];

  function add(question) {
    const render = (answer) => answered(memory, question, answer, asked[0].question === question);
    const box = outlet(() => ask(memory, question), render);
    for (const details of answers.querySelectorAll("details")) details.open = false;
    asked = [{ question, box }, ...asked.filter((each) => each.question !== question)].slice(0, KEPT_QUESTIONS);
    answers.replaceChildren(...asked.map((each) => each.box.element));
    return box;
  }

  function submit() {
    if (isNarrow()) field.blur(); // The keyboard would cover the answer.
    add(field.value.trim()).reveal();
    answers.scrollTop = 0;
  }

  answers.append(hint("The stored sentence that answers will appear here, with the reasons why."));
  memory.example.questions?.toReversed().forEach(add);
  const asking = form("row", submit, field, html("button", {}, "Ask"));
  return {
    element: panel("ask", "Ask", "and see how the answer was found", asking, answers),
    refresh: () => Promise.all(asked.map((each) => each.box.refresh())),
  };
}

async function ask(memory, question) {
  const answer = (await memory.query(ASK, { question })).askQuestion;
  const key = answer.best && answer.matches[0].sentence.key;
  const sameKey = key ? (await memory.query(SAME_KEY, { key })).sentences.items : [];
  return { ...answer, superseded: sameKey.filter((sentence) => sentence.superseded) };
}

function answered(memory, question, { best, confidence, unknownWords, matches, superseded }, isLatest) {
  const unknown = unknownWords.length > 0 && `Never stored: ${unknownWords.join(", ")}.`;
  const heading = html("h3", { dir: "auto" }, question);
  const explain = reasons(matches);
  const other = (match) =>
    html("li", {}, path(memory, match), explain.bar(match), disclosure("Why", false, explain.key(match)));
  const listed = (some) => html("ol", { class: "matches" }, some.map(other));
  if (!best) {
    const nearest = matches.slice(0, OTHER_MATCHES);
    return html(
      "article",
      {},
      heading,
      html("div", { class: "unknown" }, html("p", {}, "This memory does not know."), unknown && muted(unknown)),
      nearest.length && disclosure("The nearest sentences, which most likely do not answer", false, listed(nearest)),
    );
  }
  const [first, ...rest] = matches;
  const replaced = [...replacedBy(first.sentence, rest), ...superseded];
  const others = rest.filter((match) => !replaced.includes(match.sentence)).slice(0, OTHER_MATCHES);
  const earlier = replaced.map((each) => sentenceBlock(memory, each, { outdated: true, remark: "Replaced" }));
  const guess = confidence < LIKELY && muted("Only a guess: this memory may not know.");
  const parts = [guess, path(memory, first), earlier, explain.bar(first), unknown && muted(unknown)];
  return html(
    "article",
    {},
    heading,
    html("div", { class: guess ? "best" : "best likely" }, parts),
    disclosure(`Why this answer, ${percent(confidence)} sure`, isLatest, explain.key(first)),
    others.length && disclosure(`${count(others.length, "other sentence")} responded`, false, listed(others)),
  );
}

/** Return the sentences that this one took the place of, directly or through others. */
function replacedBy(sentence, matches) {
  const direct = matches.filter((match) => match.replacedBy?.id === sentence.id);
  const rest = matches.filter((match) => !direct.includes(match));
  return direct.flatMap((match) => [match.sentence, ...replacedBy(match.sentence, rest)]);
}

/** A match's sentence, after those that led to it. */
function path(memory, { sentence, chain, replacedBy: later }) {
  const links = chain.map((link) =>
    html("li", {}, sentenceBlock(memory, link.sentence), muted("leads through ", nameLink(link.name))),
  );
  const last = sentenceBlock(memory, sentence, later ? { outdated: true, remark: "Replaced" } : {});
  return html("ol", { class: chain.length ? "path chain" : "path" }, links, html("li", {}, last));
}
