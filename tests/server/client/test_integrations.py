"""The adapters, with the real frameworks, on an embedded store and on a server."""

import asyncio
from typing import TypedDict

import pytest

from pulsemem.graph import SentenceFilter, TooLargeError
from pulsemem.server.client import AsyncClient, Client

QUESTION = "Where was the director of Alien born?"
FACTS = ["Alien was directed by Ridley Scott.", "Ridley Scott was born in South Shields.", "Tea is served at four."]


@pytest.fixture
def location(tmp_path):
    return str(tmp_path / "test.db")


@pytest.fixture(params=["embedded", "served"])
def used(request, memory):
    if request.param == "embedded":
        yield memory
    else:
        with Client(str(request.getfixturevalue("serve_here")().http.base_url)) as client:
            yield client.memory(memory.name)


def test_a_langchain_chain_retrieves_joined_facts(used):
    from pulsemem.server.integrations.langchain import PulsememRetriever

    used.store_sentences(FACTS)
    chain = PulsememRetriever(memory=used, k=1) | (lambda documents: documents[0].page_content)
    assert chain.invoke(QUESTION) == asyncio.run(chain.ainvoke(QUESTION)) == "\n".join(FACTS[:2])
    assert PulsememRetriever(memory=used, where=SentenceFilter(source="none")).invoke(QUESTION) == []
    assert PulsememRetriever(memory=used, only_if_known=True).invoke("How is sushi served in Osaka?") == []


def test_a_llama_index_retriever_gives_scored_nodes(used):
    from pulsemem.server.integrations.llama_index import PulsememRetriever

    used.store_sentences(FACTS[:1])
    stored = used.store_sentence(FACTS[1], speaker="Ada", metadata={"topic": "film"})
    retriever = PulsememRetriever(used, similarity_top_k=2)
    for first, second in (retriever.retrieve(QUESTION), asyncio.run(retriever.aretrieve(QUESTION))):
        assert (first.node_id, first.metadata["speaker"], first.metadata["topic"]) == (stored.id, "Ada", "film")
        assert "confidence" not in first.get_content("llm")
        assert first.score >= second.score > 0


def test_the_langgraph_store_answers_as_langgraphs_own_does(used):
    from langgraph.store.memory import InMemoryStore

    from pulsemem.server.integrations.langgraph import PulsememStore

    def use(store):
        for user, city, age in [("ada", "Leeds", 30), ("bob", "York", 40), ("adam", "Hull", 50), ("bob", "Bath", 41)]:
            store.put(("users", user, "facts"), "home", {"city": city, "about": {"age": age}})
        store.put(("users", "ada"), "gone", {})
        store.put(("teams",), "red", {"about": {"age": 1}}, index=False)
        store.delete(("users", "ada"), "gone")
        filters = [None, {"city": "Bath"}, {"about": {"age": {"$gt": 30, "$ne": 50}}}]
        return [
            store.get(("users", "bob", "facts"), "home").value,
            store.get(("users", "ada"), "gone"),
            *([each.value for each in store.search(("users",), filter=wanted)] for wanted in filters),
            [each.namespace for each in store.search(("users", "ada"))],
            [each.key for each in store.search((), limit=2, offset=2)],
            store.list_namespaces(suffix=("*", "facts")),
            store.list_namespaces(max_depth=1),
        ]

    assert use(PulsememStore(used)) == use(InMemoryStore())


def test_a_langgraph_search_ranks_items_that_share_a_text_and_then_gives_the_rest(used):
    from pulsemem.server.integrations.langgraph import PulsememStore

    def search(query, **options):
        return [(each.key, each.score is not None) for each in store.search(("users",), query=query, **options)]

    store = PulsememStore(used)
    store.put(("teams",), "other", {"text": "I keep bees."})
    for number, text in enumerate(["My rent is 950.", "I keep bees.", "I keep Bees!", "My rent is now 1300."]):
        store.put(("users", "ada"), str(number), {"text": text, "number": number}, index=["text"])
    assert search("bees") == [("1", True), ("2", True), ("0", False), ("3", False)]
    assert search("bees", limit=1, offset=1) == [("2", True)]
    assert search("bees", filter={"number": {"$gt": 1}}) == [("2", True), ("3", False)]
    assert search("What is my rent?", limit=2) == [("3", True), ("0", True)]
    assert search("rent " * 5_000, filter={"number": 0}, limit=5_000) == [("0", True)]


def test_a_langgraph_value_is_stored_whole_or_refused(used):
    from pulsemem.server.integrations.langgraph import PulsememStore

    store, value = PulsememStore(used), {"text": "żółw " * 12_000}
    store.put(("notes",), "long", value)
    with pytest.raises(TooLargeError):
        store.put(("notes",), "long", {"text": "word " * 20_000})
    assert [each.value for each in store.search(("notes",), query="żółw")] == [value]


def test_the_adapters_take_an_async_clients_memory(serve_here, name):
    from pulsemem.server.integrations.langchain import PulsememRetriever
    from pulsemem.server.integrations.langgraph import PulsememStore

    async def use():
        async with AsyncClient(str(serve_here().http.base_url)) as client:
            await PulsememStore(client.memory(name)).aput(("ada",), "pet", {"text": "My dog is Biscuit."})
            return await PulsememRetriever(memory=client.memory(name)).ainvoke("my dog")

    assert [each.page_content for each in asyncio.run(use())] == ["My dog is Biscuit."]


def test_an_async_graph_remembers_across_threads_and_users(used):
    from langgraph.graph import START, StateGraph

    from pulsemem.server.integrations.langgraph import PulsememStore

    class State(TypedDict):
        user: str
        said: str
        recalled: list[str]

    async def talk(state, *, store):
        found = await store.asearch((state["user"],), query=state["said"], limit=1)
        await store.aput((state["user"],), state["said"], {"text": state["said"]})
        return {"recalled": [item.value["text"] for item in found]}

    graph = StateGraph(State).add_node(talk).add_edge(START, "talk").compile(store=PulsememStore(used))
    said = [("ada", "I keep six bees."), ("ada", "My dog is Biscuit."), ("bob", "My dog is Rex."), ("ada", "my dog?")]
    replies = [asyncio.run(graph.ainvoke({"user": user, "said": text}))["recalled"] for user, text in said]
    assert replies[2:] == [[], ["My dog is Biscuit."]]
