"""Replaying committed feeds: the one way in which a cortex changes, in a server and in consolidation alike."""

from collections import deque
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter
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
_VALUES_AT_ONCE = 50_000
"""Steps are judged in parts of about this many values, so that the observations of few are held at a time."""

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
                steps = ((step, feed) for feed in run for step in orjson.loads(feed.content))
                while part := self._next_part(steps):
                    yield self._observe(part, action == "learn")
                continue
            for feed in run:
                if action == "sleep":
                    self.cortex.sleep()
                elif action == "mark":
                    marked, *arguments = orjson.loads(feed.content)
                    self.cortex.mark([_timed(step)[0] for step in marked], *arguments)
                else:
                    self.cortex.configure(read_settings(feed.content).cortex)
        self.position += len(feeds)

    def _next_part(self, steps: Iterator[tuple[StoredStep, FeedRow]]) -> list[tuple[StoredStep, FeedRow]]:
        part, width = [], len(self.cortex.inputs)
        for each in steps:
            part.append(each)
            width = max(width, len(each[0][0]))
            if len(part) * (width + 1) >= _VALUES_AT_ONCE:
                break
        return part

    def _observe(self, stored: list[tuple[StoredStep, FeedRow]], learn: bool) -> list[Entry]:
        timed = [_timed(step) for step, _ in stored]
        seen = self.cortex.observe([step for step, _ in timed], learn)
        return [
            (
                number,
                time,
                step[0],
                anomaly,
                alarm,
                dict(causes),
                *rest,
                dict(margins),
                reason,
                skipped,
                feed.stored_at,
                feed.serial,
            )
            for (step, time), (_, feed), (number, anomaly, alarm, causes, *rest, margins, reason, skipped) in zip(
                timed, stored, seen, strict=True
            )
        ]


def _timed(stored: StoredStep) -> tuple[Step, datetime | None]:
    values, label, text = stored
    time = text and datetime.fromisoformat(text)
    return Step(values, label, time and microseconds(time)), time
