"""Subgraphs, and whole layers in NetworkX, GEXF and GraphML."""

import json
from collections import Counter
from io import BytesIO

import networkx
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pulsemem.graph import BadInputError, ConflictError, Layer, Subgraph, TooLargeError, UnavailableError, limits
from pulsemem.graph.layers.export import to_xml
from pulsemem.graph.layers.readers import READERS
from pulsemem.graph.memory import KINDS
from pulsemem.graph.stores.backend import Mode
from pulsemem.graph.stores.tables import Link

from ...examples import MONKEY, fill

READ = {".gexf": networkx.read_gexf, ".graphml": networkx.read_graphml}


def read_back(graph, suffix):
    return READ[suffix](BytesIO(to_xml(graph, suffix)))


def names(subgraph, label=None):
    return [node.name for node in subgraph.nodes if label in (None, node.label)]


def weights(subgraph):
    named = {node.id: node.name for node in subgraph.nodes}
    return {(named[edge.source], named[edge.target]): edge.weight for edge in subgraph.edges}


def test_every_stored_link_is_in_a_layer_in_each_form(memory, store, other):
    fill(memory)
    memory.store_sentences(["Anna lives in Leeds.", "Anna lives in Glasgow."])
    key, counted = store.engine.loader.head(memory.name).key, {}
    for layer in Layer:
        whole, part = memory.to_networkx(layer), other.memory(memory.name).subgraph(layer, limit=1_000)
        edges = sorted((source, target, data["weight"]) for source, target, data in whole.edges(data=True))
        assert edges == sorted((edge.source, edge.target, edge.weight) for edge in part.edges)
        assert dict(whole.nodes(data="label")) == {node.id: node.name for node in part.nodes}
        assert (part.truncated, part.pending) == (False, 0)
        counted |= Counter(edge.type for edge in part.edges if edge.properties.get("gaps", [1])[0])
        for suffix in READ:
            file = read_back(whole, suffix)
            assert sorted(label for _, label in file.nodes(data="label")) == sorted(names(part))
            assert sorted(weight for *_, weight in file.edges(data="weight")) == sorted(edge[2] for edge in edges)
    links = [table for kind in KINDS for table in kind.tables if isinstance(table, Link)]
    with store.engine.backend.transaction(Mode.READ) as tx:
        assert counted == {link.name: tx.count(link, key) for link in links}
    assert set(READERS) == set(Layer)


def test_word_synapses_weigh_their_permeability(memory):
    memory.store_sentences(MONKEY)
    found = weights(memory.subgraph())
    assert (found["i", "have"], found["it", "is"]) == (1, pytest.approx(1 / (2 - 2 / 5)))
    memory.configure(permeability="PROPORTIONAL")
    assert weights(memory.subgraph())["it", "is"] == pytest.approx(2 / 5)


def test_a_walk_takes_the_strongest_links_of_each_start_in_turn(memory, monkeypatch):
    memory.store_sentences(MONKEY)
    near = memory.subgraph(around=["Her", "HIS", "zebra"], limit=4)
    assert (names(near), near.truncated) == (["her", "his", "dog", "cat"], True)
    assert weights(near) == {("her", "cat"): 1, ("his", "dog"): 1}
    whole = memory.to_networkx()
    (start,) = (node for node, label in whole.nodes(data="label") if label == "daughter")
    for depth in range(3):
        reached = memory.subgraph(around=["daughter"], depth=depth)
        assert {node.id for node in reached.nodes} == set(networkx.ego_graph(whole, start, depth))
        assert not reached.truncated
    every = memory.subgraph()
    monkeypatch.setattr(limits, "SUBGRAPH_READS", len(every.edges) + 1)
    assert memory.subgraph() == every
    monkeypatch.setattr(limits, "SUBGRAPH_READS", 20)
    cut = memory.subgraph()
    assert (len(cut.edges), cut.truncated) == (20, True)


