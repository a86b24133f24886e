// Making, configuring and deleting a memory.

import { graphql } from "./api.js";
import { openDialog } from "./dialog.js";
import { button, hint, html, input, muted, panel, row } from "./dom.js";
import { EXAMPLE, storeExample } from "./example.js";
import { count, visible } from "./format.js";
import { outlet } from "./outlet.js";

const STATE = `query ($memory: String!) {
  memory(name: $memory) { sentenceCount recordCount pending settings { meaning } }
}`;
const CONFIGURE = `mutation ($memory: String!, $settings: MemorySettings!) {
  configureMemory(name: $memory, settings: $settings) { name }
}`;
const DELETE = "mutation ($memory: String!) { deleteMemory(name: $memory) }";

export function newMemory(go) {
  const field = input("Memory's name", { maxlength: 256, required: true, placeholder: "A name" });
  openDialog({
    title: "New memory",
    content: [muted("Memories are kept apart from each other. A name that is in use opens that memory."), field],
    action: "Make",
    async confirm() {
      const memory = field.value.trim();
      if (!memory) throw new Error("A name needs more than spaces.");
      if (!(await graphql(STATE, { memory })).memory) await graphql(CONFIGURE, { memory, settings: {} });
      go(memory);
    },
  });
}

export function loadExample(names, go) {
  const exists = names.includes(EXAMPLE.memory);
  const effect = exists ? "This replaces all that is in" : "This stores a few sentences, records and readings in";
  openDialog({
    title: "Load the example",
    content: html("p", {}, `${effect} the memory `, html("b", {}, EXAMPLE.memory), "."),
    action: exists ? "Replace" : "Load",
    danger: exists,
    async confirm() {
      if (exists) await graphql(DELETE, { memory: EXAMPLE.memory });
      await storeExample();
      go(EXAMPLE.memory, { hash: "#ask" });
    },
  });
}

export function settingsView(memory) {
  const state = outlet(
    async () => (await memory.query(STATE)).memory,
    (found) => (found ? [meaningPanel(memory, found), deletePanel(memory, found)] : hint("Nothing is stored yet.")),
  );
  return { element: html("div", { class: "narrow" }, state.element), refresh: state.refresh, live: true };
}

function meaningPanel(memory, { pending, settings: { meaning } }) {
  const effect = meaning
    ? "Questions will find sentences by their words only."
    : "The first time, the server downloads a small English sentence encoder (24 MB by default).";
  const toggle = () =>
    openDialog({
      title: `Switch meaning ${meaning ? "off" : "on"}`,
      content: html("p", {}, effect),
      action: meaning ? "Switch off" : "Switch on",
      confirm: () => memory.write(CONFIGURE, { settings: { meaning: !meaning } }),
    });
  const status = meaning ? `Meaning is on.${pending ? ` ${count(pending, "item")} to go.` : ""}` : "Meaning is off.";
  return panel(
    "meaning",
    "Meaning",
    "find sentences that are worded differently",
    muted("With meaning, “What car do I drive?” finds “I own a Toyota.”, although they share no telling word."),
    row(html("p", {}, status), button(`Switch meaning ${meaning ? "off" : "on"}`, toggle, meaning ? "quiet" : "")),
  );
}

function deletePanel(memory, { sentenceCount, recordCount }) {
  const name = visible(memory.name);
  const held = `${count(sentenceCount, "sentence")}, ${count(recordCount, "record")} and any streams and goals`;
  const ask = () =>
    openDialog({
      title: `Delete the memory ${name}?`,
      content: html("p", {}, `Its ${held} go with it. This cannot be undone.`),
      action: "Delete",
      danger: true,
      async confirm() {
        await memory.query(DELETE);
        memory.go(null, { hash: "#ask", replace: true });
      },
    });
  const holding = html("p", {}, html("b", {}, name), ` holds ${held}.`);
  return panel("delete", "Delete", "for good", row(holding, button("Delete this memory", ask, "danger")));
}
