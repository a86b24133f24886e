"""`--json` and MCP give every field that GraphQL gives, under the same name and with the same value."""

import json

import graphql
import pytest

from pulsemem.graph import StepInput
from pulsemem.schema.documents import SCHEMA
from pulsemem.server.json_values import to_json

pytestmark = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


def whole_selection(kind, depth=5):
    kind = graphql.get_named_type(kind)
    if graphql.is_leaf_type(kind):
        return ""
    chosen = ["__typename"] if not depth else []
    for name, field in kind.fields.items():
        if depth and not any(map(graphql.is_required_argument, field.args.values())):
            chosen.append(name + whole_selection(field.type, depth - 1))
    return f"{{ {' '.join(chosen)} }}"


def assert_holds(ours, theirs):
    if isinstance(theirs, dict):
        theirs.pop("__typename", None)
        assert theirs.keys() <= ours.keys()
        for name, part in theirs.items():
            assert_holds(ours[name], part)
    elif isinstance(theirs, list):
        for our_item, their_item in zip(ours, theirs, strict=True):
            assert_holds(our_item, their_item)
    else:
        assert ours == theirs


def test_results_have_the_fields_of_their_graphql_types(api, memory):
    for text in ("I live in Leeds.", "I live in York."):
        memory.store_sentence(text, key="home", source="chat", metadata={"snake_case": [1]})
    memory.store_records([{"fruit": "apple", "grams": 150}, {"fruit": "cherry", "grams": 8}])
    memory.observe("pump", [StepInput({"flow": flow}) for flow in (1, 2, 9)])
    memory.consolidate()
    for field, arguments, result in (
        ("askQuestion", 'question: "Where do I live?"', memory.ask("Where do I live?")),
        ("sentences", "", memory.sentences()),
        ("recall", 'cue: "I live", traces: 1', memory.recall("I live", traces=1)),
        ("classify", 'records: [{grams: 9}], attributes: ["fruit"]', memory.classify([{"grams": 9}], ["fruit"])),
    ):
        selection = whole_selection(SCHEMA.query_type.fields[field].type)
        served = api(f"query($m: String!) {{ {field}(memory: $m, {arguments}) {selection} }}")
        assert_holds(json.loads(json.dumps(to_json(result))), served)
    steps = whole_selection(SCHEMA.type_map["Observation"])
    served = api(f'query($m: String!) {{ stream(memory: $m, name: "pump") {{ history {{ items {steps} }} }} }}')
    assert_holds(to_json(memory.history("pump")), served["history"])


def test_fields_can_be_left_out_and_a_users_own_keys_stay(memory):
    sentence = memory.store_sentence("A red fox.", metadata={"stored_at": 1, "text": 2})
    values = to_json([sentence], without=["text"])[0]
    assert ("text" in values, values["superseded"], values["metadata"]) == (False, False, {"stored_at": 1, "text": 2})
