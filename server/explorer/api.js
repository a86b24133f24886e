// Calling the GraphQL API, with the key that this tab was given.

const KEY = "pulsemem-key";

export function useKey(key) {
  sessionStorage.setItem(KEY, key.trim());
}

/** Return a request's data, or throw its first error with that error's `code`. */
export async function graphql(query, variables = {}) {
  const key = sessionStorage.getItem(KEY);
  const response = await fetch("graphql", {
    method: "POST",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify({ query, variables }),
  }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  const { data, errors } = await response.json().catch(() => {
    throw new Error(`The server answered with status ${response.status}, and not with JSON.`);
  });
  if (errors) throw Object.assign(new Error(errors[0].message), { code: errors[0].extensions.code });
  return data;
}
