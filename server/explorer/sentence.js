// Showing a stored sentence, with the buttons that edit and forget it.

import { openDialog } from "./dialog.js";
import { button, html, input, labelled } from "./dom.js";
import { day, moment, shortPaths } from "./format.js";

export const SENTENCE = "fragment sentence on Sentence { id text source speaker heading time storedAt key superseded }";

const UPDATE = `mutation ($memory: String!, $id: ID!, $text: String, $source: String, $speaker: String) {
  updateSentence(memory: $memory, id: $id, text: $text, source: $source, speaker: $speaker) { id }
}`;
const FORGET = `mutation ($memory: String!, $where: SentenceFilter!) {
  forgetSentences(memory: $memory, where: $where)
}`;

export const nameLink = (name, ...more) =>
  html("a", { class: "chip", href: `#names?${new URLSearchParams({ name })}` }, name, more);

/** A sentence's text, over where it came from and its buttons. `remark` is shown before its origin. */
export function sentenceBlock(memory, sentence, { outdated = sentence.superseded, remark } = {}) {
  const { text, speaker, source, heading, time, storedAt } = sentence;
  const origin = [
    remark ?? (sentence.superseded && "Superseded"),
    html("time", { title: moment(time ?? storedAt) }, day(time ?? storedAt)),
    speaker,
    source && html("span", { title: source }, shortPaths([source])),
    heading,
  ].filter(Boolean);
  return html(
    "div",
    { class: `sentence${outdated ? " outdated" : ""}` },
    html("p", { class: "text", dir: "auto" }, text),
    html("small", { class: "muted" }, origin.map((part, at) => [at > 0 && " · ", part])),
    html(
      "span",
      { class: "actions" },
      button("Edit", () => edit(memory, sentence), "link"),
      button("Forget", () => forget(memory, "Forget this sentence?", text, { ids: [sentence.id] }), "link"),
    ),
  );
}

function edit(memory, sentence) {
  const fields = {
    text: html("textarea", { "aria-label": "Text", rows: 4, required: true, dir: "auto" }, sentence.text),
    speaker: input("Speaker", { value: sentence.speaker }),
    source: input("Source", { value: sentence.source }),
  };
  const before = new Map(Object.values(fields).map((field) => [field, field.value]));
  openDialog({
    title: "Edit the sentence",
    content: Object.values(fields).map((field) => labelled(field.ariaLabel, field)),
    action: "Save",
    async confirm() {
      if (!fields.text.value.trim()) throw new Error("A sentence needs some text. To remove it, use Forget.");
      const edited = Object.entries(fields).filter(([, field]) => field.value !== before.get(field));
      const changes = Object.fromEntries(edited.map(([name, field]) => [name, field.value.trim() || null]));
      if (edited.length) await memory.write(UPDATE, { id: sentence.id, ...changes });
    },
  });
}

/** Forget the sentences that pass a filter, once the user has agreed. */
export function forget(memory, title, quoted, where) {
  openDialog({
    title,
    content: [html("blockquote", { class: "text", dir: "auto" }, quoted), html("p", {}, "This cannot be undone.")],
    action: "Forget",
    danger: true,
    confirm: () => memory.write(FORGET, { where }),
  });
}