def test_each_layer_starts_from_its_own_names(memory):
    fill(memory)
    memory.store_sentence("Bees hum.", id="bees")
    memory.observe("other", [{"level": 1}])
    assert names(memory.subgraph("minicolumns", ["bees"], depth=2)) == ["bees", "hum", "bees", "hum"]
    assert names(memory.subgraph("episodes", ["bees"])) == ["Bees hum.", "bees", "hum"]
    assert names(memory.subgraph("records", ["colour"])) == ["colour", '"red"', '"green"']
    assert len(names(memory.subgraph("records", ["colour"], depth=2), "Record")) == 4
    assert sorted(names(memory.subgraph("goals", ["thirst"], depth=2))) == ["drink", "thirst", "water"]
    memory.consolidate()
    assert names(memory.subgraph("streams", ["other"]), "Channel") == ["level"]


def test_nothing_forgotten_is_shown_before_it_is_erased(memory, store, other, monkeypatch):
    memory.store_sentences(["Quokkas guard the vault.", "Bees guard the hive."])
    memory.store_records([{"animal": "quokka"}, {"animal": "bee"}])
    memory.observe("quokkas", [{"quokka": 1}, {"quokka": 2}])
    memory.consolidate()
    memory.forget_sentences([memory.ask("quokkas").best.sentence.id])
    memory.forget_records(where={"animal": "quokka"})
    memory.delete_stream("quokkas")
    elsewhere = other.memory(memory.name)
    with monkeypatch.context() as patch:
        patch.setattr(other.engine.consolidator, "advance", lambda *_: False)
        assert elsewhere.subgraph("streams").nodes == []
        for layer in ("words", "minicolumns", "episodes", "records"):
            with pytest.raises(UnavailableError, match="forgotten"):
                elsewhere.subgraph(layer)
    shown = str([elsewhere.subgraph(layer) for layer in Layer]).lower()
    assert ("quokka" in shown, "bees" in shown) == (False, True)


def test_mistakes_are_named_and_an_absent_memory_is_empty(memory):
    assert (memory.subgraph(), len(memory.to_networkx()), memory.info()) == (Subgraph([], []), 0, None)
    for wrong in ({"layer": "cells"}, {"around": "monkey"}, {"around": ["\0"]}, {"depth": -1}, {"limit": 0}):
        with pytest.raises(BadInputError, match=next(iter(wrong))):
            memory.subgraph(**wrong)
    with pytest.raises(TooLargeError):
        memory.subgraph(limit=limits.SUBGRAPH_NODES + 1)
    memory.configure(weave=False)
    memory.record_outcome("thirst", "drink", "water", 1)
    with pytest.raises(ConflictError, match="weave"):
        memory.to_networkx()
    assert len(memory.to_networkx("goals")) == 3


@pytest.mark.parametrize("suffix", READ)
def test_stored_properties_do_not_pass_for_the_formats_own(memory, suffix):
    text = '</node> <b a="1">&amp;\r\n\t\x85 é \x1b[0m'
    memory.store_sentence(text, id="Cell:1", key="home", source="nan")
    for pain in ("a\x01", "a\\u0001"):
        memory.record_outcome(pain, "<eat>", "&", 1)
    episode = read_back(memory.to_networkx("episodes"), suffix).nodes["Episode:1"]
    assert episode["label"] == text.replace("\x1b", "\\u001b")
    assert (episode["id_"], episode["key_"], episode["source"]) == ("Cell:1", "home", "nan")
    goals = read_back(memory.to_networkx("goals"), suffix)
    assert len(goals) == 4
    assert [json.loads(concepts) for *_, concepts in goals.edges(data="concepts") if concepts] == [["&"], ["&"]]


@settings(max_examples=40)
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\\"), min_size=1))
@example("\x01\x0b\ufffe\uffff ]]> \r")
def test_any_text_can_be_recovered_from_a_file(text):
    graph = networkx.MultiDiGraph()
    graph.add_node(text, label=text, speaker=text)
    for suffix in READ:
        ((_, data),) = read_back(graph, suffix).nodes(data=True)
        for written in (data["label"], data["speaker"]):
            assert written.encode("ascii", "backslashreplace").decode("unicode_escape") == text
