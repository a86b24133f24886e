// The view that lists and filters a memory's sentences and sources.

import { button, form, hint, html, input, labelled, muted, panel } from "./dom.js";
import { count, shortPaths, whole } from "./format.js";
import { afterTyping, outlet, pager } from "./outlet.js";
import { forget, SENTENCE, sentenceBlock } from "./sentence.js";

const PAGE = 20;
const MOST_FOUND = 100;
const SOURCES_SHOWN = 100;
const SENTENCES = `query ($memory: String!, $where: SentenceFilter, $newestFirst: Boolean!, $after: String) {
  sentences(memory: $memory, where: $where, newestFirst: $newestFirst, first: ${PAGE}, after: $after) {
    items { ...sentence }
    total
    next
  }
} ${SENTENCE}`;
const SEARCH = `query ($memory: String!, $where: SentenceFilter, $words: String!) {
  askQuestion(memory: $memory, question: $words, where: $where, hops: 1, limit: ${MOST_FOUND}) {
    matches { sentence { ...sentence } because { via } }
  }
} ${SENTENCE}`;
const SOURCES = `query ($memory: String!, $after: String) {
  sources(memory: $memory, first: 5000, after: $after) { items { name sentenceCount } next }
}`;
const OWN_WORDS = ["word", "sub-word", "heading"];

export function browseView(memory) {
  const words = input("Words", { type: "search", placeholder: "Any" });
  const speaker = input("Speaker", { placeholder: "Anyone" });
  const [since, until] = ["From", "To"].map((label) => input(label, { type: "date" }));
  const sourceWords = input("Filter sources", { type: "search", placeholder: "Filter sources" });
  const pages = pager(PAGE, () => list.reveal());
  const list = outlet(findSentences, listed);
  const sources = outlet(findSources, listedSources);
  let source;

  async function findSentences() {
    const midnight = ({ value }, days) => {
      const time = new Date(`${value}T00:00`);
      return value ? new Date(time.setDate(time.getDate() + days)) : undefined;
    };
    const times = { since: midnight(since, 0), until: midnight(until, 1) };
    const where = { source, speaker: speaker.value.trim() || undefined, ...times, includeSuperseded: true };
    if (!words.value.trim()) {
      const newestFirst = !source; // A document is read from its start.
      return pages.fetch(async (after) => (await memory.query(SENTENCES, { where, newestFirst, after })).sentences);
    }
    const { matches } = (await memory.query(SEARCH, { where, words: words.value })).askQuestion;
    const holding = matches.filter((match) => match.because.some((part) => OWN_WORDS.includes(part.via)));
    return { items: holding.map((match) => match.sentence), searched: true, cut: matches.length === MOST_FOUND };
  }

  function listed(page) {
    const chosen = source && muted("Source: ", html("b", {}, source), " ", button("Show all", () => choose(), "link"));
    if (!page.items.length) return [chosen, hint("No sentences to show.")];
    const found = `${page.cut ? "The first " : ""}${count(page.items.length, "sentence")}, best match first`;
    const items = page.items.map((sentence) => html("li", {}, sentenceBlock(memory, sentence)));
    return [chosen, page.searched ? muted(found) : pages.controls(page), html("ol", { class: "list" }, items)];
  }

  /** Return one more source than is shown, if there are that many. */
  async function findSources() {
    const [wanted, found] = [sourceWords.value.trim().toLowerCase(), []];
    let page = {};
    do {
      page = (await memory.query(SOURCES, { after: page.next })).sources;
      found.push(...page.items.filter(({ name }) => name.toLowerCase().includes(wanted)));
    } while (page.next && found.length <= SOURCES_SHOWN);
    return { found: found.slice(0, SOURCES_SHOWN + 1), source };
  }

  function listedSources({ found }) {
    if (!found.length) return muted("No sources to show. A file is one, and so is a conversation that an app stores.");
    const labels = shortPaths(found.map((each) => each.name));
    const items = found.slice(0, SOURCES_SHOWN).map(({ name, sentenceCount }, at) => {
      const title = `Forget the ${count(sentenceCount, "sentence")} of this source?`;
      return html(
        "li",
        { "aria-current": name === source && "true" },
        button(labels[at], () => choose(name), "choice", { title: name }),
        html("small", { class: "muted" }, whole(sentenceCount)),
        button("Forget", () => forget(memory, title, name, { source: name }), "link"),
      );
    });
    return [html("ul", { class: "choices" }, items), found.length > SOURCES_SHOWN && muted("Filter to see more.")];
  }

  function choose(name) {
    source = name;
    pages.reset();
    sources.refresh();
    list.reveal();
  }

  function filter() {
    pages.reset();
    list.load();
  }

  const fields = [words, speaker, since, until].map((field) => labelled(field.ariaLabel, field));
  const filters = form("filters", filter, fields);
  filters.addEventListener("input", afterTyping(filter));
  sourceWords.addEventListener("input", afterTyping(sources.load));
  const slot = html("div", { class: "slot" });
  const element = html(
    "div",
    { class: "view browsing" },
    panel("sentences", "Sentences", "all that is stored", filters, list.element),
    slot,
    panel("sources", "Sources", "files and conversations", sourceWords, sources.element),
  );
  return { element, slot, refresh: () => Promise.all([list.refresh(), sources.refresh()]) };
}
