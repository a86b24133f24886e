"""Episodes: the stored sentences, as arrays of terms."""

from array import array
from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Integers, Mask, Numbering, grown
from .traits import SAYS_LITTLE, traits_of_text

_PLACE_STEP = 2.0**-32
_WHOLE = ("place", "traits", "heading_start", "start", "size", "moment", "wording")
_RECORD = np.dtype([*((name, np.int64) for name in _WHOLE), ("length", np.float64), ("bulk", np.float64)])
"""An episode's properties lie together, so that reading the first brings the others into the processor's cache."""


class Episode(NamedTuple):
    """A sentence. `place` is unique among live episodes and gives their stored order."""

    text: str
    place: int
    source: str | None = None
    speaker: str | None = None
    time: datetime | None = None
    heading: str = ""
    """Words that count as if they followed the text."""
    titles: tuple[str, ...] = ()
    """What its document is about."""
    links: tuple[str, ...] = ()
    """The titles of the documents that it links to."""
    key: str | None = None
    moment: int = 0
    """Its time or else when it was stored, in microseconds."""


def wording_of(episode: Episode) -> int:
    """Return a hash of the text and the speaker, which copies of a sentence share. It holds only in this process."""
    return hash((episode.text.casefold().strip(" .!"), episode.speaker))


class EpisodeTerms(NamedTuple):
    """The terms of some episodes, end to end."""

    terms: Integers
    rows: Integers
    """For each term, the index of its episode among those read."""
    starts: Integers
    """For each episode, where its terms begin."""


class EpisodeTable:
    """The properties of the episodes, by slot. The last row stays blank, so slot -1 is no episode."""

    def __init__(self) -> None:
        self.used = 0
        self.live_count = 0
        self.live_length = 0
        self.alive = np.zeros(1, np.bool_)
        self.numbering = Numbering()
        self._terms = np.zeros(0, np.int32)
        self._terms_used = 0
        self.texts: Any = np.zeros(1, object)
        self._settings = np.zeros(1, object)
        """By slot: the fields of its `Episode` from `source` to `key`. Neighbours mostly share one tuple."""
        self._text_bytes = 0
        self._hold(np.zeros(1, _RECORD))

    @property
    def nbytes(self) -> int:
        """Return the size of the arrays."""
        arrays = self._records.nbytes + 17 * len(self.alive) + self.numbering.nbytes + self._terms.nbytes
        return arrays + self._text_bytes

    def informative(self) -> Mask:
        """Mark the episodes that are neither a question nor an empty reply."""
        return self.traits[: self.used] & SAYS_LITTLE == 0

    def episode(self, slot: int) -> Episode:
        """Return a live episode."""
        return Episode._make((self.texts[slot], self.place.item(slot), *self._settings[slot], self.moment.item(slot)))

    def append(
        self,
        episodes: Sequence[Episode],
        texts: list[bytes],
        headings: list[bytes],
        labels: list[bytes],
        term_traits: "array[int]",
    ) -> tuple[Integers, Integers]:
        """Store episodes with their encoded parts. Return all their terms, and the slot of each."""
        new = slice(self.used, self.used + len(episodes))
        if new.stop >= len(self.alive):
            self.alive = grown(self.alive, new.stop + 1)
            self._hold(grown(self._records, new.stop + 1))
            self.texts, self._settings = grown(self.texts, new.stop + 1), grown(self._settings, new.stop + 1)
        self._keep(new, episodes)
        parts = texts, headings, labels
        terms = np.frombuffer(b"".join(chain.from_iterable(zip(*parts, strict=True))), np.int32)
        heading_starts, lengths, sizes = np.add.accumulate([list(map(len, part)) for part in parts]) // 4
        self.heading_start[new], self.length[new], self._size[new] = heading_starts, lengths, sizes
        self.alive[new] = True
        self.wording[new] = list(map(wording_of, episodes))
        self._start[new] = np.add.accumulate(sizes) - sizes + self._terms_used
        self.place[new] = [episode.place for episode in episodes]
        self.bulk[new] = self.length[new] - _PLACE_STEP * self.place[new]
        self.traits[new] = [traits_of_text(episode.text) for episode in episodes]
        slots = np.arange(new.start, new.stop).repeat(sizes)
        np.bitwise_or.at(self.traits, slots, np.frombuffer(term_traits, np.int64)[terms])
        self._terms = grown(self._terms, self._terms_used + len(terms))
        self._terms[self._terms_used : self._terms_used + len(terms)] = terms

        self._terms_used += len(terms)
        self.used = new.stop
        self.live_count += len(episodes)
        self.live_length += sum(lengths.tolist())
        return terms, slots

    def kill(self, slots: Integers) -> None:
        """Mark distinct live slots as removed."""
        self.alive[slots] = False
        self.texts[slots] = self._settings[slots] = None
        self.live_count -= len(slots)
        self.live_length -= int(self.length[slots].sum())

    def read(self, slots: Integers) -> EpisodeTerms:
        """Return the terms of one slot or more."""
        sizes = self._size[slots]
        starts = np.add.accumulate(sizes) - sizes
        rows = np.arange(len(slots)).repeat(sizes)
        addresses = (self._start[slots] - starts).repeat(sizes)
        addresses += np.arange(len(rows))
        return EpisodeTerms(self._terms.take(addresses), rows, starts)

    def _keep(self, new: slice, episodes: Sequence[Episode]) -> None:
        shared: dict[tuple[object, ...], tuple[object, ...]] = {}
        settings = [shared.setdefault(fields := episode[2:-1], fields) for episode in episodes]
        self.texts[new] = texts = [episode.text for episode in episodes]
        self._settings[new] = np.fromiter(settings, object, len(episodes))
        self.moment[new] = [episode.moment for episode in episodes]
        self._text_bytes += sum(map(len, texts)) + 50 * len(texts) + 200 * len(shared)

    def _hold(self, records: NDArray[np.void]) -> None:
        """Name the columns. Index them and never `take` from them, which would copy a column whole."""
        self._records = records
        self.place: Integers = records["place"]
        self.moment: Integers = records["moment"]
        self.wording: Integers = records["wording"]
        self.traits: Integers = records["traits"]
        self.heading_start: Integers = records["heading_start"]
        self.length: Floats = records["length"]
        """The number of terms in the text and the heading. The labels follow them in `_terms`."""
        self.bulk: Floats = records["bulk"]
        """The length less a trifle for the place, so that of two like episodes the later is estimated higher."""
        self._start: Integers = records["start"]
        self._size: Integers = records["size"]
