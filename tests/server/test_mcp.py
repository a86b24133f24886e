"""The MCP server, through the SDK's own client."""

import os

import anyio
import pytest
from mcp import Client, StdioServerParameters

from pulsemem.graph import UnauthenticatedError
from pulsemem.server import mcp_tools
from pulsemem.server.mcp_server import create_mcp, run_mcp

from .conftest import PULSEMEM

READ_ONLY = ["ask", "overview", "classify", "evaluate"]


def call(server, tool, **arguments):
    """Return a tool's result, or the text of its error."""

    async def session():
        async with Client(server) as client:
            return await client.call_tool(tool, arguments)

    result = anyio.run(session)
    return result.content[0].text if result.is_error else result.structured_content


def answers(server, question, **arguments):
    return list(call(server, "ask", question=question, **arguments)["ids"].values())


def test_an_agent_remembers_asks_and_forgets(store, name):
    store.memory(f"{name}-shared").store_sentence("The office opens at nine.")
    server = create_mcp(store, only=name, also=[f"{name}-shared"])
    for text in ("I live in Leeds.", "I live in York."):
        call(server, "remember", text=text, key="home")
    bees, _ = call(server, "remember", text="I keep bees. They hum.", source="chat", time="2026-03-01T09:00:00Z")["ids"]
    assert answers(server, "live") == ["I live in York."]
    assert answers(server, "office") == ["The office opens at nine."]
    assert call(server, "forget", ids=[bees]) == {"sentences": 1, "records": 0}
    assert call(server, "forget", key="home")["sentences"] == 2
    assert call(server, "forget", source="chat")["sentences"] == 1
    assert store.memory(name).info().sentence_count == 0


def test_an_agent_classifies_from_its_examples(store, name):
    server = create_mcp(store, only=name)
    call(server, "remember_records", records=[{"fruit": "apple", "grams": 150}, {"fruit": "cherry", "grams": 8}])
    (result,) = call(server, "classify", records=[{"grams": 10}], attributes=["fruit"])["results"]
    assert (result["predictions"][0]["value"], result["evidence"][0]["record"]["values"]["grams"]) == ("cherry", 8)


def test_a_refusal_names_its_cause(store, name):
    server = create_mcp(store, only=name)
    assert "BAD_INPUT: Give exactly one" in call(server, "forget")
    assert "BAD_INPUT: text is empty" in call(server, "remember", text=" ")
    assert "FORBIDDEN" in call(server, "ask", question="Who?", memory=f"{name}-other")


def test_api_keys_hold_as_in_graphql(location, store, keys, name):
    store.memory(f"{name}-shared").store_sentence("The office opens at nine.", source="handbook")
    server = create_mcp(store, keys.create("agent", [f"{name}-shared"], [name]))
    assert len(call(server, "remember", text="Mine.", memory=name)["ids"]) == 1
    assert answers(server, "office", memory=f"{name}-shared") == ["The office opens at nine."]
    assert "FORBIDDEN" in call(server, "forget", source="handbook", memory=f"{name}-shared")
    assert "FORBIDDEN" in call(server, "ask", question="Who?", memory=f"{name}-other")
    assert "UNAUTHENTICATED" in call(create_mcp(store), "ask", question="Mine?", memory=name)
    keys.revoke("agent")
    assert "UNAUTHENTICATED" in call(server, "ask", question="Mine?", memory=name)
    with pytest.raises(UnauthenticatedError, match="PULSEMEM_KEY"):
        run_mcp(location, None, None, [])


def test_the_command_serves_on_standard_input_and_output(location, memory):
    arguments = [*PULSEMEM[1:], "mcp", "--store", location, "--memory", memory.name]

    async def session():
        async with Client(StdioServerParameters(command=PULSEMEM[0], args=arguments, env=dict(os.environ))) as client:
            await client.call_tool("remember", {"text": "I keep bees."})
            return (await client.list_tools()).tools

    tools = {tool.name: tool.annotations.read_only_hint for tool in anyio.run(session)}
    assert tools == dict.fromkeys(["remember", "forget", "remember_records"], False) | dict.fromkeys(READ_ONLY, True)
    assert memory.ask("bees").best.sentence.text == "I keep bees."


