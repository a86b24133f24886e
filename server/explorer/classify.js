// The view that fills in one attribute of a record, and shows the stored records behind that.

import { fill, form, hint, html, input, meter, option, panel, table } from "./dom.js";
import { evaluatePanel } from "./evaluate.js";
import { brief, percent, rounded, valueIn } from "./format.js";
import { outlet } from "./outlet.js";

const ATTRIBUTES = `query ($memory: String!) {
  memory(name: $memory) { attributes { name kind } }
  records(memory: $memory, first: 20) { items { values } }
}`;
const VALUES = `query ($memory: String!, $attribute: String!) {
  attributeValues(memory: $memory, attribute: $attribute) { value }
}`;
const CLASSIFY = `query ($memory: String!, $record: JSON!, $attribute: String!) {
  classify(memory: $memory, records: [$record], attributes: [$attribute]) {
    predictions { value confidence alternatives { value score } }
    unfamiliar
    unseen { attribute value }
    evidence(limit: 6) { similarity record { values } }
  }
}`;
const ALTERNATIVES = 3;

export function recordsView(memory) {
  const typed = new Map(Object.entries(memory.example.record ?? {}));
  const target = html("select", { "aria-label": "Fill in", change: disableTarget });
  const evaluation = evaluatePanel(memory, () => target.value);
  let fields = [];
  let asked = null;

  const result = outlet(
    async () => asked && { ...asked(), ...(await memory.query(CLASSIFY, asked())).classify[0] },
    (found) => (found ? classified(found, fields) : hint("The filled-in value will appear here, with its evidence.")),
  );

  const editor = outlet(() => findAttributes(memory), (attributes) => {
    evaluation.element.hidden = !attributes.length;
    if (!attributes.length) return hint("This memory holds no records. Drop in a CSV or Excel file.");
    const isFirst = !fields.length;
    fields = attributes.map((attribute, at) => fieldOf(memory, attribute, `values-${at}`, typed));
    const blank = fields.find((field) => field.kind === "CATEGORY" && !typed.has(field.name));
    const chosen = fields.find((field) => field.name === target.value) ?? blank;
    fill(target, fields.map((field) => option(field.name))).value = (chosen ?? fields[0]).name;
    disableTarget();
    if (isFirst && typed.size) classify(result.load);
    const inputs = fields.map((field) => html("label", {}, html("span", {}, field.name), field.input, field.known));
    const actions = [html("label", { class: "muted" }, "Fill in ", target), html("button", {}, "Classify")];
    const parts = [html("div", { class: "fields" }, inputs), html("div", { class: "row" }, actions)];
    return form("", () => classify(result.reveal), parts);
  });

  function disableTarget() {
    for (const field of fields) field.input.disabled = field.name === target.value;
  }

  /** The fields are read now and parsed in the outlet, which shows a value that cannot be parsed as its error. */
  function classify(show) {
    const attribute = target.value;
    const given = fields.filter((field) => field.name !== attribute && field.input.value.trim());
    const texts = given.map((field) => field.input.value.trim());
    const values = () => given.map((field, at) => [field.name, parse(field, texts[at])]);
    asked = () => ({ attribute, record: Object.fromEntries(values()) });
    show();
  }

  const classification = panel("classify", "Classification", "beside its evidence", result.element);
  const element = html(
    "div",
    { class: "view" },
    panel("record", "Record", "leave out what you do not know", editor.element),
    html("div", { class: "stack" }, classification, evaluation.element),
  );
  return { element, refresh: () => Promise.all([editor.refresh(), result.refresh()]) };
}

async function findAttributes(memory) {
  const found = await memory.query(ATTRIBUTES);
  const used = (found.memory?.attributes ?? []).filter((attribute) => attribute.kind !== "IGNORED");
  const sampleOf = (name) => found.records.items.find(({ values }) => valueIn(values, name) !== null)?.values[name];
  return used.map((attribute) => ({ ...attribute, sample: sampleOf(attribute.name) }));
}

/** A category's field offers its known values, which are fetched each time that the user comes to it. */
function fieldOf(memory, { name, kind, sample }, id, typed) {
  const textual = sample === undefined ? ["CATEGORY", "TEXT", "DATE"].includes(kind) : typeof sample === "string";
  const known = kind === "CATEGORY" && html("datalist", { id });
  const offer = async () => {
    const { attributeValues = [] } = await memory.query(VALUES, { attribute: name }).catch(() => ({}));
    fill(known, attributeValues.map(({ value }) => html("option", { value: String(value) })));
  };
  const field = input(name, {
    placeholder: sample !== undefined && `such as ${brief(sample)}`,
    value: typed.get(name),
    list: known && id,
    focus: known && offer,
    input: () => typed.set(name, field.value),
  });
  return { name, kind, textual, known, input: field };
}

function parse({ name, textual }, text) {
  if (textual) return text;
  if (Number.isFinite(Number(text))) return Number(text);
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`${name} takes a number, true, false or a list of numbers.`);
  }
}

function classified({ attribute, record, predictions, unfamiliar, unseen, evidence }, fields) {
  const [{ value, confidence, alternatives }] = predictions;
  const shown = (each) => (typeof each === "number" ? rounded(each) : brief(each));
  const scored = [{ value, score: confidence }, ...alternatives.slice(0, ALTERNATIVES)].map((each) =>
    html("li", {}, html("span", {}, shown(each.value)), meter(each.score), html("span", {}, percent(each.score))),
  );
  const others = fields.map((field) => field.name).filter((name) => name !== attribute);
  const cells = (values) => others.map((name) => brief(valueIn(values, name)));
  const rows = evidence.map(({ similarity, record: { values } }) => [
    html("span", { class: "row" }, meter(similarity), percent(similarity)),
    html("b", { class: valueIn(values, attribute) === value && "recalled" }, brief(valueIn(values, attribute))),
    ...cells(values),
  ]);
  const doubts = [
    unfamiliar && "This record is unlike the stored ones, so do not trust the value.",
    unseen.length && `Never seen: ${unseen.map((each) => `${each.attribute} ${brief(each.value)}`).join(", ")}.`,
  ].filter(Boolean);
  return [
    doubts.length && html("div", { class: "unknown" }, doubts.map((doubt) => html("p", {}, doubt))),
    html("ol", { class: unfamiliar ? "scores" : "scores trusted" }, scored),
    table(["Similarity", attribute, ...others], [["Your record", "?", ...cells(record)], ...rows]),
  ];
}
