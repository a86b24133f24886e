"""Learning, moving and forgetting a whole source of any size."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import count
from typing import Any, NamedTuple

from .. import limits
from ..engine.engine import Progress
from ..engine.gateway import MemoryHandle
from ..engine.kind import Kind
from ..engine.pending_commit import PendingCommit
from ..engine.split_write import Check, SplitWrite, split_rows
from ..engine.system_tables import Head
from ..errors import BadInputError, ConflictError, UnavailableError
from ..stores.backend import Transaction
from ..validation import check_text, naming
from .records.admitting import Admission
from .records.kind import RECORDS
from .records.revising import add_records
from .records.tables import RecordRow
from .records.values import check_values, pack, unpack
from .sentences.documents import document_rows, now
from .sentences.kind import SENTENCES
from .sentences.revising import replace_source
from .sentences.types import SentenceInput, TextFormat
from .sentences.vectors import Encode, write_encoded

_KINDS: Sequence[Kind[Any, Any]] = (SENTENCES, RECORDS)
_TRIES = 5
_LEAST_CHARACTERS_A_CALL = 2 * limits.CALL_ITEMS
"""A sentence has at least two characters. This bounds the calls that a text may fill, whatever its markup."""


@dataclass(frozen=True)
class Learned:
    """What a source holds now."""

    source: str
    kind: str
    """`sentences` or `records`."""
    count: int
    changed: bool


@dataclass(frozen=True)
class SourceState:
    """What a source holds. Its `digest` changes whenever one of its items does."""

    kind: str
    """`sentences`, or `records` if it holds no sentence."""
    count: int
    digest: str


class _SourceRow(NamedTuple):
    serial: int
    source: str | None


_SOURCES = {kind.name: kind.items.narrowed(_SourceRow) for kind in _KINDS}


class SourceApi(MemoryHandle):
    """Each `learn` method makes its input all that a source holds, and changes nothing if that is so already.

    All of the input is checked first. A change past one call's limit takes several commits, and repeating an
    interrupted call completes it. `lines` numbers the items for error messages.
    """

    def learn_text(
        self,
        source: str,
        text: str,
        format: TextFormat = TextFormat.PLAIN,
        *,
        metadata: Mapping[str, Any] | None = None,
        progress: Progress | None = None,
    ) -> Learned:
        check_text("text", text, limits.CALL_CHARACTERS * limits.SOURCE_PARTS, blank=True)
        calls = min(len(text) // _LEAST_CHARACTERS_A_CALL + 1, limits.SOURCE_PARTS)
        return self._learn(source, SENTENCES, document_rows(text, format, calls, metadata=metadata), progress)

    def learn_sentences(
        self,
        source: str,
        sentences: Iterable[SentenceInput],
        *,
        lines: Iterable[int] | None = None,
        progress: Progress | None = None,
    ) -> Learned:
        rows, stored_at = [], now()
        for line, sentence in zip(lines or count(1), sentences, strict=False):
            with naming(f"line {line}"):
                if sentence.id or sentence.key or sentence.source:
                    raise BadInputError(
                        "A sentence that is replaced with its source has no key, id or source of its own."
                    )
                rows.append(sentence.to_row(stored_at))
        return self._learn(source, SENTENCES, rows, progress)

    def learn_records(
        self,
        source: str,
        records: Iterable[Mapping[str, Any]],
        *,
        lines: Iterable[int] | None = None,
        progress: Progress | None = None,
    ) -> Learned:
        rows = []
        for line, record in zip(lines or count(1), records, strict=False):
            values = check_values(f"line {line}", record)
            with naming(f"line {line}"):
                rows.append(RecordRow(0, "", 0, None, *pack(values)))
        return self._learn(source, RECORDS, rows, progress)

    def holds_source(self, source: str) -> bool:
        """Return whether a source holds a sentence or a record. Unlike listing them, this loads nothing."""
        return self.source_state(source) is not None

    def source_state(self, source: str) -> SourceState | None:
        """Describe a source without loading the memory, or return None if it holds nothing."""
        _check_source(source)
        if (head := self._gateway.head()) is None:
            return None
        held = self._gateway.read(lambda tx: _held(PendingCommit(tx, head.memory), source))
        serials = {kind.name: sorted(row.serial for row in rows) for kind, rows in held.items() if rows}
        if not serials:
            return None
        digest = blake2b(repr((head.key, serials)).encode(), digest_size=16).hexdigest()
        return SourceState(next(iter(serials)), sum(map(len, serials.values())), digest)

    def source_names(self) -> list[str]:
        """List by name every source that holds a sentence or a record, without loading the memory."""

        def read(tx: Transaction, head: Head) -> list[str]:
            names: set[str] = set()
            for kind in _KINDS:
                stored, killed = head.tally(kind.name)
                dead = kind.dead(tx, head.key, killed)
                for page in tx.pages(_SOURCES[kind.name], head.key, last=stored):
                    names.update(row.source for row in page if row.source and row.serial not in dead)
            return sorted(names)

        head = self._gateway.head()
        return self._gateway.read(lambda tx: read(tx, head)) if head else []

    def move_source(self, source: str, to: str) -> int:
        """Give a source's sentences and records another source, which must be empty. Return how many there are."""
        _check_source(source)
        _check_source(to)
        moved: set[tuple[str, str]] = set()

        def plan(pending: PendingCommit) -> None:
            if not moved and any(_held(pending, to).values()):  # A later plan finds the parts that were moved there.
                raise ConflictError(f"The source {to!r} is in use.")
            for kind, rows in _held(pending, source).items():
                moved.update((kind.name, row.id) for row in rows)
                numbered = zip(count(pending.tally(kind).stored + 1), sorted(rows, key=lambda row: row.place))
                pending.add(kind, [row._replace(serial=serial, source=to) for serial, row in numbered])
                pending.kill(kind, [row.serial for row in rows])

        self._write_split([source, to], plan)
        return len(moved)

    def forget_source(self, source: str) -> dict[str, int]:
        """Forget a source's sentences and records in one commit. Return how many of each."""
        _check_source(source)
        return self._gateway.write(lambda pending: {kind.name: _kill(pending, kind, source) for kind in _KINDS})

    def _learn(self, source: str, kind: Kind[Any, Any], rows: list[Any], progress: Progress | None) -> Learned:
        _check_source(source)
        if not rows:
            raise BadInputError(f"There are no {kind.name} to learn.")
        rows = [row._replace(source=source) for row in rows]
        (_, share), *more = split_rows(kind, rows)
        admission = Admission(self._gateway, list(map(unpack, rows))) if kind is RECORDS else None

        def plan(pending: PendingCommit, encode: Encode = lambda _, rows: rows) -> bool:
            before = list(map(pending.tally, _KINDS))
            if admission:
                add_records(pending, rows, admission, source)
            else:
                replace_source(rows, pending, encode)
            _kill(pending, SENTENCES if admission else RECORDS, source)
            return list(map(pending.tally, _KINDS)) != before

        if progress:
            progress(0, len(rows))
        if more:
            changed = self._write_split([source], plan, progress).changed
        else:
            changed = write_encoded(self._gateway, plan, share)
        return Learned(source, kind.name, len(rows), changed)

    def _write_split(
        self, sources: list[str], plan: Callable[[PendingCommit], object], progress: Progress | None = None
    ) -> SplitWrite:
        """Commit a plan in parts, and plan it again if another writer changes one of the sources meanwhile."""
        for _ in range(_TRIES):
            write = SplitWrite(self._gateway, _KINDS, sources, plan)
            if write.commit(self._admission, progress):
                return write
        raise UnavailableError(f"The source {sources[0]!r} keeps changing while it is stored; try again.")

    def _admission(self, kind: Kind[Any, Any], rows: Sequence[Any]) -> Check:
        """Return the check of one part against the records that other writers have stored since it was planned."""
        if kind is not RECORDS:
            return lambda pending, replaced: None
        admission = Admission(self._gateway, list(map(unpack, rows)))
        return lambda pending, replaced: admission.check(pending, map(unpack, replaced), len(rows) - len(replaced))


def _check_source(source: str) -> None:
    check_text("source", source, limits.SOURCE_CHARACTERS)


def _held(pending: PendingCommit, source: str) -> dict[Kind[Any, Any], list[Any]]:
    return {kind: pending.live(kind, "source", [source]) for kind in _KINDS}


def _kill(pending: PendingCommit, kind: Kind[Any, Any], source: str) -> int:
    serials = [row.serial for row in pending.live(kind, "source", [source])]
    pending.kill(kind, serials)
    return len(serials)
