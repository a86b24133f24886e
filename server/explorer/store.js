// The panel that stores text.

import { graphql } from "./api.js";
import { html, onSubmit, outlet } from "./dom.js";
import { count } from "./format.js";

const STORE = "mutation ($memory: String!, $text: String!) { storeText(memory: $memory, text: $text) { id } }";

const form = document.querySelector("#store form");
const show = outlet(document.querySelector("#store .result"));
let memory, onStored;

export function openStore(name, stored) {
  [memory, onStored] = [name, stored];
  show(() => null);
}

async function store(overruled) {
  const button = form.querySelector("button");
  button.disabled = true; // A second click would store the text twice.
  try {
    const { storeText } = await graphql(STORE, { memory, text: form.elements.text.value });
    form.reset();
    if (!overruled()) onStored();
    return html("p", { class: "muted" }, `Stored ${count(storeText.length, "sentence")}.`);
  } finally {
    button.disabled = false;
  }
}

onSubmit(form, () => show(store));
