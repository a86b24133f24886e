"""The executor's short cut gives what graphql-core's own executor gives."""

from dataclasses import replace

import graphql
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.graph import Memory
from pulsemem.schema import Request
from pulsemem.schema.common import Context
from pulsemem.schema.documents import SCHEMA, Document
from pulsemem.schema.errors import format_errors

from ..examples import MONKEY

pytestmark = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


def both_ways(store, query):
    caller = store.caller(None, local=True)
    plain = graphql.execute_sync(SCHEMA, graphql.parse(query), context_value=Context(caller, writing=False))
    errors = {"errors": format_errors(plain.errors)} if plain.errors else {}
    return Request(Document(query), {}, None).run(caller), {"data": plain.data} | errors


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
