"""Goals of format 1 get an expected relief and a number of tries."""

import shutil
from pathlib import Path

import apsw
import pytest

from pulsemem.graph import ExportFile, connect
from pulsemem.graph.migration import goals

FORMATS = Path(__file__).parents[3] / "formats"


def ranked(memory):
    return [(goal.concept, goal.expected_relief, goal.tries) for goal in memory.suggest_goals("hunger")]


def test_the_kept_outcomes_of_an_export_are_counted(store, memory, monkeypatch):
    monkeypatch.setattr(goals, "_PAINS_PER_BATCH", 1)
    store.import_memories(ExportFile(FORMATS / "format-1.jsonl"), {"ada": memory.name})
    assert ranked(memory) == [("food", 0.5, 1), ("stone", 0, 1)]
    assert memory.check() == []
    memory.record_outcome("hunger", "eat", "food", 1)
    memory.consolidate()
    assert ranked(memory)[0] == ("food", 0.75, 2)
    assert memory.check() == []


def test_a_goal_whose_outcomes_are_no_longer_kept_is_judged_by_its_weight(tmp_path):
    path = shutil.copy(FORMATS / "format-1.sqlite", tmp_path)
    database = apsw.Connection(path)
    database.execute("DELETE FROM pulsemem_goalevent WHERE serial <= 2")
    database.close()
    with connect(path) as store:
        assert ranked(store.memory("ada")) == [("food", pytest.approx(0.225), 1), ("stone", 0, 1)]
