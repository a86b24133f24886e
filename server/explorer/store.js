// The panel that stores text and files.

import { button, fill, form, html, muted, panel, problem } from "./dom.js";
import { fileList } from "./files.js";
import { count } from "./format.js";

const STORE = `mutation ($memory: String!, $text: String!, $id: ID!) {
  storeText(memory: $memory, text: $text, id: $id) { id }
}`;
const FIND = "query ($memory: String!, $id: ID!) { sentence(memory: $memory, id: $id) { id } }";
const UNSURE = "No reply came, so this may not be stored. Press Store again: it will not be stored twice.";

const randomId = () => crypto.getRandomValues(new BigUint64Array(2)).reduce((id, part) => id + part.toString(36), "");

/** The text being typed, and the last one sent without a reply. It is kept when another memory is picked. */
export function newDraft() {
  const attributes = { "aria-label": "Text to store", placeholder: "A sentence or a few", rows: 2, dir: "auto" };
  return { field: html("textarea", { ...attributes, required: true }), unconfirmed: null };
}

export function storePanel(memory, draft) {
  const { field } = draft;
  const submit = html("button", {}, "Store");
  const status = html("div", { class: "result", "aria-live": "polite" });
  const files = fileList(memory);

  /** Send text under an id that stays the same until the server confirms it, and then take it out of the field. */
  async function send(text) {
    if (draft.unconfirmed?.text !== text) draft.unconfirmed = { text, id: randomId() };
    const { storeText } = await memory.write(STORE, draft.unconfirmed);
    draft.unconfirmed = null;
    if (field.value.startsWith(text)) field.value = field.value.slice(text.length).trimStart();
    return storeText.length;
  }

  /** The user may have added to a text whose reply was lost. If that text did arrive, only the addition is new. */
  async function store(text) {
    const { text: earlier, id } = draft.unconfirmed ?? {};
    const added = earlier && text.startsWith(earlier) && text.slice(earlier.length).trimStart();
    if (!added || !(await memory.query(FIND, { id: `${id}-1` })).sentence) return send(text);
    return (await send(earlier)) + (await send(added));
  }

  async function submitted() {
    submit.disabled = true;
    fill(status, muted("Storing…"));
    try {
      fill(status, muted(`Stored ${count(await store(field.value), "sentence")}.`));
    } catch (error) {
      fill(status, problem(error.code === "NO_REPLY" ? UNSURE : error.message));
    }
    submit.disabled = false;
  }

  const picker = html("input", { type: "file", multiple: true, hidden: true, "aria-label": "Files to store" });
  picker.addEventListener("change", () => {
    files.add([...picker.files]);
    picker.value = "";
  });
  const choose = button("Choose files", () => picker.click(), "link");
  const dropping = muted(choose, " or drop them here: text, Markdown, PDF, Word, CSV and more.");
  const parts = [form("row", submitted, field, submit), status, dropping, picker, files.element];
  return { element: panel("store", "Store", "learned in one pass", parts), storeFiles: files.add };
}
