"""The limits on one request."""

import json
import resource
import sys

import psutil
import pytest
from graphql import get_introspection_query
from starlette.testclient import TestClient

from pulsemem.schema import Documents, limits
from pulsemem.server import app, execution

from .test_program import eventually

pytestmark = pytest.mark.parametrize("location", ["sqlite"], indirect=True)  # They are met before a store is asked.

STORE = "mutation($s: [SentenceInput!]!) { storeSentences(sentences: $s) { id } }"


def body(query, **variables):
    return json.dumps({"query": query, "variables": variables}, separators=(",", ":")).encode()


def aliased(count, field):
    return " ".join(f"a{number}: {field}" for number in range(count))


def oversized():
    """Yield a word of the refusal, and a request past that limit."""
    yield "MiB", b" " * (limits.BODY_BYTES + 1)
    yield "MiB", (b" " * (1 << 20) for _ in range(65))
    yield "objects and lists", b"[" + b"[]," * 7_000_000 + b"0]"
    yield "values", b"[" + b"0.5," * 15_000_000 + b"0]"
    yield "nested", b"[" * 100_000
    yield "characters", body("{" + " " * 2_000_000 + "__typename }")
    yield "tokens", body("{" + "a " * 400_000 + "}")
    yield "tokens", body("#\n" * 400_000)
    yield "nested", body("{a" * 30 + "}" * 30)
    yield "nested", body("{a" * 5_000 + "}" * 5_000)
    yield "nested", body("{ ...f } fragment f on Query { ...f }")
    yield "aliases", body("{" + aliased(101, "__typename") + "}")
    doubling = " ".join(f"fragment f{level} on Query {{ ...f{level + 1} ...f{level + 1} }}" for level in range(50))
    yield "fields", body(f"{{ ...f0 }} {doubling} fragment f50 on Query {{ __typename }}")
    yield "operations", body("query($n: Int! = 10000) { memories(first: $n) { items { attributes { name } } } }")
    yield "items", body("{" + aliased(30, 'askQuestion(question: "a", limit: 10000) { confidence }') + "}")
    yield "items", body(STORE, s=[{"text": "a"}] * 500_000)
    yield (
        "items",
        body(
            "mutation($s: [SentenceInput!]!) {" + aliased(9, "storeSentences(sentences: $s) { id }") + "}",
            s=[{"text": "a"}] * 30_000,
        ),
    )
    yield (
        "more than once",
        body("mutation($t: String!) {" + aliased(99, "storeText(text: $t) { id }") + "}", t="a " * 1_000_000),
    )
    evidence = 'classify(records: $r, attributes: ["a"]) { evidence(limit: 10) { similarity record { id values } } }'
    yield "in its response", body(f"query($r: [JSON!]!) {{ {evidence} }}", r=[{}] * 50_000)
    yield "characters", body(STORE, s=[{"text": "a" * 20_001}])
    yield "levels", body(STORE, s=[{"text": "a", "metadata": json.loads('{"a":' * 40 + "1" + "}" * 40)}])
    records = "mutation($v: JSON!) { storeRecords(records: [{values: $v}]) { id } }"
    yield "attributes", body(records, v={f"a{number}": 1 for number in range(100_000)})
    yield "response", body('{ sentences(memory: "long", first: 200) { items {' + aliased(100, "text") + "} } }")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can cap another process.")
def test_each_limit_refuses_at_once_under_a_cap_on_memory_and_time(serve, store):
    store.memory("long").configure(weave=False)
    store.memory("long").store_sentences(["a" * 20_000] * 200)
    server = serve()
    server('{ sentences(memory: "long") { total } }')
    process = psutil.Process(server.process.pid)
    process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + (400 << 20),) * 2)
    for word, content in oversized():
        before = sum(process.cpu_times()[:2])
        response = server.http.post("/graphql", content=content, headers={"content-type": "application/json"})
        error = response.json()["errors"][0]
        assert (error["extensions"]["code"], word in error["message"]) == ("TOO_LARGE", True), (word, error)
        assert sum(process.cpu_times()[:2]) - before < 3, word
    assert server("{ memories { items { name } } }") == {"items": [{"name": "long"}]}


def test_real_use_is_well_inside_the_limits(api):
    assert api(get_introspection_query())["types"]
    assert api("{ sentences(first: 10000) { items { id text source speaker time storedAt metadata } } }") == {
        "items": []
    }
    assert len(api.post("{" + aliased(100, 'askQuestion(question: "a") { confidence }') + "}")["data"]) == 100


def test_a_request_that_is_out_of_time_starts_nothing_more(api, store, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", -1)
    assert api.error(STORE, s=[{"text": "A red fox."}])[0] == "TOO_LARGE"
    assert list(store) == []


def test_a_query_is_not_kept_for_long(store, monkeypatch):
    monkeypatch.setattr(app, "QUERY_KEPT_SECONDS", 0.3)
    documents = Documents()
    monkeypatch.setattr(execution, "Documents", lambda: documents)
    served = app.create_app(store)
    short, long = (f'{{ askQuestion(question: "{text}") {{ confidence }} }}' for text in ("quokka", "quokka " * 2_000))
    with TestClient(served, base_url="http://localhost") as http:
        for query in (short, long):
            http.post("/graphql", json={"query": query})
            assert long not in documents
        eventually(lambda: short not in documents)
    documents.read(short)
    assert short in documents
