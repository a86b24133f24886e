// The page: which memory is open, which view shows, and the API key.

import { graphql, useKey } from "./api.js";
import { openAsk } from "./ask.js";
import { openClassify } from "./classify.js";
import { html, onSubmit, outlet } from "./dom.js";
import { EXAMPLE, storeExample } from "./example.js";
import { count } from "./format.js";
import { openRecall, redrawRecall } from "./recall.js";
import { openStore } from "./store.js";
import { openStream } from "./stream.js";

const MEMORIES = "{ memories(first: 500) { items { name } } }";
const COUNTS = "query ($memory: String!) { memory(name: $memory) { sentenceCount recordCount } }";

const byId = (id) => document.getElementById(id);
const notify = outlet(byId("notice"));
const showCounts = outlet(byId("counts"));

/** Open the named memory, or else the one in the address, the default one or the first. */
function open(wanted = new URLSearchParams(location.search).get("memory")) {
  notify(async (overruled) => {
    const names = (await listMemories()).map((each) => each.name);
    if (overruled()) return null;
    const memory = wanted || (names.includes("default") ? "default" : (names[0] ?? "default"));
    const listed = [...new Set([...names, memory])];
    byId("memory").replaceChildren(...listed.map((name) => html("option", { value: name }, name)));
    byId("memory").value = memory;
    if (wanted) history.replaceState(null, "", `?${new URLSearchParams({ memory })}${location.hash}`);
    openPanels(memory);
    return !names.includes(memory) && html("p", {}, "Store a few sentences to begin, or load the example.");
  });
}

async function listMemories() {
  try {
    return (await graphql(MEMORIES)).memories.items;
  } catch (error) {
    if (error.code !== "UNAUTHENTICATED") throw error;
    byId("key-dialog").showModal();
    throw new Error("This server needs a valid API key.");
  }
}

function openPanels(memory) {
  const start = memory === EXAMPLE.memory ? EXAMPLE : {};
  recount(memory);
  openAsk(memory, start.question);
  openRecall(memory, start.cue);
  openClassify(memory, start.record);
  openStream(memory);
  openStore(memory, () => {
    notify(() => null);
    recount(memory);
    redrawRecall();
  });
}

function recount(memory) {
  showCounts(async () => {
    const { memory: found } = await graphql(COUNTS, { memory }).catch(() => ({})); // The panels say what is wrong.
    return found && `${count(found.sentenceCount, "sentence")} · ${count(found.recordCount, "record")}`;
  });
}

function showView() {
  const links = [...document.querySelectorAll("nav a")];
  const shown = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === shown ? "page" : null;
    document.querySelector(`[data-view="${link.hash.slice(1)}"]`).hidden = link !== shown;
  }
}

function askFor(field, use) {
  const dialog = byId(`${field}-dialog`);
  const form = dialog.querySelector("form");
  byId(`open-${field}`).addEventListener("click", () => dialog.showModal());
  onSubmit(form, () => {
    use(form.elements[field].value);
    form.reset();
  });
}

askFor("memory", open);
askFor("key", (key) => {
  useKey(key);
  open();
});
byId("memory").addEventListener("change", (event) => open(event.target.value));
byId("load-example").addEventListener("click", () => notify(() => storeExample().then(() => open(EXAMPLE.memory))));
addEventListener("hashchange", showView);
showView();
open();
