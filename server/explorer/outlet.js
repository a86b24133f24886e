// Boxes that show what the server says, and lists that come a page at a time.

import { isPassing } from "./api.js";
import { button, fill, html, isNarrow, muted, problem } from "./dom.js";
import { whole } from "./format.js";

const RETRY_MS = 3000;

/**
 * Return a box that shows `render(await fetchData())`, or the error. A later fetch overrules an earlier one, and one
 * that failed for a passing reason is tried again.
 * `load` is for the user's actions. `refresh` is silent, and leaves the box alone if the data is the same.
 * `reveal` loads and then, where panels are stacked, scrolls to the result.
 */
export function outlet(fetchData, render) {
  const element = html("div", { class: "result" });
  let latest, shown;

  async function refresh() {
    const turn = (latest = {});
    try {
      const data = await fetchData();
      if (turn !== latest) return;
      const text = JSON.stringify([data]);
      if (text !== shown) fill(element, render(data));
      shown = text;
    } catch (error) {
      if (turn !== latest) return;
      if (isPassing(error) && !error.givenUp) {
        setTimeout(() => turn === latest && element.isConnected && refresh(), RETRY_MS);
      }
      if (shown && error.code === "NO_REPLY") return; // The page's banner reports an outage.
      fill(element, problem(error.message));
      shown = undefined;
    }
    element.removeAttribute("aria-busy");
  }

  function load() {
    shown = undefined;
    element.setAttribute("aria-busy", true);
    return refresh();
  }

  async function reveal() {
    await load();
    if (isNarrow()) element.scrollIntoView({ block: "nearest" });
  }

  return { element, load, refresh, reveal };
}

/** Return the state of a list that is paged by cursors. `turned` is called when its page changes. */
export function pager(size, turned) {
  const cursors = [];
  return {
    reset: () => (cursors.length = 0),

    /** Return `fetchPage(after)`, stepping back from a page that has become empty. */
    async fetch(fetchPage) {
      let page = await fetchPage(cursors.at(-1));
      while (!page.items.length && cursors.pop()) page = await fetchPage(cursors.at(-1));
      return { ...page, trail: [...cursors] };
    },

    controls({ items, total, next, trail }) {
      const before = next ? trail.length * size : total - items.length;
      const turn = (text, enabled, to) =>
        button(text, () => turned(cursors.splice(0, Infinity, ...to)), "quiet", { disabled: !enabled });
      const turns = [turn("Previous", trail.length, trail.slice(0, -1)), turn("Next", next, [...trail, next])];
      const place = muted(`${whole(before + 1)}–${whole(before + items.length)} of ${whole(total)}`);
      return html("div", { class: "row pager" }, place, (next || trail.length) && turns);
    },
  };
}

/** Return a function that calls `action` once typing has paused. */
export function afterTyping(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 200);
  };
}
