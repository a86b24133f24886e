"""Use an installed pulsemem as a user would: serve, load the explorer, store, ask, classify, kill, restart, check.

Run it with the Python of the installation and a store to spare: `python main_job.py STORE`. With `--extras`
it also uses MCP, an estimator and a workbook.
"""

import asyncio
import json
import re
import socket
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

PULSEMEM = Path(sys.executable).with_name("pulsemem")
TIMEOUT_SECONDS = 90
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))

EXPLORER_SUFFIXES = {"", ".css", ".js", ".svg"}
ANSWER = "The lighthouse keeper stores the oil in the cellar."
TEXT = f"A storm reached the island at dusk. {ANSWER} Gulls nest on the northern cliffs."
FRUIT = [("cherry", "red", 7), ("cherry", "red", 9), ("melon", "green", 1400), ("melon", "green", 1650)]

STORE = """mutation ($text: String!, $records: [RecordInput!]!) {
  storeSentence(text: "The ferry leaves at noon.") { id }
  storeText(text: $text, source: "logbook") { id }
  storeRecords(records: $records) { id }
}"""
ASK = """query ($records: [JSON!]!) {
  memory { sentenceCount recordCount }
  askQuestion(question: "Where does the keeper store the oil?") { confidence matches { score sentence { id text } } }
  classify(records: $records, attributes: ["fruit"]) { predictions { value confidence } }
}"""


@contextmanager
def serve(store: str) -> Iterator[str]:
    """Yield the URL of a ready server, and kill it afterwards without warning."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen([PULSEMEM, "serve", "--store", store, "--port", str(port)]) as server:
        try:
            wait_until_ready(server, url)
            yield url
        finally:
            server.kill()


def wait_until_ready(server: subprocess.Popen, url: str) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), HTTP.open(f"{url}/healthz", timeout=5), HTTP.open(f"{url}/readyz", timeout=5):
            return
        time.sleep(0.1)
    sys.exit("The server did not become ready")


def graphql(url: str, query: str, **variables: Any) -> dict[str, Any]:
    body = json.dumps({"query": query, "variables": variables}).encode()
    request = urllib.request.Request(f"{url}/graphql", body, {"Content-Type": "application/json"})
    with HTTP.open(request, timeout=TIMEOUT_SECONDS) as response:
        reply = json.load(response)
    expect("The errors", reply.get("errors"), None)
    return reply["data"]


def fetch_explorer(url: str) -> set[str]:
    """Fetch the page and every file that it leads to, as a browser would. Return their paths."""
    fetched, waiting = set(), {"/"}
    while waiting:
        fetched.add(path := waiting.pop())
        with HTTP.open(url + path, timeout=TIMEOUT_SECONDS) as response:
            links = re.findall(r'(?:href=|src=|from )"([^"#]+)"', response.read().decode())
        waiting |= {urllib.parse.urljoin(path, link) for link in links} - fetched
    return fetched


def ask(url: str) -> dict[str, Any]:
    return graphql(url, ASK, records=[{"colour": "green", "grams": 1500}])


def expect(subject: str, found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"{subject}: expected {wanted!r}, found {found!r}")


def use_extras(url: str, store: str) -> None:
    import pandas as pd
    from mcp import Client

    from pulsemem.graph.estimator import PulsememClassifier

    async def remember_and_ask() -> str:
        async with Client(f"{url}/mcp") as agent:
            await agent.call_tool("remember", {"text": '["The spare key is under the mat."]', "memory": "agent"})
            return str(await agent.call_tool("ask", {"question": "Where is the spare key?", "memory": "agent"}))

    expect("That MCP finds the key", "under the mat" in asyncio.run(remember_and_ask()), True)
    table = pd.DataFrame(FRUIT, columns=["fruit", "colour", "grams"])
    known = table[["colour", "grams"]]
    expect(
        "The estimator's classes", list(PulsememClassifier().fit(known, table.fruit).predict(known)), list(table.fruit)
    )
    table.to_excel("fruit.xlsx", index=False)
    table.to_parquet("fruit.parquet")
    learn = [PULSEMEM, "learn", "fruit.xlsx", "fruit.parquet", "--memory", "tables", "--store", store]
    subprocess.run(learn, check=True, timeout=TIMEOUT_SECONDS)


def main(store: str, extras: bool) -> None:
    with serve(store) as url:
        graphql(url, 'mutation { deleteMemory(name: "default") }')
        expect("The explorer's kinds of file", {Path(path).suffix for path in fetch_explorer(url)}, EXPLORER_SUFFIXES)
        records = [{"values": {"fruit": fruit, "colour": colour, "grams": grams}} for fruit, colour, grams in FRUIT]
        graphql(url, STORE, text=TEXT, records=records)
        answers = ask(url)
    expect("The counts", answers["memory"], {"sentenceCount": 4, "recordCount": len(FRUIT)})
    expect("The best answer", answers["askQuestion"]["matches"][0]["sentence"]["text"], ANSWER)
    expect("The class", answers["classify"][0]["predictions"][0]["value"], "melon")

    with serve(store) as url:
        expect("The answers after a restart", ask(url), answers)
        if extras:
            use_extras(url, store)

    for command in ("consolidate", "check"):
        subprocess.run([PULSEMEM, command, "--store", store], check=True, timeout=TIMEOUT_SECONDS)
    subprocess.run([PULSEMEM, "graph", "words.gexf", "--store", store], check=True, timeout=TIMEOUT_SECONDS)
    print(f"The main job works on {store}")


if __name__ == "__main__":
    main(sys.argv[1], "--extras" in sys.argv)
