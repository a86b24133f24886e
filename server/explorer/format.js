// Writing numbers and values for people.

export const percent = (share) => `${Math.round(share * 100)}%`;

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const rounded = (number) => String(Number.isInteger(number) ? number : Number(number.toPrecision(4)));

export function shortened(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

/** Any JSON value, briefly. */
export function brief(value) {
  if (value === null || value === undefined) return "–";
  if (typeof value === "number") return rounded(value);
  return shortened(typeof value === "string" ? value : JSON.stringify(value), 80);
}
