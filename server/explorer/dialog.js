// Dialogs. Each has a Cancel button, and a tap outside it cancels too.

import { button, fill, form, html, problem } from "./dom.js";

/** Show a dialog that closes once `confirm` has succeeded. If that fails, the dialog stays and shows why. */
export function openDialog({ title, content, action, danger = false, confirm }) {
  const message = html("div", { class: "result" });
  const accept = html("button", { class: danger && "danger" }, action);
  const cancel = button("Cancel", () => dialog.close(), "quiet", { autofocus: danger });

  async function submit() {
    accept.disabled = true;
    fill(message);
    try {
      await confirm();
      dialog.close();
    } catch (error) {
      fill(message, problem(error.message));
    }
    accept.disabled = false;
  }

  let pressedOutside = false; // A selection of text that ends outside the dialog must not close it.
  const listeners = {
    close: () => dialog.remove(),
    pointerdown: (event) => (pressedOutside = event.target === dialog),
    click: (event) => pressedOutside && event.target === dialog && dialog.close(),
  };
  const actions = html("div", { class: "row end" }, cancel, accept);
  const dialog = html("dialog", listeners, form("", submit, html("h2", {}, title), content, message, actions));
  document.body.append(dialog);
  dialog.showModal();
}

export const closeDialogs = () => document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
