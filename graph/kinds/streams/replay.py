"""Replaying committed feeds: the one way in which a cortex changes, in a server and in consolidation alike."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import Any

import orjson

from ...errors import TransientError
from ...stores.backend import Transaction
from .checkpoints import load_cortex
from .history import Entry
from .settings import read_settings
from .tables import FEED, CheckpointRow, FeedRow, place

_PAGE = 64


class Replay:
    """A stream's cortex after the first `position` of its feeds."""

    def __init__(self, tx: Transaction, key: str, checkpoint: CheckpointRow) -> None:
        self.stream, self.position = checkpoint.stream, checkpoint.position
        self.cortex = load_cortex(tx, key, checkpoint)

    def missing(self, tx: Transaction, key: str, position: int) -> Iterator[list[FeedRow]]:
        """Yield the feeds that lead up to a position, a page at a time."""
        for start in range(self.position + 1, position + 1, _PAGE):
            wanted = [place(self.stream, each) for each in range(start, min(start + _PAGE, position + 1))]
            feeds = tx.get(FEED, key, wanted)
            if len(feeds) < len(wanted):  # A newer checkpoint has taken them in, or their commit is still in flight.
                raise TransientError("Some of a stream's latest steps are missing; run `pulsemem check`.")
            yield sorted(feeds)

    def apply(self, feeds: Sequence[FeedRow]) -> list[Entry]:
        """Apply the next feeds. Neighbours are computed together, which changes no output."""
        entries: list[Entry] = []
        for action, run in groupby(feeds, attrgetter("action")):
            if action in ("learn", "judge"):
                entries += self._observe(list(run), action == "learn")
                continue
            for feed in run:
                if action == "sleep":
                    self.cortex.sleep()
                else:
                    self.cortex.configure(read_settings(feed.content).cortex)
        self.position += len(feeds)
        return entries

    def _observe(self, feeds: list[FeedRow], learn: bool) -> list[Entry]:
        steps: list[Any] = [(step, feed.stored_at) for feed in feeds for step in orjson.loads(feed.content)]
        seen = self.cortex.observe([step[:2] for step, _ in steps], learn)
        parse = datetime.fromisoformat
        return [
            (number, time and parse(time), values, anomaly, alarm, dict(causes), label, confidence, expected, stored_at)
            for ((values, _, time), stored_at), (number, anomaly, alarm, causes, label, confidence, expected) in zip(
                steps, seen, strict=True
            )
        ]
