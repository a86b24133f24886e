// The views of one memory. They are made anew for each memory and key, so none can show or write to an earlier one.

import { graphql } from "./api.js";
import { askPanel } from "./ask.js";
import { browseView } from "./browse.js";
import { recordsView } from "./classify.js";
import { html } from "./dom.js";
import { EXAMPLE } from "./example.js";
import { settingsView } from "./memories.js";
import { namesView } from "./names.js";
import { recallPanel } from "./recall.js";
import { storePanel } from "./store.js";
import { streamsView } from "./stream.js";

/**
 * Each takes the memory and returns its `element` and `refresh`. It may also have `open`, which takes the address's
 * parameters, `live` if every poll should refresh it, and a `slot` for the Store panel.
 */
const VIEWS = {
  ask: askView,
  sentences: browseView,
  names: namesView,
  records: recordsView,
  streams: streamsView,
  settings: settingsView,
};

/** `changed` is to be called after each write, and `go` opens another memory. */
export function openWorkspace(name, { changed, go, draft }) {
  const query = (text, variables) => graphql(text, { memory: name, ...variables });
  const write = (text, variables) => query(text, variables).finally(changed);
  const memory = { name, query, write, changed, go, example: name === EXAMPLE.memory ? EXAMPLE : {} };
  const store = storePanel(memory, draft);
  const views = {};
  let shown;
  return {
    name,
    query,
    refresh: () => shown.refresh(),
    isLive: () => shown.live,
    show(view, parameters) {
      shown = views[view] ??= VIEWS[view](memory);
      shown.slot?.append(store.element);
      shown.open?.(parameters);
      shown.refresh();
      return shown.element;
    },
    storeFiles(files) {
      if (!shown.slot) location.hash = "#sentences";
      store.storeFiles(files);
    },
  };
}

function askView(memory) {
  const [ask, recall] = [askPanel(memory), recallPanel(memory)];
  const slot = html("div", { class: "slot" });
  return {
    element: html("div", { class: "view asking" }, ask.element, slot, recall.element),
    slot,
    refresh: () => Promise.all([ask.refresh(), recall.refresh()]),
  };
}
