"""Upgrading what the release of format 1 really writes, while it is still running, and through kills."""

import io
import json
import os
import random
import subprocess
import sys
import tarfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from pulsemem.graph import ExportFile, SentenceFilter, connect
from pulsemem.graph.migration import sources, steps

from ..neo4j_server import DEFAULT_RELEASE, RELEASES, for_tests, run_neo4j
from .released import contents, story

RELEASED_COMMIT = "2ad5424"


@pytest.fixture(scope="session")
def released_source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    command = ["git", "archive", RELEASED_COMMIT, "graph", "dynamics"]
    archive = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"The commit {RELEASED_COMMIT} is not in this clone.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / "pulsemem", filter="data")
    (folder / "pulsemem/__init__.py").touch()  # So that nothing of the installed version is mixed in.
    return folder


@pytest.fixture(params=["sqlite", pytest.param("own Neo4j", marks=pytest.mark.slow)])
def empty_location(request, tmp_path, monkeypatch):
    """A format belongs to a whole database, so this Neo4j is not the one that other tests share."""
    if request.param == "sqlite":
        yield str(tmp_path / "old.db")
        return
    with run_neo4j(tmp_path / "neo4j", for_tests(RELEASES[DEFAULT_RELEASE])) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server.url
        server.process.kill()


@contextmanager
def released(source, location, count, export=""):
    """Yield what the release has stored, and a function that has it write again."""
    command = [sys.executable, "-P", Path(__file__).with_name("released.py"), location, str(count), export]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(source)}, **pipes) as process:
        try:
            yield json.loads(process.stdout.readline()), lambda: json.loads(process.communicate("\n")[0])
        finally:
            process.kill()


def expect_whole(store, held):
    ada, book = store.memory("ada"), store.memory("book")
    assert [memory.name for memory in store] == ["ada", "book"]
    assert contents(ada) == held
    tale = [sentence.text for sentence in book.sentences(SentenceFilter(source="tale")).items]
    assert tale == ["A new start.", "Another one.", *story(25, 1)]
    assert (ada.check(), book.check(), book.info().pending) == ([], [], 0)
    assert ada.predict_next("the miller sees")[0].word == "the"
    assert ada.associations("quokkas") == []


def test_a_store_opens_whole_after_a_crash_at_every_batch_and_the_old_process_cannot_write(
    released_source, empty_location, monkeypatch, caplog
):
    class Crash(BaseException):
        pass

    def crash(self, doing):
        report(self, doing)
        crashes.append(doing)
        if "weaving" not in doing or crashes.count(doing) == 1:
            raise Crash

    report, crashes = steps.Reporter.__call__, []
    monkeypatch.setattr(steps.Reporter, "__call__", crash)
    monkeypatch.setattr(sources, "_ITEMS_PER_BATCH", 20)
    with released(released_source, empty_location, 30) as (held, write_again), ExitStack() as stack:
        store = None
        while store is None:
            try:
                store = stack.enter_context(connect(empty_location))
            except Crash:
                assert len(crashes) < 200
        assert write_again() == []
        assert len(crashes) > 20
        assert "Upgrading to format 2" in caplog.text
        expect_whole(store, held)
        assert [(key.name, key.write) for key in store.keys.all()] == [("app", ("ada",))]
        store.sweep()
        store.memory("new").store_sentence("It goes on.")
        assert store.memory("new").delete()


def test_an_export_is_imported_whole(released_source, tmp_path):
    export = tmp_path / "old.jsonl"
    with released(released_source, str(tmp_path / "old.db"), 30, export) as (held, _):
        pass
    with connect(tmp_path / "new.db") as store:
        store.import_memories(ExportFile(export))
        expect_whole(store, held)


@pytest.mark.slow
def test_servers_that_upgrade_together_and_are_killed_leave_the_store_whole(released_source, empty_location):
    count = int(os.environ.get("PULSEMEM_TEST_UPGRADE_SENTENCES", 600))
    with released(released_source, empty_location, count) as (held, _):
        pass
    program = "import sys; from pulsemem.graph import connect; print(flush=True); connect(sys.argv[1]).close()"
    chance, patience, ended = random.Random(0), 0.05, [None]
    while ended != [0, 0]:
        servers = [
            subprocess.Popen([sys.executable, "-c", program, empty_location], stdout=subprocess.PIPE) for _ in range(2)
        ]
        for server in servers:
            server.stdout.readline()
        deadline = time.monotonic() + chance.uniform(0.5, 1) * (patience := 1.6 * patience)
        while time.monotonic() < deadline and None in [server.poll() for server in servers]:
            time.sleep(0.01)
        ended = [server.poll() for server in servers]
        for server in servers:
            server.kill()
            server.communicate()
        assert set(ended) <= {0, None}
    with connect(empty_location) as store:
        expect_whole(store, held)
