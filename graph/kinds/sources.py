"""Learning and forgetting a whole source of any size. One that is too large for a call is kept in parts."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from .. import limits
from ..engine.engine import Progress
from ..engine.gateway import MemoryHandle
from ..engine.items import characters_of, share_of_call
from ..engine.kind import Kind
from ..engine.pending_commit import PendingCommit
from ..engine.system_tables import Head
from ..errors import BadInputError, TooLargeError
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

_PART = re.compile(r"//part-\d+$")
_LEAST_CHARACTERS_A_CALL = 2 * limits.CALL_ITEMS
"""A sentence has a letter and an end. So a text is allowed calls by its length, and its markup cannot blow up."""


@dataclass(frozen=True)
class Learned:
    """What a source holds now."""

    source: str
    kind: str
    """`sentences` or `records`."""
    count: int
    changed: bool


def whole_source(source: str) -> str:
    """Return the source that a part belongs to, or any other as it is."""
    return _PART.sub("", source)


class SourceApi(MemoryHandle):
    """Each `learn` method makes its input all that a source holds, and changes nothing if that is so already.

    All of the input is checked first. Each part is then one commit, so repeating an interrupted call completes it.
    `lines` numbers the items for error messages.
    """

    def learn_text(
        self, source: str, text: str, format: TextFormat = TextFormat.PLAIN, *, progress: Progress | None = None
    ) -> Learned:
        check_text("text", text, limits.CALL_CHARACTERS * limits.SOURCE_PARTS)
        rows = document_rows(text, format, min(len(text) // _LEAST_CHARACTERS_A_CALL + 1, limits.SOURCE_PARTS))
        return self._learn(source, SENTENCES, rows, progress)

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
        names = _part_names(source)

        def holds(tx: Transaction, head: Head) -> bool:
            live = PendingCommit(tx, head.memory).live
            return bool(live(SENTENCES, "source", names) or live(RECORDS, "source", names))

        head = self._gateway.head()
        return head is not None and self._gateway.read(lambda tx: holds(tx, head))

    def forget_source(self, source: str) -> dict[str, int]:
        """Forget a source's sentences and records, in all its parts, in one commit. Return how many of each."""
        names = _part_names(source)
        return self._forget({SENTENCES: names, RECORDS: names})

    def _learn(self, source: str, kind: Kind[Any, Any], rows: list[Any], progress: Progress | None) -> Learned:
        names = _part_names(source)
        if _PART.search(source):
            raise BadInputError(f"The source {source!r} is named like a part of {whole_source(source)!r}.")
        if not rows:
            raise BadInputError(f"There are no {kind.name} to learn.")
        parts = list(_cut(rows, len(names[-1])))
        if len(parts) > len(names):
            raise TooLargeError(f"The {kind.name} would fill {len(parts):,} calls; the limit is {len(names):,}.")
        if kind is RECORDS and len(parts) > 1:
            self._admit_whole(rows, names)
        changed, done = False, 0
        for name, part in zip(names, parts, strict=False):
            if progress:
                progress(done, len(rows))
            changed |= self._replace(kind, [row._replace(source=name) for row in part])
            done += len(part)
        stale = self._forget({SENTENCES: names, RECORDS: names, kind: names[len(parts) :]})
        return Learned(source, kind.name, len(rows), changed or any(stale.values()))

    def _admit_whole(self, rows: list[RecordRow], names: Sequence[str]) -> None:
        """Refuse now what a later part would be refused for, after the earlier ones were stored."""
        admission = Admission(self._gateway, list(map(unpack, rows)))

        def plan(pending: PendingCommit) -> None:
            held = pending.live(RECORDS, "source", names)
            admission.check(pending, map(unpack, held), len(rows) - len(held))

        self._gateway.write(plan)

    def _replace(self, kind: Kind[Any, Any], rows: list[Any]) -> bool:
        admission = Admission(self._gateway, list(map(unpack, rows))) if kind is RECORDS else None

        def plan(pending: PendingCommit, encode: Encode) -> bool:
            before = pending.tally(kind)
            if admission:
                add_records(pending, rows, admission, rows[0].source)
            else:
                replace_source(rows, pending, encode)
            return pending.tally(kind) != before

        return write_encoded(self._gateway, plan, share_of_call(kind.name, rows))

    def _forget(self, sources: Mapping[Kind[Any, Any], Sequence[str]]) -> dict[str, int]:
        def plan(pending: PendingCommit) -> dict[str, int]:
            held = {
                kind: [row.serial for row in pending.live(kind, "source", names)] for kind, names in sources.items()
            }
            for kind, serials in held.items():
                pending.kill(kind, serials)
            return {kind.name: len(serials) for kind, serials in held.items()}

        return self._gateway.write(plan)


def _part_names(source: str) -> list[str]:
    """No file's path holds two slashes in a row, so no part has another file's name."""
    check_text("source", source, limits.SOURCE_CHARACTERS)
    return [source, *(f"{source}//part-{number}" for number in range(2, limits.SOURCE_PARTS + 1))]


def _cut(rows: Sequence[Any], source_length: int) -> Iterator[Sequence[Any]]:
    start = size = 0
    for at, row in enumerate(rows):
        length = characters_of([row]) + source_length
        if length > limits.CALL_CHARACTERS:
            raise TooLargeError(f"One item has {length:,} characters; the limit is {limits.CALL_CHARACTERS:,}.")
        if (size := size + length) > limits.CALL_CHARACTERS or at - start == limits.CALL_ITEMS:
            yield rows[start:at]
            start, size = at, length
    yield rows[start:]
