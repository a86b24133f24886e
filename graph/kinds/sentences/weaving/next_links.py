"""The NEXT links, which chain the woven episodes of each source in order."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ....engine.kind import Batch
from ....stores.tables import PairRow
from ..tables import NEXT, PLACE, EpisodeRow

_BYTES_PER_EPISODE = 130


class NextLinks:
    """The place and serial of every woven episode, for the sources that batches have touched."""

    def __init__(self) -> None:
        self._chains: dict[str, list[tuple[int, int]]] = {}
        self.nbytes = 0

    def relink(self, batch: Batch, rows: Sequence[EpisodeRow], sign: int) -> None:
        """Plan the links that splice episodes into their sources, or with a negative sign out of them."""
        self._load(batch, list({row.source for row in rows if row.source and row.source not in self._chains}))
        links: Counter[PairRow] = Counter()
        for row in rows:
            if row.source is None:
                continue
            chain, entry = self._chains[row.source], (row.place, row.serial)
            at = bisect_left(chain, entry)
            if sign > 0:
                chain.insert(at, entry)
            around = [serial for _, serial in chain[max(at - 1, 0) : at + 2]]
            for pair in pairwise(around):
                links[PairRow(*pair)] += sign
            if len(around) == 3:
                links[PairRow(around[0], around[2])] -= sign
            if sign < 0:
                del chain[at]
            self.nbytes += sign * _BYTES_PER_EPISODE
        batch.edits.replace(NEXT, old=-links, new=+links)

    def before(self, source: str, place: int, serial: int, count: int) -> list[int]:
        """Return the serials of the episodes before one in its source, the nearest first."""
        at = bisect_left(chain := self._chains[source], (place, serial))
        return [serial for _, serial in reversed(chain[max(at - count, 0) : at])]

    def after(self, source: str, place: int, serial: int, count: int) -> list[int]:
        at = bisect_right(chain := self._chains[source], (place, serial))
        return [serial for _, serial in chain[at : at + count]]

    def _load(self, batch: Batch, sources: list[str]) -> None:
        self._chains |= {source: [] for source in sources}
        for serial, place, source in batch.tx.find(PLACE, batch.key, "source", sources):
            if source and serial <= batch.woven:
                self._chains[source].append((place, serial))
                self.nbytes += _BYTES_PER_EPISODE
        for source in sources:
            self._chains[source].sort()
