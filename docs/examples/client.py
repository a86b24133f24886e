"""Store and ask with Python's standard library: python docs/examples/client.py"""

import json
import os
import urllib.error
import urllib.request
from typing import Any

STORE = """mutation($memory: String!, $text: String!) {
  storeText(memory: $memory, text: $text, source: "intro", replace: true) { id }
}"""
ASK = """query($memory: String!, $question: String!) {
  askQuestion(memory: $memory, question: $question) { best { sentence { text } } }
}"""


class Client:
    def __init__(self, url: str, key: str | None = None) -> None:
        self.url = url
        self.headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})

    def __call__(self, query: str, **variables: Any) -> Any:
        """Return the data of the one field asked for."""
        body = json.dumps({"query": query, "variables": variables}).encode()
        try:
            reply = urllib.request.urlopen(urllib.request.Request(self.url, body, self.headers), timeout=60)
        except urllib.error.HTTPError as refusal:
            reply = refusal  # It has a body like any other.
        with reply:
            response = json.load(reply)
        for error in response.get("errors", ()):
            raise RuntimeError(f"{error['extensions']['code']}: {error['message']}")
        return next(iter(response["data"].values()))


if __name__ == "__main__":
    graphql = Client(os.environ.get("PULSEMEM_URL", "http://127.0.0.1:8000/graphql"), os.environ.get("PULSEMEM_KEY"))
    graphql(STORE, memory="python", text="My monkey is very small. It likes to sit on my head.")
    best = graphql(ASK, memory="python", question="Where does it sit?")["best"]
    print(best["sentence"]["text"] if best else "No sentence answers that.")
