// The page. Its address says which memory and view are open, and everything on screen follows from the address.

import { showAccess, signIn } from "./access.js";
import { currentKey, graphql, onSlow, stopWaiting, useKey } from "./api.js";
import { closeDialogs } from "./dialog.js";
import { button, fill, hint, option } from "./dom.js";
import { count, visible } from "./format.js";
import { loadExample, newMemory } from "./memories.js";
import { newDraft } from "./store.js";
import { openWorkspace } from "./workspace.js";

const MEMORIES = "{ memories(first: 500) { items { name } } }";
const COUNTS = "query ($memory: String!) { memory(name: $memory) { sentenceCount recordCount pending } }";
const POLL_MS = 2000;

const byId = (id) => document.getElementById(id);
const main = document.querySelector("main");
const links = [...document.querySelectorAll("nav a")];
let workspace = null;
let names = [];
let locked = false;
let draft, latestPoll, lastState, listed;

/** Open a memory. With none, the next poll picks one. */
function go(name, { hash = `#${viewInAddress()[0]}`, replace = false } = {}) {
  const search = name ? `?${new URLSearchParams({ memory: name })}` : "";
  history[replace ? "replaceState" : "pushState"](null, "", location.pathname + search + hash);
  workspace = null;
  followAddress();
}

function viewInAddress() {
  const [view, ...rest] = location.hash.slice(1).split("?");
  const known = links.some((link) => link.hash === `#${view}`);
  return [known ? view : "ask", new URLSearchParams(rest.join("?"))];
}

/** This waits for no reply, so the picker, the panels and the address agree even while the server is down. */
function followAddress() {
  const name = locked ? null : new URLSearchParams(location.search).get("memory");
  const [view, parameters] = viewInAddress();
  for (const link of links) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  if (!workspace || workspace.name !== name) {
    workspace = name ? openWorkspace(name, { changed: () => poll(true), go, draft }) : null;
    lastState = undefined;
    byId("welcome").hidden = true;
    fill(byId("counts"));
    if (!locked) poll();
  }
  const unlock = button("Enter a key", () => signIn(changeKey), "");
  fill(main, workspace?.show(view, parameters), locked && hint("This server needs an API key. ", unlock));
  document.title = name ? `${name} · pulsemem` : "pulsemem explorer";
  byId("memories").hidden = locked;
  showPicker();
}

function showPicker() {
  const all = [...new Set([...names, ...(workspace ? [workspace.name] : [])])];
  const content = JSON.stringify([all, workspace?.name]);
  if (content === listed) return; // Filling the picker again would close it while the user chooses.
  listed = content;
  fill(byId("memory"), all.map((name) => option(name, visible(name)))).value = workspace?.name ?? "";
}

/** Fetch the header's facts. Refresh the view if the memory was written to, or if the server is back. */
async function poll(written = false) {
  const [turn, polled] = [(latestPoll = {}), workspace];
  if (written) polled?.refresh();
  try {
    const [list, found] = await Promise.allSettled([graphql(MEMORIES), polled?.query(COUNTS)]);
    if (turn !== latestPoll) return;
    if (list.reason) throw list.reason;
    names = list.value.memories.items.map((each) => each.name);
    if (!polled) {
      const name = names.includes("default") ? "default" : (names[0] ?? "default");
      return go(name, { hash: location.hash, replace: true });
    }
    showPicker();
    if (found.reason) throw found.reason;
    const { memory } = found.value;
    const trimmed = polled.name.trim();
    if (!memory && trimmed !== polled.name) return go(trimmed, { hash: location.hash, replace: true });
    const counts = memory ? `${count(memory.sentenceCount, "sentence")} · ${count(memory.recordCount, "record")}` : "";
    const state = `${counts} ${memory?.pending > 0}`;
    const stale = !byId("trouble").hidden || (lastState ?? state) !== state;
    lastState = state;
    byId("counts").textContent = counts;
    byId("welcome").hidden = Boolean(memory);
    byId("trouble").hidden = true;
    if (!written && (stale || polled.isLive())) await polled.refresh();
  } catch (error) {
    if (error.code === "UNAUTHENTICATED") return lock();
    byId("trouble").textContent = error.code === "NO_REPLY" ? `${error.message} Trying again…` : error.message;
    byId("trouble").hidden = false;
  }
}

function lock() {
  const refused = Boolean(currentKey());
  changeKey("", true);
  signIn(changeKey, refused);
}

/** Drop all that the last key showed, and start again with another or with none. */
function changeKey(key, lockNow = false) {
  const signedOut = currentKey() && !key && !lockNow;
  useKey(key);
  closeDialogs();
  draft = newDraft();
  [locked, names, workspace, latestPoll] = [lockNow, [], null, null];
  byId("trouble").hidden = true;
  showAccess(byId("access"), changeKey);
  if (signedOut) go(null, { replace: true });
  else followAddress();
}

async function keepPolling() {
  if (!locked && !document.hidden) await poll();
  setTimeout(keepPolling, POLL_MS);
}

onSlow((slow) => (byId("waiting").hidden = !slow));
byId("waiting").querySelector("button").addEventListener("click", stopWaiting);
byId("memory").addEventListener("change", (event) => go(event.target.value));
byId("new-memory").addEventListener("click", () => newMemory(go));
byId("load-example").addEventListener("click", () => loadExample(names, go));
addEventListener("popstate", () => {
  closeDialogs();
  followAddress();
});
addEventListener("dragover", (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
});
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  workspace?.storeFiles([...event.dataTransfer.files]);
});
changeKey(currentKey());
setTimeout(keepPolling, POLL_MS);
