// Calling the server with this tab's API key, and noticing when a reply is slow.

const KEY = "pulsemem-key";
const SLOW_MS = 4000;
const LONGEST_READ_MS = 60_000;

const slow = new Set();
let reportSlow = () => {};

export const currentKey = () => sessionStorage.getItem(KEY) ?? "";

export const useKey = (key) => (key ? sessionStorage.setItem(KEY, key) : sessionStorage.removeItem(KEY));

/** Have `report` called with whether any request is overdue, whenever that may have changed. */
export function onSlow(report) {
  reportSlow = report;
}

export const stopWaiting = () => slow.forEach((controller) => controller.abort());

/** Whether the same request may well succeed later. */
export const isPassing = (error) => ["NO_REPLY", "UNAVAILABLE"].includes(error.code);

const failure = (message, code, givenUp = false) => Object.assign(new Error(message), { code, givenUp });

/** Return a reply's data, or throw its first error. With the code NO_REPLY, a write may or may not have been made. */
export async function request(path, { headers, key = currentKey(), limitMs, ...options }) {
  const controller = new AbortController();
  const timers = [setTimeout(() => reportSlow(slow.add(controller).size > 0), SLOW_MS)];
  if (limitMs) timers.push(setTimeout(() => controller.abort(), limitMs));
  let response, reply;
  try {
    headers = { ...headers, ...(key && { authorization: `Bearer ${key}` }) };
    response = await fetch(path, { ...options, headers, signal: controller.signal });
    reply = await response.json();
  } catch {
    if (controller.signal.aborted) throw failure("The server did not answer.", "NO_REPLY", true);
    if (!response) throw failure("The server cannot be reached.", "NO_REPLY");
    throw failure(`The server answered with status ${response.status}, and not with JSON.`, "NO_REPLY");
  } finally {
    timers.forEach(clearTimeout);
    if (slow.delete(controller)) reportSlow(slow.size > 0);
  }
  if (reply.errors) throw failure(reply.errors[0].message, reply.errors[0].extensions?.code);
  return reply.data;
}

export const graphql = (query, variables = {}, key = undefined) =>
  request("graphql", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ query, variables }),
    limitMs: query.startsWith("mutation") ? undefined : LONGEST_READ_MS,
    key,
  });
