// Writing numbers, times and names for people.

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });
const LONGEST_PATH = 36;

export const percent = (share) => `${Math.round(share * 100)}%`;

export const whole = (number) => number.toLocaleString("en");

export const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

/** A computed number, to two decimals or four significant digits, whichever keeps more. */
export const rounded = (number) => String(Number(Math.abs(number) < 100 ? number.toPrecision(4) : number.toFixed(2)));

export const day = (time) => DAY.format(new Date(time));

export const moment = (time) => MOMENT.format(new Date(time)).replace(/:00$/, "");

export function shortened(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

/** Any stored value, briefly. A number keeps its digits, and loses only the noise of binary fractions. */
export function brief(value) {
  if (value === null || value === undefined) return "–";
  if (typeof value === "number") return String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));
  return shortened(typeof value === "string" ? value : JSON.stringify(value), 80);
}

export const valueIn = (values, name) => (Object.hasOwn(values, name) ? values[name] : null);

/** A name as it is, or in quotes with its spaces marked where a browser would hide some of them. */
export const visible = (name) => (/^\s|\s$|\s\s|[^\S ]/.test(name) ? `“${name.replace(/\s/g, "␣")}”` : name);

/** Return a short label for each name. A long path keeps as many of its last parts as tell it from the others. */
export function shortPaths(names) {
  const endingsOf = (name) => [...name.matchAll(/[/\\](?=.)/g)].map(({ index }) => name.slice(index)).reverse();
  const uses = new Map();
  for (const ending of names.flatMap(endingsOf)) uses.set(ending, (uses.get(ending) ?? 0) + 1);
  return names.map((name) => {
    if (name.length <= LONGEST_PATH) return visible(name);
    const ending = endingsOf(name).find((each) => uses.get(each) === 1);
    const letters = [...(ending ? `…${ending}` : name)];
    if (letters.length > LONGEST_PATH) letters.splice(LONGEST_PATH / 2, letters.length - LONGEST_PATH + 1, "…");
    return letters.join("");
  });
}
