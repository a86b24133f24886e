// The panels that take a record, fill in one of its attributes, and show the stored records behind that.

import { graphql } from "./api.js";
import { hint, html, meter, onSubmit, outlet, table } from "./dom.js";
import { brief, percent } from "./format.js";

const ATTRIBUTES = `query ($memory: String!) {
  memory(name: $memory) { attributes { name kind } }
  records(memory: $memory, first: 20) { items { values } }
}`;
const CLASSIFY = `query ($memory: String!, $record: JSON!, $attribute: String!) {
  classify(memory: $memory, records: [$record], attributes: [$attribute]) {
    predictions { value confidence alternatives { value score } }
    evidence(limit: 6) { similarity record { values } }
  }
}`;
const ALTERNATIVES = 3;

const form = document.querySelector("#record form");
const showForm = outlet(form);
const show = outlet(document.querySelector("#classify .result"));
let memory, fields, target;

/** The first attribute that a given record lacks is the one to fill in. */
export function openClassify(name, record) {
  memory = name;
  show(() => hint("The filled-in value will appear here, with the stored records most like yours."));
  showForm(async (overruled) => {
    const found = await graphql(ATTRIBUTES, { memory });
    if (overruled()) return null;
    const attributes = (found.memory?.attributes ?? []).filter((attribute) => attribute.kind !== "IGNORED");
    if (!attributes.length) return hint("This memory holds no records. Store some with storeRecords.");
    fields = attributes.map((attribute) => fieldOf(attribute, found.records.items, record));
    target = html("select", {}, fields.map((field) => html("option", { value: field.name }, field.name)));
    const wanted = (field) => (record ? !field.input.value : field.kind === "CATEGORY");
    target.selectedIndex = Math.max(fields.findIndex(wanted), 0);
    target.addEventListener("change", closeTarget);
    closeTarget();
    if (record) show(classify);
    const inputs = fields.map((field) => html("label", {}, html("span", {}, field.name), field.input));
    const actions = [html("label", { class: "muted" }, "Fill in ", target), html("button", {}, "Classify")];
    return [html("div", { class: "fields" }, inputs), html("div", { class: "row" }, actions)];
  });
}

function fieldOf({ name, kind }, stored, record) {
  const sample = stored.map((each) => valueIn(each.values, name)).find((value) => value !== null);
  const textual = sample === undefined ? ["CATEGORY", "TEXT"].includes(kind) : typeof sample === "string";
  const placeholder = sample === undefined ? "" : `such as ${brief(sample)}`;
  return { name, kind, textual, input: html("input", { placeholder, value: valueIn(record ?? {}, name) ?? "" }) };
}

const valueIn = (values, name) => (Object.hasOwn(values, name) ? values[name] : null);

function closeTarget() {
  for (const field of fields) field.input.disabled = field.name === target.value;
}

function read({ name, textual, input }) {
  if (textual) return input.value;
  if (Number.isFinite(Number(input.value))) return Number(input.value);
  try {
    return JSON.parse(input.value);
  } catch {
    throw new Error(`${name} takes a number, true, false or a list of numbers.`);
  }
}

async function classify() {
  const attribute = target.value;
  const others = fields.filter((field) => field.name !== attribute);
  const given = others.filter((field) => field.input.value.trim());
  const record = Object.fromEntries(given.map((field) => [field.name, read(field)]));
  const [{ predictions, evidence }] = (await graphql(CLASSIFY, { memory, record, attribute })).classify;
  const [{ value, confidence, alternatives }] = predictions;

  const scored = [{ value, score: confidence }, ...alternatives.slice(0, ALTERNATIVES)].map((each) =>
    html("li", {}, html("span", {}, brief(each.value)), meter(each.score), html("span", {}, percent(each.score))),
  );
  const cells = (values) => others.map((field) => brief(valueIn(values, field.name)));
  const rows = evidence.map(({ similarity, record: { values } }) => [
    html("span", { class: "row" }, meter(similarity), percent(similarity)),
    html("b", { class: valueIn(values, attribute) === value ? "recalled" : "" }, brief(valueIn(values, attribute))),
    ...cells(values),
  ]);
  const headings = ["Similarity", attribute, ...others.map((field) => field.name)];
  return [html("ol", { class: "scores" }, scored), table(headings, [["Your record", "?", ...cells(record)], ...rows])];
}

onSubmit(form, () => show(classify));