def test_what_one_call_remembers_stays_together(store, memory):
    server = create_mcp(store, only=memory.name)
    assert call(server, "remember", text="My brother Tom is a pilot.")["source"] is None
    note = call(server, "remember", text="My sister Anna is a nurse. She lives in Glasgow.")
    call(server, "remember", text="Our cat is called Miso. She lives in the shed.")
    context = call(server, "ask", question="Where does Anna live?")["context"]
    assert context.startswith(f"[{note['source']}]\nMy sister Anna is a nurse.\nShe lives in Glasgow.")
    assert call(server, "forget", source=note["source"])["sentences"] == 2


def test_a_date_is_a_time_and_a_range_holds_its_last_day(store, name):
    server = create_mcp(store, only=name)
    for place, time in (("Rome", "2026-02-28"), ("Oslo", "2026-03-01T23:30"), ("Bern", "2026-03-02T01:00+01:00")):
        call(server, "remember", text=f"I flew to {place}.", time=time)
    assert answers(server, "flew", since="2026-03-01", until="2026-03-01") == ["I flew to Oslo."]
    assert answers(server, "flew", until="2026-03-01T00:00Z") == ["I flew to Rome."]
    for time in ("yesterday", "2026", "9999-12-31"):
        assert "BAD_INPUT: until must be a date" in call(server, "ask", question="flew", until=time)


def test_an_unknown_argument_is_refused_and_text_stays_text(store, memory):
    server = create_mcp(store, only=memory.name)
    assert "no argument 'keys'; it takes text, key," in call(server, "remember", text="I live in York.", keys="home")
    assert memory.info() is None
    call(server, "remember", text="[1, 2]", key="null", source='["a"]')
    assert [(each.text, each.key, each.source) for each in memory.sentences().items] == [("[1, 2]", "null", '["a"]')]


def test_the_overview_has_recent_facts_and_current_keys(store, name):
    server = create_mcp(store, only=name)
    assert call(server, "overview")["sentenceCount"] == 0
    for text in ("I live in Leeds.", "I live in York."):
        call(server, "remember", text=text, key="home", time="2026-03-01")
    for text in ("I keep bees.", "My sister Anna is a nurse.", "Anna likes chess."):
        call(server, "remember", text=text)
    overview = call(server, "overview", limit=2)
    assert overview["names"][0] == {"name": "Anna", "sentenceCount": 2}
    assert [each["text"] for each in overview["recent"]] == ["Anna likes chess.", "My sister Anna is a nurse."]
    assert [(each["key"], each["text"], each["date"]) for each in overview["keys"]] == [
        ("home", "I live in York.", "2026-03-01")
    ]


def test_ask_gives_a_compact_context_or_says_that_it_does_not_know(store, name):
    server = create_mcp(store, only=name)
    (bees,) = call(server, "remember", text="I keep bees on the roof.", speaker="Ada", time="2026-03-01")["ids"]
    known = call(server, "ask", question="Where do I keep bees?")
    assert (known["known"], known["context"]) == (True, "[2026-03-01]\nAda: I keep bees on the roof.")
    assert (list(known["ids"]), "matches" in known) == ([bees], False)
    assert call(server, "ask", question="bees", details=True)["matches"][0]["sentence"]["superseded"] is False
    unknown = call(server, "ask", question="What is the capital of Peru?")
    assert (unknown["known"], unknown["context"]) == (False, "This memory does not know the answer.")


def test_an_agent_evaluates_its_examples_and_results_are_bounded(store, name, monkeypatch):
    server = create_mcp(store, only=name)
    records = [
        {"grams": grams, "fruit": "apple" if grams > 99 else "cherry"} for grams in (*range(20), *range(150, 170))
    ]
    call(server, "remember_records", records=records)
    evaluation = call(server, "evaluate", attribute="fruit")
    assert (evaluation["accuracy"], evaluation["baseline"] <= 0.5) == (1, True)
    monkeypatch.setattr(mcp_tools, "RESULT_CHARACTERS", 1_000)
    assert "TOO_LARGE" in call(server, "classify", records=[{"grams": 9}] * 10, attributes=["fruit"])
