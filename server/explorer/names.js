// The view of the people, places and things that sentences name: each one's timeline, neighbours and connections.

import { form, hint, html, input, muted, panel, row } from "./dom.js";
import { count, whole } from "./format.js";
import { afterTyping, outlet } from "./outlet.js";
import { nameLink, SENTENCE, sentenceBlock } from "./sentence.js";

const NAMES = `query ($memory: String!, $prefix: String!) {
  names(memory: $memory, prefix: $prefix, limit: 100) { name sentenceCount }
}`;
const NAME = `query ($memory: String!, $name: String!) {
  name(memory: $memory, name: $name, limit: 50) {
    name
    sentenceCount
    facts { sentence { ...sentence } about current }
    linked { name sentenceCount }
    similar { name sentenceCount }
  }
} ${SENTENCE}`;
const CONNECTION = `query ($memory: String!, $from: String!, $to: String!) {
  connection(memory: $memory, from: $from, to: $to, limit: 1) { names sentences { ...sentence } }
} ${SENTENCE}`;
const MOST_CHIPS = 20;

export function namesView(memory) {
  const prefix = input("Find a name", { type: "search", placeholder: "Find a name" });
  const findNames = async (start) => (await memory.query(NAMES, { prefix: start })).names;
  let chosen, other;

  const list = outlet(async () => ({ names: await findNames(prefix.value.trim()), chosen }), ({ names }) => {
    if (!names.length) return muted("No names to show. They are found in stored sentences.");
    const item = ({ name, sentenceCount }) =>
      html(
        "li",
        { "aria-current": name === chosen && "true" },
        Object.assign(nameLink(name), { className: "choice" }),
        html("small", { class: "muted" }, whole(sentenceCount)),
      );
    return html("ul", { class: "choices" }, names.map(item));
  });

  async function findName() {
    const name = chosen ?? (await findNames(""))[0]?.name;
    const info = name ? (await memory.query(NAME, { name })).name : null;
    const chains = info && other && (await memory.query(CONNECTION, { from: info.name, to: other })).connection;
    return { info, chains, other };
  }

  const detail = outlet(findName, ({ info, chains }) => {
    if (!info) return hint(chosen ? `No sentence names ${chosen}.` : "What is known of a name will appear here.");
    const field = input("Another name", { placeholder: "Another name", value: other, required: true });
    const connect = () => {
      other = field.value.trim();
      detail.load();
    };
    return [
      html("h2", { class: "name" }, info.name, " ", html("small", {}, `in ${count(info.sentenceCount, "sentence")}`)),
      chips("Neighbours: named in the same sentences", info.linked),
      chips("Similar names", info.similar),
      html("h3", {}, "How is it connected to…"),
      form("row", connect, field, html("button", {}, "Connect")),
      chains && (chains.length ? connection(memory, chains[0]) : muted(`No chain of sentences leads to ${other}.`)),
      timeline(memory, info),
    ];
  });

  prefix.addEventListener("input", afterTyping(list.load));
  const names = panel("names", "Names", "people, places and things", prefix, list.element);
  return {
    element: html("div", { class: "view" }, names, html("section", { id: "name" }, detail.element)),
    refresh: () => Promise.all([list.refresh(), detail.refresh()]),
    open(parameters) {
      if (chosen === (parameters.get("name") ?? undefined)) return;
      [chosen, other] = [parameters.get("name") ?? undefined, undefined];
      detail.reveal();
    },
  };
}

function chips(title, names) {
  const chip = ({ name, sentenceCount }) => nameLink(name, " ", html("small", {}, whole(sentenceCount)));
  return names.length && [html("h3", {}, title), row(names.slice(0, MOST_CHIPS).map(chip))];
}

function timeline(memory, { facts, sentenceCount }) {
  const entry = ({ sentence, about, current }) => {
    const remark = current ? (about ? undefined : "Mentioned") : "Replaced";
    return html("li", {}, sentenceBlock(memory, sentence, { outdated: !current, remark }));
  };
  const title = facts.length < sentenceCount ? `Timeline: the latest ${facts.length}` : "Timeline";
  return [html("h3", {}, title), html("ol", { class: "timeline chain" }, facts.map(entry))];
}

function connection(memory, { names, sentences }) {
  const link = (sentence, at) =>
    html("li", {}, sentenceBlock(memory, sentence), muted("leads to ", nameLink(names[at + 1])));
  return html("ol", { class: "connection chain" }, sentences.map(link));
}
