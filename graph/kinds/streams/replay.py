"""Replaying committed feeds: the one way in which a cortex changes, in a server and in consolidation alike."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import groupby, repeat
from operator import attrgetter, itemgetter
from typing import Any

import orjson

from ....dynamics.cortex import Cortex, Step
from ...stores.backend import Transaction
from ..times import microseconds
from .checkpoints import MissingPartError, load_cortex
from .history import Entry
from .settings import read_settings
from .tables import FEED, CheckpointRow, FeedRow, place

_PAGE = 64
_VALUES_AT_ONCE, _STEPS_AT_ONCE = 50_000, 512
"""Steps are judged in parts no larger than this. Objects that die young cost the garbage collector least."""

StoredStep = Sequence[Any]
"""A step's values, label and ISO time."""


class Replay:
    """A stream's cortex after the first `position` of its feeds."""

    def __init__(self, checkpoint: CheckpointRow, cortex: Cortex) -> None:
        self.stream, self.position, self.cortex = checkpoint.stream, checkpoint.position, cortex

    @classmethod
    def load(cls, tx: Transaction, key: str, checkpoint: CheckpointRow) -> "Replay":
        return cls(checkpoint, load_cortex(tx, key, checkpoint))

    def missing(self, tx: Transaction, key: str, position: int) -> Iterator[list[FeedRow]]:
        """Yield the feeds that lead up to a position, a page at a time."""
        for start in range(self.position + 1, position + 1, _PAGE):
            wanted = [place(self.stream, each) for each in range(start, min(start + _PAGE, position + 1))]
            feeds = tx.get(FEED, key, wanted)
            if len(feeds) < len(wanted):  # A newer checkpoint has taken them in, or their commit is still in flight.
                raise MissingPartError("Some of a stream's latest steps are missing; run `pulsemem repair`.")
            yield sorted(feeds)

    def catch_up(self, tx: Transaction, key: str, position: int) -> None:
        """Apply the feeds up to a position, and keep none of their observations."""
        for feeds in self.missing(tx, key, position):
            deque(self.apply(feeds), maxlen=0)

    def apply(self, feeds: Sequence[FeedRow]) -> Iterator[list[Entry]]:
        """Apply the next feeds, and yield their observations. Neighbours are computed together, which changes none."""
        for action, run in groupby(feeds, attrgetter("action")):
            if action in ("learn", "judge"):
                for part in self._parts(run):
                    yield self._observe(part, action == "learn")
                continue
            for feed in run:
                if action == "sleep":
                    self.cortex.sleep()
                elif action == "mark":
                    marked, *arguments = orjson.loads(feed.content)
                    self.cortex.mark(_timed(marked)[0], *arguments)
                else:
                    self.cortex.configure(read_settings(feed.content).cortex)
        self.position += len(feeds)

    def _parts(self, feeds: Iterable[FeedRow]) -> Iterator[list[tuple[StoredStep, FeedRow]]]:
        """Yield the steps of some feeds in parts, each step with its feed."""
        part, width = [], 0
        for feed in feeds:
            stored = orjson.loads(feed.content)
            part += zip(stored, repeat(feed))
            width = max(width, len(self.cortex.inputs), *map(len, map(itemgetter(0), stored)))
            size = min(_VALUES_AT_ONCE // (width + 1), _STEPS_AT_ONCE)
            while len(part) >= size:
                yield part[:size]
                del part[:size]
        if part:
            yield part

    def _observe(self, stored: list[tuple[StoredStep, FeedRow]], learn: bool) -> list[Entry]:
        steps, times = _timed(list(map(itemgetter(0), stored)))
        entries = []
        for (step, feed), time, seen in zip(stored, times, self.cortex.observe(steps, learn), strict=False):
            number, anomaly, alarm, causes, label, confidence, expected, margins, reason, skipped = seen
            entries.append(
                (
                    number,
                    time,
                    step[0],
                    anomaly,
                    alarm,
                    dict(causes) if causes else {},
                    label,
                    confidence,
                    expected,
                    {**margins},
                    reason,
                    skipped,
                    feed.stored_at,
                    feed.serial,
                )
            )
        return entries


def _timed(stored: list[StoredStep]) -> tuple[list[Step], Iterable[datetime | None]]:
    """Return steps as a cortex takes them, and their times as they were given."""
    if not any(map(itemgetter(2), stored)):
        return list(map(partial(tuple.__new__, Step), stored)), repeat(None)
    times = [text and datetime.fromisoformat(text) for _, _, text in stored]
    timed = zip(stored, times, strict=True)
    return [Step(values, label, time and microseconds(time)) for (values, label, _), time in timed], times
