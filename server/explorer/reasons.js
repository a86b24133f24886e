// Splitting a match's score into its charges, and saying in plain words what each kind of charge is.

import { html } from "./dom.js";

const COLOURS = 6;
const MEANINGS = new Map([
  ["word", "The sentence has this word."],
  ["sub-word", "It has a word that is spelled much like this one."],
  ["heading", "A heading above it has this word."],
  ["neighbour", "A sentence next to it has this word."],
  ["source", "Its document or conversation uses this word."],
  ["order", "It has these words close together."],
  ["date", "It is from the date that was asked about."],
  ["speaker", "It was said by the person who was asked about."],
  ["kind of answer", "It has the time or the number that was asked for."],
  ["meaning", "It means something close to the question."],
  ["neighbour's meaning", "A sentence next to it means something close to the question."],
  ["name", "It is about this name."],
  ["pronoun", "It refers to this name with a word such as “she” or “it”."],
  ["chain", "The chain goes on through this name."],
  ["says what it is", "It says what the name in the question is."],
  ["rival", "It held at the time asked about, and takes the score of a sentence that did not."],
  ["replaced", "Another sentence held at the time asked about, so this one counts for less."],
  ["still held", "It had not yet been replaced at this date."],
  ["time", "The question asks for an order in time, which puts it here."],
  ["no statement of its own", "It only repeats words that another sentence has, so it counts for less."],
  ["another speaker's own", "Someone else says this of themselves, so it counts for less."],
  ["rank", "It was found after the matches above it, and is kept below them."],
  ["says only yes or no", "It says too little alone, so it counts for less."],
  ["another name's turn", "It makes way for a sentence about another name in the question."],
]);

/** A chain collects the charges of its first sentence, so for a chain these are worded otherwise. */
const IN_A_CHAIN = new Map([
  ["word", "The chain's first sentence has this word."],
  ["name", "The chain starts at a sentence about this name."],
]);

function explain({ cue, via }, chained) {
  if (via === "chain" && cue === "the question") return "How much of it the whole chain accounts for.";
  return (chained && IN_A_CHAIN.get(via)) || MEANINGS.get(via) || via;
}

/** Return the `bar` of a match and the `key` to it. A cue has the same colour in all of these matches. */
export function reasons(matches) {
  const cues = [...new Set(matches.flatMap((match) => match.because.map((part) => part.cue)))];
  const colour = (part) => `var(--series-${cues.indexOf(part.cue) % COLOURS})`;

  function bar({ score, because }) {
    const gains = because.filter((part) => part.charge > 0);
    const scale = score / matches[0].score / gains.reduce((sum, part) => sum + part.charge, 0);
    const segment = (part) =>
      html("span", { "--colour": colour(part), "--share": part.charge * scale, title: `${part.cue}: ${part.via}` });
    const total = html("small", { class: "muted" }, `score ${score.toFixed(2)}`);
    return html("div", { class: "row" }, html("div", { class: "meter" }, gains.map(segment)), total);
  }

  function key({ because, chain }) {
    const line = (part) =>
      html(
        "li",
        { "--colour": colour(part) },
        html("data", { value: part.charge }, part.charge.toFixed(2)),
        html("b", {}, part.cue),
        html("span", { title: part.via }, explain(part, chain.length > 0)),
      );
    return html("ul", { class: "charges" }, because.filter((part) => Math.abs(part.charge) >= 0.005).map(line));
  }

  return { bar, key };
}
