"""Vectors of sentences: a small write brings its own, and consolidation fills in the rest."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import orjson

from ...engine.gateway import Gateway
from ...engine.kind import Batch
from ...engine.pending_commit import PendingCommit
from ...engine.system_tables import Watermark
from ...errors import PulsememError
from ..encoder import encoder_of, fingerprint_of
from .tables import EPISODE, EpisodeRow

ENCODED_AT_ONCE = 32
"""A write of up to this many new sentences waits for their vectors."""

_ROWS_PER_BATCH = 1_000
_CHARACTERS_PER_BATCH = 25_000
"""About a second of encoding."""
_CHARACTERS_PER_CALL = 40
"""What starting the encoder costs, in the same measure."""
_COUNTER = "encoded "

Result = TypeVar("Result")
Encode = Callable[[PendingCommit, Sequence[EpisodeRow]], Sequence[EpisodeRow]]
"""Returns rows with their vectors, if the memory wants them. A plan calls it before it stages anything."""


class _VectorsNeededError(PulsememError):
    """Ends a plan, so that the encoder runs with no lock held."""


def write_encoded(gateway: Gateway, plan: Callable[[PendingCommit, Encode], Result], share: float = 0) -> Result:
    """Run a plan that stores sentences. It runs a second time if the memory turns out to want vectors."""
    vectors: dict[tuple[str, str], bytes] = {}

    def encode(pending: PendingCommit, rows: Sequence[EpisodeRow]) -> Sequence[EpisodeRow]:
        if (identity := orjson.loads(pending.settings).get("encoder")) is None:
            return rows
        ours = fingerprint_of(identity)
        texts = [_text(row) for row in rows if row.encoder != ours]
        if len(texts) > ENCODED_AT_ONCE:
            return rows
        if needed := {text for text in texts if (identity, text) not in vectors}:
            raise _VectorsNeededError(identity, needed)
        return [
            row if row.encoder == ours else row._replace(encoder=ours, vector=vectors[identity, _text(row)])
            for row in rows
        ]

    while True:
        try:
            return gateway.write(lambda pending: plan(pending, encode), share)
        except _VectorsNeededError as refusal:
            identity, needed = refusal.args
        vectors.update(((identity, text), encoder_of(identity).encode(text)) for text in needed)


def encoded_up_to(mark: Watermark, identity: str) -> int:
    """Return the serial up to which every sentence has a vector from this encoder."""
    return mark.counters.get(_COUNTER + fingerprint_of(identity), 0)


def fill_in(batch: Batch, mark: Watermark, identity: str, stored: int) -> Watermark:
    """Plan one batch of missing vectors, in place of any that another encoder made."""
    ours, room = fingerprint_of(identity), _CHARACTERS_PER_BATCH
    found = batch.tx.scan(EPISODE, batch.key, encoded_up_to(mark, identity), _ROWS_PER_BATCH)
    reached = stored if len(found) < _ROWS_PER_BATCH else min(found[-1].serial, stored)
    for row in found:
        if row.serial <= stored and row.encoder != ours:
            text = _text(row)
            batch.edits.updated[EPISODE].append(row._replace(encoder=ours, vector=encoder_of(identity).encode(text)))
            if (room := room - len(text) - _CHARACTERS_PER_CALL) < 0:
                reached = row.serial
                break
    others = {name: count for name, count in mark.counters.items() if not name.startswith(_COUNTER)}
    return mark._replace(counters=others | {_COUNTER + ours: reached})


def _text(row: EpisodeRow) -> str:
    return f"{row.headings}\n{row.name}" if row.headings else row.name
