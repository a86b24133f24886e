// Signing in with an API key, and signing out.

import { currentKey, graphql } from "./api.js";
import { openDialog } from "./dialog.js";
import { button, fill, html, input, muted } from "./dom.js";

const REFUSED = "The server does not accept this key.";

export function showAccess(box, changeKey) {
  if (!currentKey()) return fill(box, button("API key", () => signIn(changeKey)));
  fill(box, html("span", { class: "key in-use" }, "Key in use"), button("Sign out", () => changeKey("")));
}

/** Ask for a key, and pass it on once the server has accepted it. */
export function signIn(changeKey, afterRefusal = false) {
  const field = input("Key", { type: "password", required: true });
  openDialog({
    title: "API key",
    content: [
      afterRefusal && html("p", {}, "The key that was in use is no longer accepted."),
      muted("Make one with ", html("code", {}, "pulsemem keys create"), ". It is kept in this tab until you close it."),
      field,
    ],
    action: "Sign in",
    async confirm() {
      const key = field.value.trim();
      if (!/^[!-~]+$/.test(key)) throw new Error(REFUSED);
      await graphql("{ memories(first: 1) { next } }", {}, key).catch((error) => {
        throw error.code === "UNAUTHENTICATED" ? new Error(REFUSED) : error;
      });
      changeKey(key);
    },
  });
}
