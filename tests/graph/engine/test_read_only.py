"""A store that refuses writes can still be asked and exported."""

import pytest

from pulsemem.graph import ExportFile, connect
from pulsemem.graph.stores.backend import Mode, ReadOnlyError

from ..filling import fill


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_reads_and_exports_need_no_write_even_with_work_pending(monkeypatch, tmp_path, store, other, memory):
    def transaction(mode):
        if mode in (Mode.WRITE, Mode.BULK):
            raise ReadOnlyError("The store is read-only.")
        return real(mode)

    fill(memory)
    real, frozen = other.engine.backend.transaction, other.memory(memory.name)
    monkeypatch.setattr(other.engine.backend, "transaction", transaction)
    assert frozen.ask("Where do I live?").matches[0].sentence.text == "I live in Bergen."
    with pytest.raises(ReadOnlyError, match=r"read-only\.$"):
        frozen.store_sentence("No.")
    other.export_memories(tmp_path / "out.jsonl")
    with connect(tmp_path / "copy.db") as copy:
        copy.import_memories(ExportFile(tmp_path / "out.jsonl"))
        assert copy.memory(memory.name).sentences().items == frozen.sentences().items
    assert "quokkas guard" not in (tmp_path / "out.jsonl").read_text().lower()
    memory.consolidate()
    memory.store_sentence("My monkey is not woven yet.")
    assert frozen.recall("my monkey").words
