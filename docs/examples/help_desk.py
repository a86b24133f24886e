"""A help desk over a folder of Markdown articles: python docs/examples/help_desk.py FOLDER QUESTION [URL]

It speaks GraphQL to a running `pulsemem serve`, with the standard library alone. Run it again after editing,
adding or deleting articles: only what changed is written.
"""

import json
import sys
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PUBLISH = """mutation($source: String!, $text: String!) {
  storeText(memory: "help", source: $source, text: $text, format: MARKDOWN, replace: true) { id }
}"""
WITHDRAW = """mutation($source: String!) { forgetSentences(memory: "help", where: {source: $source}) }"""
LIST = """query($after: String) { sources(memory: "help", after: $after) { items { name } next } }"""
ASK = """query($question: String!) {
  askQuestion(memory: "help", question: $question, limit: 3, perSource: 1) {
    best { score }
    matches { sentence { source heading } passage(before: 0, after: 2) }
  }
}"""


class HelpDesk:
    def __init__(self, url: str) -> None:
        self.url = url

    def call(self, query: str, **variables: Any) -> Any:
        body = json.dumps({"query": query, "variables": variables}).encode()
        with urllib.request.urlopen(
            urllib.request.Request(self.url, body, {"Content-Type": "application/json"})
        ) as reply:
            response = json.load(reply)
        if "errors" in response:
            sys.exit(response["errors"][0]["message"])
        return next(iter(response["data"].values()))

    def published(self) -> Iterator[str]:
        after = None
        while True:
            page = self.call(LIST, after=after)
            yield from (source["name"] for source in page["items"])
            if (after := page["next"]) is None:
                return

    def mirror(self, folder: Path) -> None:
        """Make the memory hold exactly the folder's articles."""
        articles = {path.name: path for path in sorted(folder.iterdir()) if path.suffix == ".md"}
        for source, path in articles.items():
            self.call(PUBLISH, source=source, text=path.read_text(encoding="utf-8"))
        for source in set(self.published()) - articles.keys():
            self.call(WITHDRAW, source=source)

    def reply(self, question: str) -> str:
        answer = self.call(ASK, question=question)
        if answer["best"] is None:
            return "No article answers that."
        best, *others = answer["matches"]
        links = [f"See also: {match['sentence']['source']}, {match['sentence']['heading']}" for match in others]
        return "\n".join([best["passage"], "", f"From {best['sentence']['source']}", *links])


def main(folder: str, question: str, url: str = "http://127.0.0.1:8000/graphql") -> None:
    desk = HelpDesk(url)
    desk.mirror(Path(folder))
    print(desk.reply(question))


if __name__ == "__main__":
    main(*sys.argv[1:])
