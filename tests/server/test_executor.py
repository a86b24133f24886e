"""Bound resolvers and projections give the responses that strawberry's own execution gives, errors included."""

import re
from dataclasses import replace

import graphql
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.graph import Memory, connect
from pulsemem.schema import InvalidQueryError, Request
from pulsemem.schema.common import Context
from pulsemem.schema.documents import SCHEMA, Document
from pulsemem.schema.errors import format_errors
from pulsemem.schema.root import build_schema

from ..examples import MONKEY
from .test_access import every_field
from .test_json_values import whole_selection

pytestmark = pytest.mark.parametrize("location", ["sqlite"], indirect=True)

STRAWBERRY = build_schema()


def directly(store, query, variables=None):
    try:
        return Request(Document(query), variables or {}, None).run(store.caller(None, local=True))
    except InvalidQueryError as error:
        return {"data": None, "errors": format_errors(error.errors)}


def by_strawberry(store, query, variables=None):
    context = Context(store.caller(None, local=True), writing=query.startswith("mutation"))
    result = STRAWBERRY.execute_sync(query, variables, context)
    return {"data": result.data} | ({"errors": format_errors(result.errors)} if result.errors else {})


def both_ways(store, query, variables=None):
    return directly(store, query, variables), by_strawberry(store, query, variables)


def test_every_root_field_gives_the_same_response(store, tmp_path):
    def without_ids_and_times(response):
        return re.sub(r"'(id|\w*[cC]ursor)': '[^']*'|\d{4}-\d\d-\d\dT[\d:.+]+", "", repr(response))

    with connect(tmp_path / "twin.db") as twin:
        for operation in ("mutation", "query"):
            for each in (store, twin):
                each.memory().store_sentence("A red fox ran.", source="fox")
                each.memory().store_records([{"fox": 1, "den": "oak"}])
                each.memory().consolidate()
            for name, request in every_field(operation, "default"):
                selection = whole_selection(getattr(SCHEMA, f"{operation}_type").fields[name].type, depth=3)
                query = request["query"].replace("{ __typename }", selection)
                ours, theirs = (
                    directly(store, query, request["variables"]),
                    by_strawberry(twin, query, request["variables"]),
                )
                assert without_ids_and_times(ours) == without_ids_and_times(theirs), name


@pytest.mark.parametrize(
    ("query", "variables"),
    [
        ("{ sentences(first: -1) { total } memory { name } }", {}),
        ("{ nonsense }", {}),
        ("{ sentences(", {}),
        ("query($n: Int!) { sentences(first: $n) { total } }", {"n": "many"}),
        ("query($n: Int!) { sentences(first: $n) { total } }", {}),
        ("query($n: Int = 1) { sentences(first: $n) { total } }", {"n": None}),
        ("query($w: SentenceFilter) { sentences(where: $w) { total } }", {"w": {"colour": "red"}}),
        ("query($w: SentenceFilter) { sentences(where: $w) { total } }", {"w": {"since": "yesterday"}}),
        ('{ sentences(where: {since: "2026-03-01T00:00:00"}) { total } }', {}),
        ('{ a: sentence(id: "") { id } b: sentence(id: "b") { id } }', {}),
        ('mutation { storeText(text: " ", format: MARKDOWN) { id } }', {}),
        ('mutation { updateSentence(id: "absent", source: null) { id } }', {}),
    ],
)
def test_a_bad_request_gives_the_same_errors(store, query, variables):
    ours, theirs = both_ways(store, query, variables)
    assert (ours, "errors" in ours) == (theirs, True)


@st.composite
def selections(draw, kind):
    """Some of a type's fields, with aliases, repeats, fragments and directives."""
    parts = []
    for name in draw(st.lists(st.sampled_from(["__typename", *kind.fields]), min_size=1, max_size=4)):
        inner = graphql.get_named_type(SCHEMA.get_field(kind, name).type)
        field = draw(st.sampled_from([name, f"other_{name}: {name}", f"{name} @skip(if: true)"]))
        field += "" if graphql.is_leaf_type(inner) else draw(selections(inner))
        parts.append(draw(st.sampled_from([field, f"... on {kind.name} {{ {field} }}"])))
    return f" {{ {' '.join(parts)} }}"


def test_any_selection_gives_the_same_response(store):
    store.memory().store_text(" ".join(MONKEY), source="book", metadata={"page": [1, None]})

    @settings(max_examples=60)
    @given(selections(SCHEMA.type_map["Answer"]), st.sampled_from(["small monkey", "zorp"]))
    def compare(selection, question):
        quick, plain = both_ways(store, f'{{ askQuestion(question: "{question}") {selection} }}')
        assert "errors" not in plain
        assert repr(quick) == repr(plain)

    compare()


def test_a_value_that_does_not_fit_its_type_gives_the_same_error(store, monkeypatch):
    sentence = store.memory().store_sentence("A red fox.")
    monkeypatch.setattr(Memory, "sentence", lambda *_: replace(sentence, text=None))
    quick, plain = both_ways(store, '{ sentence(id: "a") { id text } }')
    assert quick == plain
    assert plain["errors"][0]["path"] == ["sentence", "text"]


def test_a_kept_query_follows_the_variables_of_its_directives(api):
    api('mutation($m: String!) { storeSentence(memory: $m, id: "a", text: "A red fox.") { id } }')
    query = """query($m: String!, $all: Boolean!) { sentence(memory: $m, id: "a") { ...parts } }
        fragment parts on Sentence { id text @include(if: $all) }"""
    assert [list(api(query, all=each)) for each in (True, False, True)] == [["id", "text"], ["id"], ["id", "text"]]
