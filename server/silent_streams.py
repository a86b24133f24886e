"""Counts the streams that are silent, for a metric. No write raises that alarm, so no request can count it."""

from bisect import bisect_right

from ..graph.engine.system_tables import MEMORY, ROOT, read_tallies
from ..graph.kinds.streams import silence
from ..graph.kinds.streams.kind import STREAMS
from ..graph.kinds.streams.tables import ACTIVITY
from ..graph.stores.backend import Transaction


class SilentStreams:
    """Reads a memory's streams again only after one of them was written to."""

    def __init__(self) -> None:
        self._deadlines: dict[tuple[str, int], list[int]] = {}
        """When each stream falls silent, in order, by a memory's key and the serial of its last write to a stream."""

    def count(self, tx: Transaction) -> int:
        known, current = self._deadlines, {}
        for memory in (row for page in tx.pages(MEMORY, ROOT) for row in page if STREAMS.name in row.counts):
            state = memory.key, read_tallies(memory)[STREAMS.name].stored
            if (deadlines := known.get(state)) is None:
                rows = (row for page in tx.pages(ACTIVITY, memory.key) for row in page)
                deadlines = sorted(row.silent_at for row in rows if row.silent_at)
            current[state] = deadlines
        self._deadlines, now = current, silence.now()
        return sum(bisect_right(deadlines, now) for deadlines in current.values())
