"""`pulsemem export` and `pulsemem import`, as real processes."""

from pulsemem.graph import connect

from ...graph.filling import answers, fill
from ..test_program import run


def test_a_memory_moves_to_another_store_under_another_name(location, memory, tmp_path):
    file, target = tmp_path / "out.jsonl", tmp_path / "target.db"
    fill(memory)
    assert run("export", file, "--store", location, "--memory", memory.name).returncode == 0
    assert run("import", file, "--store", target, "--as", "moved-here").returncode == 0
    with connect(target) as moved:
        assert answers(moved.memory("moved-here")) == answers(memory)

    file.write_bytes(file.read_bytes()[:-100])
    refused = run("import", file, "--store", tmp_path / "new.db")
    assert (refused.returncode, "cut short" in refused.stderr, (tmp_path / "new.db").exists()) == (1, True, False)
