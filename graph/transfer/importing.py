"""Importing: filling new keys in batches, checking them, and giving them their names in one commit."""

import secrets
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial

import orjson

from ..engine.checking import check_head
from ..engine.engine import Engine, Progress
from ..engine.system_tables import (
    FORMAT_VERSION,
    IMPORT,
    MEMORY,
    ROOT,
    WEAVE,
    Head,
    ImportRow,
    MemoryRow,
    WeaveRow,
    abandon_import,
    new_memory,
    write_tallies,
)
from ..errors import BadInputError, ConflictError, NotFoundError, UnavailableError
from ..kinds.encoder import fingerprint_of
from ..migration import upgrade_imported, weave_again
from ..stores.backend import Mode, Transaction
from ..validation import check_name
from .lines import ExportFile, Opening, Run

LEASE_SECONDS = 600
"""An import that has not renewed its lease for this long counts as abandoned."""


def import_memories(engine: Engine, export: ExportFile, names: Mapping[str, str], progress: Progress | None) -> None:
    """Import memories, given by their name in the file and their name to be: all of them, or none."""
    if missing := names.keys() - set(export.names):
        raise NotFoundError(f"{export.path} holds no memory called {min(missing)!r}.")
    if len(set(names.values())) < len(names):
        raise BadInputError("Two memories cannot be imported under one name.")
    memories = {name: new_memory(check_name("The new name", new_name)) for name, new_name in names.items()}
    if taken := engine.backend.run(Mode.READ, lambda tx: tx.get(MEMORY, ROOT, list(names.values()))):
        raise _taken(min(taken).name)
    heads: list[Head] = []
    with _lease(engine, [memory.key for memory in memories.values()]) as token:
        memory, done = None, 0
        for part in export:
            if isinstance(part, Opening):
                if memory := memories.get(part.memory):
                    heads.append(_head(engine, memory, part))
                continue
            done += len(part.rows)
            if memory:
                with _blaming_file(export, memory):
                    engine.consolidator.write(partial(_fill, token, done, memory.key, part))
            if progress:
                progress(done, export.row_count)
        if sorted(head.key for head in heads) != sorted(memory.key for memory in memories.values()):
            raise BadInputError(f"Cannot import {export.path}: it changed while it was being read.")
        for at, head in enumerate(heads):
            with _blaming_file(export, head.memory):
                if export.version < FORMAT_VERSION:
                    heads[at] = head = upgrade_imported(engine, head)
                faults = engine.backend.run(Mode.READ, partial(check_head, engine, head))
            if faults:
                raise BadInputError(f"Cannot import {head.memory.name!r}: it fails its check. {faults[0]}")
        engine.backend.run(Mode.WRITE, partial(_publish, token, heads))
    if export.version < FORMAT_VERSION:
        weave_again(engine, list(names.values()))
    for head in heads:
        engine.segments.note_write(head.memory.name, 0, head.tally(engine.segments.kind.name).stored)


def _head(engine: Engine, memory: MemoryRow, opening: Opening) -> Head:
    settings = dict(opening.settings)
    if settings.get("encoder") is not None:  # A file does not choose which model is fetched and run.
        settings["encoder"] = f"{engine.encoder}@{fingerprint_of(str(settings['encoder']))}"
    stored = orjson.dumps(settings).decode()
    head = Head(
        memory._replace(revision=1, settings=stored, counts=write_tallies(opening.tallies), backlog=1),
        WeaveRow(memory.name, memory.key),
    )
    for kind, mark in opening.marks.items():
        head = head.marked(kind, mark)
    return head


@contextmanager
def _lease(engine: Engine, keys: list[str]) -> Iterator[str]:
    """List keys as being filled, for as long as this process lives. They are swept unless they get published."""
    backend, token, ending = engine.backend, secrets.token_hex(12), threading.Event()

    def renew(tx: Transaction) -> None:
        tx.update(IMPORT, ROOT, [_held(tx, token)._replace(expires_at=time.time() + LEASE_SECONDS)])

    def keep_renewing() -> None:
        while not ending.wait(LEASE_SECONDS / 10):
            with suppress(UnavailableError):
                backend.run(Mode.WRITE, renew)

    listed = ImportRow(token, keys, 0, time.time() + LEASE_SECONDS)
    backend.run(Mode.WRITE, lambda tx: tx.lock(IMPORT, ROOT, token, default=listed))
    renewer = threading.Thread(target=keep_renewing, name="pulsemem-import", daemon=True)
    renewer.start()
    try:
        yield token
    except BaseException:
        with suppress(UnavailableError):  # Then the lease runs out.
            backend.run(Mode.WRITE, lambda tx: abandon_import(tx, token))
            engine.journal.retired.update(keys)
        raise
    finally:
        ending.set()
        renewer.join()


def _held(tx: Transaction, token: str) -> ImportRow:
    if (row := tx.lock(IMPORT, ROOT, token)) is None:
        raise UnavailableError("The import stalled for so long that it was taken for abandoned; run it again.")
    return row


def _fill(token: str, done: int, key: str, run: Run, tx: Transaction) -> None:
    if (row := _held(tx, token)).rows < done:  # Otherwise an earlier try did commit.
        tx.update(IMPORT, ROOT, [row._replace(rows=done)])
        tx.create(run.table, key, run.rows)


def _publish(token: str, heads: list[Head], tx: Transaction) -> None:
    if any(row.key == head.key for head in heads[:1] for row in tx.get(MEMORY, ROOT, [head.memory.name])):
        return  # An earlier try did commit.
    _held(tx, token)
    for head in heads:
        if tx.lock(MEMORY, ROOT, head.memory.name, default=head.memory) != head.memory:
            raise _taken(head.memory.name)
    tx.create(WEAVE, ROOT, [head.weave for head in heads])
    tx.delete(ROOT, {IMPORT: [token]})


def _taken(name: str) -> ConflictError:
    return ConflictError(f"There is a memory called {name!r} already: delete it, or import under another name.")


@contextmanager
def _blaming_file(export: ExportFile, memory: MemoryRow) -> Iterator[None]:
    """Report any failure of a store or a recount as a fault of the file, such as a duplicate key or a dangling link."""
    try:
        yield
    except UnavailableError:
        raise
    except Exception as error:
        raise BadInputError(f"Cannot import {export.path}: the rows of {memory.name!r} do not fit together.") from error
