// Store and ask with fetch: node docs/examples/client.mjs

const url = process.env.PULSEMEM_URL ?? "http://127.0.0.1:8000/graphql";
const key = process.env.PULSEMEM_KEY;

async function graphql(query, variables) {
  const reply = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify({ query, variables }),
  });
  const { data, errors } = await reply.json();
  if (errors) throw new Error(`${errors[0].extensions.code}: ${errors[0].message}`);
  return data;
}

await graphql(
  `mutation($memory: String!, $text: String!) {
    storeText(memory: $memory, text: $text, source: "intro", replace: true) { id }
  }`,
  { memory: "javascript", text: "My monkey is very small. It likes to sit on my head." },
);

const { askQuestion } = await graphql(
  `query($memory: String!, $question: String!) {
    askQuestion(memory: $memory, question: $question) { best { sentence { text } } }
  }`,
  { memory: "javascript", question: "Where does it sit?" },
);
console.log(askQuestion.best?.sentence.text ?? "No sentence answers that.");
