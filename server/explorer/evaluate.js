// The panel that says how well an attribute is predicted for records that were held out.

import { button, html, meter, muted, panel, row, table } from "./dom.js";
import { brief, count, percent, rounded, whole } from "./format.js";
import { outlet } from "./outlet.js";

const EVALUATE = `query ($memory: String!, $attribute: String!) {
  evaluate(memory: $memory, attribute: $attribute) {
    attribute tested accuracy error baseline
    classes { value count recall precision }
    calibration { confidence right count }
    importance { attribute loss }
  }
}`;
const MOST_ROWS = 12;

/** An evaluation can take seconds, so it runs only when asked for. */
export function evaluatePanel(memory, chosenAttribute) {
  const result = outlet(async () => (await memory.query(EVALUATE, { attribute: chosenAttribute() })).evaluate, report);
  const intro = muted("Hides the attribute in some stored records, fills it in from the rest, and compares.");
  const parts = [row(intro, button("Evaluate", result.reveal)), result.element];
  return { element: panel("evaluate", "Evaluation", "how far to trust it", parts) };
}

function report({ attribute, tested, accuracy, error, baseline, classes, calibration, importance }) {
  const isCategory = accuracy !== null;
  const verdict = isCategory
    ? [`${percent(accuracy)} right`, `Always giving the commonest value gets ${percent(baseline)}.`]
    : [`Off by ${rounded(error)} on average`, `Always giving the median is off by ${rounded(baseline)}.`];
  const greatest = Math.max(...importance.map((each) => each.loss), Number.MIN_VALUE);
  const lossRow = ({ attribute: name, loss }) => [
    name,
    html("span", { class: "row" }, meter(Math.max(loss, 0) / greatest), isCategory ? percent(loss) : rounded(loss)),
  ];
  const classRow = (each) => [
    brief(each.value),
    whole(each.count),
    percent(each.recall),
    each.precision === null ? "–" : percent(each.precision),
  ];
  const bandRow = (band) => [percent(band.confidence), percent(band.right), whole(band.count)];
  return [
    html("p", { class: "verdict" }, verdict[0]),
    muted("For ", html("b", {}, attribute), `, on ${count(tested, "record")} held out. ${verdict[1]}`),
    html(
      "div",
      { class: "tables" },
      classes.length && table(["Value", "Records", "Found", "Precision"], classes.slice(0, MOST_ROWS).map(classRow)),
      importance.length && table(["Relies on", "Lost without it"], importance.slice(0, MOST_ROWS).map(lossRow)),
      table(["When this sure", "Right", "Records"], calibration.map(bandRow)),
    ),
  ];
}
