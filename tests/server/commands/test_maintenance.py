"""The commands that consolidate, check and repair every memory of a store."""

import pytest

from pulsemem.graph import connect
from pulsemem.graph.engine.system_tables import MEMORY, WEAVE
from pulsemem.graph.kinds.sentences.tables import EPISODE
from pulsemem.server.cli import main

from ...examples import MONKEY
from ...graph.engine.test_repair import delete_node


def test_damaged_memories_stop_no_other_and_are_repaired(tmp_path, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([*arguments, "--store", str(tmp_path / "test.db")])
        return ended.value.code, "".join(capsys.readouterr())

    with connect(tmp_path / "test.db") as store:
        for name, label in (("a", WEAVE), ("b", MEMORY), ("c", EPISODE), ("d", None)):
            store.memory(name).store_sentences(MONKEY)
            if label:
                delete_node(store, name, label)
        status, said = run("consolidate")
        assert (status, "'a' is damaged" in said, store.memory("d").info().pending) == (1, True, 0)
    status, said = run("check")
    assert (status, said.count("pulsemem repair"), "'d': equals its recount" in said) == (1, 3, True)
    assert run("repair", "--memory", "c") == (
        0,
        "'c': is repaired\n'c': 1 of the 12 sentences had been deleted from the store.\n",
    )
    assert (run("repair")[0], run("check")[0]) == (0, 0)
    assert "no memory called 'e'" in run("repair", "--memory", "e")[1]
