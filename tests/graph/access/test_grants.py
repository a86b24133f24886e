"""Every public method of a memory is denied unless the key has its grant."""

import inspect
from contextlib import nullcontext

import pytest

from pulsemem.dynamics.motivation import PainReport, ResourceReport
from pulsemem.graph import ForbiddenError, Memory, SentenceFilter, SentenceInput, connect
from pulsemem.graph.engine.gateway import Gateway

READS = {
    "alarm_cursor": [],
    "alarms": [],
    "ask": ["fox"],
    "ask_questions": [["fox"]],
    "associations": ["fox"],
    "attribute_values": ["kind"],
    "attributes": [],
    "classify": [[{"size": 1}], ["kind"]],
    "connection": ["Ada", "Oslo"],
    "convergence": ["heat"],
    "count_history": ["heat"],
    "evaluate": ["size"],
    "forecast": ["heat"],
    "goal": ["hunger", "eat", "food"],
    "history": ["heat"],
    "holds_source": ["notes"],
    "info": [],
    "name_cells": ["heat"],
    "name_info": ["Ada"],
    "names": [],
    "novelty": ["A red fox."],
    "pains": [],
    "playback": ["heat", "degrees", [1.0]],
    "predict_next": ["red"],
    "recall": ["fox"],
    "records": [],
    "saccades": ["food"],
    "sentence": ["fox"],
    "sentences": [],
    "similar_records": [{"size": 1}],
    "source_names": [],
    "source_state": ["notes"],
    "sources": [],
    "stream": ["heat"],
    "streams": [],
    "subgraph": [],
    "suggest_goals": ["hunger"],
    "to_networkx": [],
}
WRITES = {
    "check": [],
    "configure": [],
    "configure_stream": ["heat"],
    "consolidate": [],
    "delete": [],
    "delete_stream": ["heat"],
    "forget_records": [None, {"kind": "ant"}],
    "forget_sentences": [None, SentenceFilter(source="notes")],
    "forget_source": ["notes"],
    "learn_records": ["table", [{"size": 2}]],
    "learn_sentences": ["notes", [SentenceInput("A dog.")]],
    "learn_text": ["notes", "A dog."],
    "mark_steps": ["heat", "leak"],
    "move_source": ["notes", "moved"],
    "observe": ["heat", [{"degrees": 2.0}]],
    "record_outcome": ["hunger", "eat", "food", 1.0],
    "repair": [],
    "report_pains": [[PainReport("hunger", 0.5)]],
    "report_resources": [[ResourceReport("food", 1.0)]],
    "sleep_stream": ["heat"],
    "store_records": [[{"size": 2}]],
    "store_sentence": ["A dog."],
    "store_sentences": [["A dog."]],
    "store_text": ["A dog."],
    "update_sentence": ["fox"],
}
KEYWORDS = {"mark_steps": {"first_step": 0}}
PUBLIC = [name for name, _ in inspect.getmembers(Memory, callable) if not name.startswith("_")]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with connect(tmp_path_factory.mktemp("grants") / "test.db") as store:
        memory = store.memory("ours")
        memory.store_sentence("A red fox.", id="fox", source="notes")
        record, _ = memory.store_records([{"size": 1, "kind": "ant"}, {"size": 9, "kind": "bee"}])
        memory.observe("heat", [{"degrees": 1.0}])
        memory.report_pains([PainReport("hunger", 1.0)])
        memory.record_outcome("hunger", "eat", "food", 1.0)
        memory.consolidate()
        writes = WRITES | {"update_record": [record.id, {"size": 3}]}
        yield store, store.keys.create("reader", read=["ours"]), store.keys.create("stranger", write=["theirs"]), writes


def test_every_public_method_is_listed_as_a_read_or_a_write(filled):
    assert sorted(READS | filled[3]) == PUBLIC


@pytest.mark.parametrize("method", PUBLIC)
def test_a_read_only_key_reads_and_changes_nothing(filled, method):
    store, reader, _, writes = filled
    before, call = store.engine.loader.head("ours"), getattr(store.caller(reader).memory("ours"), method)
    with nullcontext() if method in READS else pytest.raises(ForbiddenError, match="may not write"):
        call(*(READS | writes)[method], **KEYWORDS.get(method, {}))
    assert store.engine.loader.head("ours") == before


@pytest.mark.parametrize("method", PUBLIC)
def test_a_key_without_a_grant_is_refused_even_with_a_handle(filled, method):
    store, _, stranger, writes = filled
    handle = Memory(Gateway(store.engine, store.caller(stranger), "ours"))
    with pytest.raises(ForbiddenError):
        getattr(handle, method)(*(READS | writes)[method], **KEYWORDS.get(method, {}))


def test_a_caller_and_its_memories_expose_neither_the_engine_nor_the_keys(filled):
    caller = filled[0].caller(filled[1])
    attributes = [[name for name in vars(each) if not name.startswith("_")] for each in (caller, caller.memory("ours"))]
    assert attributes == [[], ["name"]]
