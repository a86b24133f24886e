"""The SQLite store's files: who may read them, and what happens if they cannot be written."""

import os
import stat
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import apsw
import pytest

from pulsemem.graph import ExportFile, UnavailableError, connect
from pulsemem.graph.stores.backend import ReadOnlyError

from ..filling import fill

_NOBODY = 65_534


def modes(path):
    return [stat.S_IMODE(os.stat(f"{path}{ending}").st_mode) for ending in ("", "-wal", "-shm")]


@pytest.fixture
def folder():
    """A folder that other users can enter, unlike pytest's own."""
    with tempfile.TemporaryDirectory() as made:
        os.chmod(made, 0o777)
        (path := Path(made, "stores")).mkdir()
        yield path


@contextmanager
def permissions(path, file_mode, folder_mode):
    """Set modes, and give up root's right to ignore them."""
    user = os.geteuid()
    path.chmod(file_mode)
    path.parent.chmod(folder_mode)
    os.seteuid(user or _NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)
        path.parent.chmod(0o700)
        path.chmod(0o600)


def test_a_new_store_is_for_its_owner_only_and_syncs_fully(tmp_path):
    (tmp_path / "link.db").symlink_to(path := tmp_path / "odd ?#%41 name.db")
    with connect(tmp_path / "link.db") as store:
        store.memory().store_sentence("A red fox.")
        assert modes(path) == [0o600] * 3
        assert store.engine.backend.execute("PRAGMA fullfsync") == [(1,)]
        ((version,),) = store.engine.backend.execute("SELECT sqlite_version()")
        assert tuple(map(int, version.split("."))) > (3, 51, 2)


@pytest.mark.parametrize(
    ("mode", "has_other_tables", "expected"), [(0o644, False, 0o600), (0o664, False, 0o664), (0o644, True, 0o644)]
)
def test_an_existing_store_is_made_private_unless_it_is_shared(tmp_path, mode, has_other_tables, expected):
    with closing(apsw.Connection(str(path := tmp_path / "old.db"))) as file:
        file.execute("CREATE TABLE theirs (name)" if has_other_tables else "VACUUM")
    path.chmod(mode)
    with connect(path) as store:
        assert modes(path) == [mode] * 3
        store.engine.backend.make_private()
        assert modes(path) == [expected] * 3


@pytest.mark.parametrize(("file_mode", "folder_mode"), [(0o444, 0o555), (0o444, 0o777), (0o666, 0o555)])
def test_a_read_only_store_is_asked_and_exported_and_refuses_writes(folder, file_mode, folder_mode):
    path, export = folder / "a.db", folder.parent / "a.jsonl"
    with connect(path) as store:
        fill(store.memory())
        store.memory().store_sentence("A red fox.")
        answer = store.memory().ask("fox")
    with permissions(path, file_mode, folder_mode), connect(path) as store:
        assert store.memory().ask("fox") == answer
        assert store.memory().check() == []
        store.export_memories(export)
        with pytest.raises(ReadOnlyError, match="read-only"):
            store.memory().store_sentence("A blue fox.")
    assert os.listdir(folder) == ["a.db"]
    with connect(folder / "b.db") as store:
        store.import_memories(ExportFile(export))
        assert store.memory().ask("fox") == answer


def test_a_reader_that_may_not_write_sees_later_writes(folder):
    with connect(path := folder / "a.db") as store:
        store.memory().store_sentence("A red fox.")
    with permissions(path, 0o444, 0o555):
        reader = connect(path)
        assert len(reader.memory().ask("fox").matches) == 1
    with connect(path) as store:
        store.memory().store_sentence("A blue fox.")
    with permissions(path, 0o444, 0o555), reader:
        assert len(reader.memory().ask("fox").matches) == 2


def test_a_store_that_may_not_be_read_says_so(folder):
    connect(path := folder / "a.db").close()
    with permissions(path, 0o000, 0o777), pytest.raises(UnavailableError, match="lacks permission"):
        connect(path)
