"""Many processes on one store, and loads that are too large for one transaction."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from pulsemem.graph import ExportFile, SentenceFilter, SentenceInput, connect
from pulsemem.graph.engine.segments import read_segments
from pulsemem.graph.kinds.sentences.kind import SENTENCES

from ..graph.stored import counts, key_of
from ..neo4j_server import DEFAULT_RELEASE, RELEASES, run_neo4j
from .conftest import start_server
from .test_program import run

STORE = "mutation($m: String!, $t: String!) { storeSentence(memory: $m, text: $t) { id } }"
COUNT = "query($m: String!) { memory(name: $m) { sentenceCount } }"


@pytest.fixture(params=["sqlite", pytest.param("neo4j", marks=pytest.mark.slow)])
def unused_location(request, tmp_path, monkeypatch):
    """A store that nothing has connected to yet. Its Neo4j has a heap of 512 MB."""
    if request.param == "sqlite":
        yield str(tmp_path / "new.db")
        return
    with run_neo4j(tmp_path, RELEASES[DEFAULT_RELEASE], heap="512m") as server:
        for variable, value in server.env.items():
            monkeypatch.setenv(variable, value)
        monkeypatch.delenv("NEO4J_DATABASE", raising=False)
        yield server.url
        server.process.kill()


def test_three_servers_start_at_once_on_an_empty_store(unused_location):
    together = threading.Barrier(3, timeout=120)

    def serve_and_store(_):
        with start_server(unused_location, "default") as server:
            assert server.http.get("/readyz").status_code == 200
            server(STORE, t="A red fox.")
            together.wait()
            return server(COUNT)["sentenceCount"]

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(serve_and_store, range(3))) == [3] * 3
    with connect(unused_location) as restarted:
        assert (restarted.memory().consolidate().sentence_count, restarted.memory().check()) == (3, [])


@pytest.mark.slow
def test_twenty_writers_and_the_command_line_never_lock_each_other_out(serve, location, memory, tmp_path):
    server = serve()
    (tmp_path / "book.txt").write_text(" ".join(f"The fox number {number} ran home." for number in range(2_000)))

    def write(_):
        return next(sent for sent in count(1) if server(STORE, t="A red fox.") and learning.done())

    with ThreadPoolExecutor(21) as threads:
        learning = threads.submit(run, "learn", tmp_path / "book.txt", "--store", location, "--memory", memory.name)
        written = sum(threads.map(write, range(20)))
    assert learning.result().returncode == 0
    assert server(COUNT) == serve()(COUNT) == {"sentenceCount": 2_000 + written}
    assert (memory.consolidate().pending, memory.check()) == (0, [])


@pytest.mark.slow
def test_200_000_sentences_are_stored_moved_forgotten_and_deleted_in_bounded_batches(unused_location, tmp_path):
    with connect(unused_location) as store:
        memory = store.memory()
        memory.configure(weave=False)
        for start in range(0, 200_000, 50_000):
            lines = (f"Line {number} of a log that goes on and on." for number in range(start, start + 50_000))
            memory.store_sentences(SentenceInput(line, source="log") for line in lines)
        store.export_memories(tmp_path / "log.jsonl")
        store.import_memories(ExportFile(tmp_path / "log.jsonl"), {"default": "copy"})
        keys = [key_of(store, name) for name in ("default", "copy")]
    with connect(unused_location) as store:
        assert store.memory("copy").ask("Line 123456").best.sentence.text.startswith("Line 123456 ")
        assert store.memory().forget_sentences(where=SentenceFilter(source="log")) == 200_000
        store.memory("copy").delete()
    with connect(unused_location) as store:
        left = [set(counts(store, key)) for key in keys]
        assert (left, store.memory().check()) == ([{"Change", "IndexSegment"}, set()], [])
        # An empty segment tells a load that it need not read a range of serials.
        assert {segment.size for _, segment in read_segments(store.engine.backend, SENTENCES, keys[0], 200_000)} == {0}
