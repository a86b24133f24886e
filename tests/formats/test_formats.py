"""A database and an export of format 1, which every later version must open."""

import shutil
from pathlib import Path

from pulsemem.graph import ExportFile, connect

from ..graph.filling import NOON, steps

FOLDER = Path(__file__).parent


def expect_known_answers(memory):
    assert memory.check() == []
    assert memory.ask("Where does the monkey like to sit?").best.sentence.text == "It likes to sit on my head."
    assert memory.ask("小猫在哪里").best.sentence.heading == "Cats"
    assert memory.ask("Where do I live?").best.sentence.text == "I live in Bergen."
    old = memory.sentence("old")
    assert (old.superseded, old.speaker, old.time, old.metadata) == (True, "Ada", NOON, {"n": 2**63})
    assert (memory.ask("quokkas").matches, memory.associations("quokkas"), memory.stream("quokkas")) == ([], [], None)
    assert memory.predict_next("it likes")[0].word == "to"
    assert memory.classify([{"colour": "green", "grams": 1500}], ["fruit"])[0].predictions[0].value == "melon"
    assert [each.values for each in memory.history("pump").items] == [each.values for each in steps(0, 50)]
    assert memory.playback("pump", "level", [0, 1], 3) == [2, 3, 0]
    assert memory.observe("pump", steps(40, 50), id="second")[0].step == 40
    assert memory.suggest_goals("hunger")[0][:3] == ("hunger", "eat", "food")
    info = memory.consolidate()
    assert (info.sentence_count, info.record_count, info.pending, memory.check()) == (16, 4, 0, [])


def test_a_database_of_format_1_opens_and_answers(tmp_path):
    with connect(shutil.copy(FOLDER / "format-1.sqlite", tmp_path)) as store:
        assert [(key.name, list(key.write)) for key in store.keys.all()] == [("app", ["ada"])]
        expect_known_answers(store.memory("ada"))


def test_an_export_of_format_1_is_imported_and_answers(store, memory):
    store.import_memories(ExportFile(FOLDER / "format-1.jsonl"), {"ada": memory.name})
    expect_known_answers(memory)
