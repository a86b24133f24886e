#!/bin/sh
# Store and ask with curl: sh docs/examples/client.sh
set -e

graphql() {
    curl -sS --fail-with-body "${PULSEMEM_URL:-http://127.0.0.1:8000/graphql}" --data-binary @- \
        -H 'content-type: application/json' ${PULSEMEM_KEY:+-H "authorization: Bearer $PULSEMEM_KEY"}
    echo
}

graphql <<'JSON'
{
  "query": "mutation($text: String!) { storeText(memory: \"curl\", text: $text, source: \"intro\", replace: true) { id } }",
  "variables": {"text": "My monkey is very small. It likes to sit on my head."}
}
JSON

graphql <<'JSON'
{
  "query": "query($question: String!) { askQuestion(memory: \"curl\", question: $question) { best { sentence { text } } } }",
  "variables": {"question": "Where does it sit?"}
}
JSON
