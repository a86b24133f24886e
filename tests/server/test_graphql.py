"""The GraphQL API, through the app."""

import pytest
from graphql import GraphQLEnumType, GraphQLScalarType

from pulsemem.graph import Memory
from pulsemem.schema import schema

from ..examples import FRUIT, MONKEY


def test_sentences_are_stored_asked_listed_changed_and_forgotten(api):
    stored = api(
        """mutation($m: String!, $meta: JSON) { storeSentence(memory: $m, text: "Ada keeps bees.", id: "b",
             speaker: "Ada", time: "2026-03-01T00:15+05:45", metadata: $meta) { id time metadata } }""",
        meta={"n": 9223372036854775808},
    )
    assert stored == {"id": "b", "time": "2026-03-01T00:15:00+05:45", "metadata": {"n": 9223372036854775808}}
    api(
        "mutation($m: String!, $s: [SentenceInput!]!) { storeSentences(memory: $m, sentences: $s) { id } }",
        s=[{"text": t} for t in MONKEY],
    )
    assert len(api('mutation($m: String!) { storeText(memory: $m, text: "One. Two.", source: "d") { id } }')) == 2

    answer = api(
        """query($m: String!) { askQuestion(memory: $m, question: "Who keeps bees, zorp?", where: {speaker: "Ada"}) {
             confidence unknownWords matches { score } best { score sentence { id } because { cue via charge } } } }"""
    )
    assert (answer["best"]["sentence"]["id"], len(answer["matches"])) == ("b", 1)
    assert "zorp" in answer["unknownWords"]
    assert 0 < answer["confidence"] < 1
    assert sum(part["charge"] for part in answer["best"]["because"]) == pytest.approx(answer["best"]["score"], rel=1e-4)

    updated = api('mutation($m: String!) { updateSentence(memory: $m, id: "b", time: null) { text speaker time } }')
    assert updated == {"text": "Ada keeps bees.", "speaker": "Ada", "time": None}
    page = api(
        "query($m: String!) { sentences(memory: $m, newestFirst: true, first: 1) { total next items { text } } }"
    )
    assert (page["total"], page["items"], bool(page["next"])) == (15, [{"text": "Two."}], True)
    assert api('mutation($m: String!) { forgetSentences(memory: $m, where: {source: "d"}) }') == 2
    assert api('mutation($m: String!) { forgetSentences(memory: $m, ids: ["b"]) }') == 1
    assert api('query($m: String!) { sentence(memory: $m, id: "b") { id } }') is None


def test_records_are_stored_classified_and_forgotten(api):
    api(
        "mutation($m: String!, $r: [RecordInput!]!) { storeRecords(memory: $m, records: $r) { id } }",
        r=[{"values": v} for v in FRUIT],
    )
    (result,) = api(
        """query($m: String!) { classify(memory: $m, records: [{grams: 1100, colour: "green"}], attributes: ["fruit"]) {
             predictions { attribute value confidence alternatives { value score } }
             evidence(limit: 1) { similarity record { values } } } }"""
    )
    assert (result["predictions"][0]["value"], result["evidence"][0]["record"]["values"]) == ("melon", FRUIT[4])
    similar = api(
        "query($m: String!) { similarRecords(memory: $m, record: {grams: 8}, limit: 1) { record { values } } }"
    )
    assert similar == [{"record": {"values": FRUIT[2]}}]
    assert api('mutation($m: String!) { forgetRecords(memory: $m, where: {fruit: "apple"}) }') == 2
    memory = api("query($m: String!) { memory(name: $m) { recordCount attributes { name kind } } }")
    assert (memory["recordCount"], memory["attributes"][2]) == (3, {"name": "grams", "kind": "NUMBER"})


def test_memories_are_configured_consolidated_listed_and_deleted(api):
    configure = """mutation($m: String!, $s: MemorySettings!) {
        configureMemory(name: $m, settings: $s) { settings { cellsPerColumn weave } } }"""
    assert api(configure, s={"cellsPerColumn": 4}) == {"settings": {"cellsPerColumn": 4, "weave": True}}
    api('mutation($m: String!) { storeSentence(memory: $m, text: "red fox") { id } }')
    assert api.error(configure, s={"cellsPerColumn": None})[0] == "CONFLICT"
    assert api("mutation($m: String!) { consolidate(memory: $m) { wordCount pending } }") == {
        "wordCount": 2,
        "pending": 0,
    }
    listed = api(
        "query($after: String) { memories(first: 1, after: $after) { items { name } } }", after=api.memory[:-1]
    )
    assert listed == {"items": [{"name": api.memory}]}
    assert api("mutation($m: String!) { deleteMemory(name: $m) }") is True
    assert api("query($m: String!) { memory(name: $m) { name } }") is None


def test_every_error_has_a_code_and_names_its_cause(api):
    store = (
        "mutation($m: String!, $t: String!, $at: DateTime) { storeSentence(memory: $m, text: $t, time: $at) { id } }"
    )
    cases = [
        (api.error(store, t=""), "BAD_INPUT", "text is empty"),
        (api.error(store, t="x" * 30_000), "TOO_LARGE", "limit"),
        (api.error(store, t="a", at="2026-03-01T00:00"), "BAD_INPUT", "no UTC offset"),
        (api.error(store, t="a", at="yesterday"), "BAD_INPUT", "yesterday"),
        (api.error(store), "BAD_INPUT", "$t"),
        (api.error("{ nonsense }"), "BAD_INPUT", "nonsense"),
        (api.error("{ memory"), "BAD_INPUT", "Syntax"),
        (api.error('mutation($m: String!) { updateSentence(memory: $m, id: "x") { id } }'), "NOT_FOUND", "'x'"),
    ]
    for (code, message), expected, cause in cases:
        assert (code, cause in message) == (expected, True), message
    assert api("query($m: String!) { memory(name: $m) { name } }") is None


def test_an_unexpected_error_shows_no_detail(api, monkeypatch, caplog):
    monkeypatch.setattr(Memory, "info", lambda _: {}["stored secret"])
    code, message = api.error("{ memory { name } }")
    assert code == "INTERNAL"
    assert "KeyError" in caplog.text
    assert "secret" not in message + caplog.text


def test_every_type_field_and_argument_is_described():
    for name, type_ in schema._schema.type_map.items():
        if not name.startswith("__"):
            fields = {} if isinstance(type_, GraphQLScalarType | GraphQLEnumType) else type_.fields
            arguments = {(f, a): each for f in fields for a, each in getattr(fields[f], "args", {}).items()}
            assert [part for part, each in {name: type_, **fields, **arguments}.items() if not each.description] == []
