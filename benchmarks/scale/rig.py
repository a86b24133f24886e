"""What the sections share: the text, the two stores, and memories that are filled once."""

import gc
import json
import os
import secrets
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import neo4j

from pulsemem.graph import Memory, SentenceInput, connect
from tests.neo4j_server import DEFAULT_RELEASE, HEAP, RELEASES, run_neo4j

from .corpus import Corpus
from .measuring import timed

STORES = {"sqlite": "SQLite", "neo4j": "Neo4j"}
"""Each store, and its name in a table."""

USUAL_SIZE = 100_000
_CALL_SENTENCES = 10_000


class Place(NamedTuple):
    """Where a memory is: `connect(location).memory(name)`."""

    location: str
    name: str


class Filled(NamedTuple):
    """A memory with `weave: false` that holds `rig.sentences(size)`. Sections may add a few of their own."""

    location: str
    name: str
    seconds: float
    """How long storing took."""
    disk_bytes: int | None


class Rig(ExitStack):
    """On SQLite each memory has a file of its own. Neo4j is started at its first use."""

    def __init__(
        self, data: Path, sizes: Sequence[int], stores: Sequence[str], short: bool, url: str | None, keep: Path | None
    ) -> None:
        super().__init__()
        self.data, self.sizes, self.stores, self.short = data, sizes, stores, short
        self.usual_size = max((size for size in sizes if size <= USUAL_SIZE), default=sizes[0])
        """The size for what is measured at only one."""
        self.corpus = Corpus(data)
        self.woven: dict[str, Place] = {}
        """For each store, a woven memory that one section leaves to the later ones."""
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="pulsemem-bench-")))
        """For files that end with the run."""
        self._url, self._keeps, self._home = url, keep is not None, keep or self.folder
        self._home.mkdir(parents=True, exist_ok=True)
        self._neo4j = self.enter_context(ExitStack())
        self._sentences: list[SentenceInput] = []

    def sentences(self, size: int) -> list[SentenceInput]:
        """Return the corpus's first sentences."""
        if size > len(self._sentences):
            self._sentences = self.corpus.sentences(size)
            gc.freeze()  # Or each collection during a timing would walk them.
        return self._sentences[:size]

    def fresh(self, store: str) -> Place:
        """Return a place for a new memory, which ends with the run."""
        return self._place(store, self.folder, lasting=False)

    def filled(self, store: str, size: int, meaning: bool = False) -> Filled:
        """Return the shared memory of this size, filling it at its first use."""
        note = self._home / f"{store}-{size}{'-meaning' * meaning}.json"
        if note.exists():
            found = Filled(*json.loads(note.read_text()))
            found = found._replace(location=self.neo4j_url) if store == "neo4j" else found
            with connect(found.location) as opened:
                if opened.memory(found.name).info():
                    return found
        place, sentences = self._place(store, self._home.resolve(), self._keeps), self.sentences(size)
        connect(place.location).close()
        weighed = store == "sqlite" or size >= USUAL_SIZE  # Neo4j's files grow in steps.
        empty = self.disk_bytes(place.location) if weighed else None
        with connect(place.location) as opened:
            opened.memory(place.name).configure(weave=False, meaning=meaning)
            seconds = timed(store_all, opened.memory(place.name), sentences)
            opened.memory(place.name).consolidate()  # Now a server's worker finds nothing to do.
        found = Filled(*place, seconds, None if empty is None else self.disk_bytes(place.location) - empty)
        note.write_text(json.dumps(found))
        return found

    def disk_bytes(self, location: str) -> int | None:
        """Return the size of a closed store's data and indexes, without logs, or None if it is the user's Neo4j.

        Our own Neo4j is restarted, since the Community edition has no other way to write out what it has cached.
        """
        if "://" not in location:
            return Path(location).stat().st_size
        if self._url:
            return None
        self._neo4j.close()
        vars(self).pop("driver", None)  # It is closed too.
        files = (self._home / "neo4j/data/databases/neo4j").rglob("*")
        size = sum(file.stat().st_size for file in files if file.is_file())
        self._start_neo4j(urlsplit(location).port)
        return size

    @cached_property
    def neo4j_url(self) -> str:
        return self._url or self._start_neo4j(0)

    @cached_property
    def driver(self) -> neo4j.Driver:
        """For a peer's own Cypher. The peer removes what it makes."""
        return self._neo4j.enter_context(open_driver(self.neo4j_url))

    @property
    def outlives_run(self) -> bool:
        """Whether Neo4j's data does, so that what is made there must be removed."""
        return bool(self._url or self._keeps)

    def describe_neo4j(self) -> str:
        agent = self.driver.get_server_info().agent.replace("/", " ")
        return f"{agent}, already running" if self._url else f"{agent}, with a heap of {HEAP}"

    def _start_neo4j(self, port: int) -> str:
        server = self._neo4j.enter_context(run_neo4j(self._home / "neo4j", RELEASES[DEFAULT_RELEASE], (port, 0)))
        if not self._keeps:
            self.callback(server.process.kill)  # The data ends with the run, so spare the slow, orderly stop.
        os.environ.update(server.env, NEO4J_DATABASE="neo4j")
        return server.url

    def _place(self, store: str, folder: Path, lasting: bool) -> Place:
        name = f"bench-{secrets.token_hex(4)}"
        if store == "sqlite":
            return Place(str(folder / f"{name}.db"), name)
        place = Place(self.neo4j_url, name)
        if not lasting and self.outlives_run:
            self.callback(_remove, place)
        return place


def open_driver(url: str, sort: Any = neo4j.GraphDatabase) -> Any:
    """Reach Neo4j with the credentials that pulsemem uses."""
    user, password = os.environ.get("NEO4J_USERNAME") or "neo4j", os.environ.get("NEO4J_PASSWORD")
    return sort.driver(url, auth=password and (user, password), notifications_min_severity="OFF")


def store_all(memory: Memory, sentences: Sequence[SentenceInput | str]) -> None:
    for start in range(0, len(sentences), _CALL_SENTENCES):
        memory.store_sentences(sentences[start : start + _CALL_SENTENCES])


def _remove(place: Place) -> None:
    with connect(place.location) as opened:
        opened.memory(place.name).delete()
