"""Episodes: the stored sentences, as arrays of terms."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from .arrays import Floats, Integers, Mask, Scratch, grown
from .columns import Segment, Values
from .hashed import hash_of
from .traits import SAYS_LITTLE

_PLACE_STEP = 2.0**-32
_WHOLE = ("place", "traits", "heading_start", "start", "size", "moment", "wording")
_RECORD = np.dtype([*((name, np.int64) for name in _WHOLE), ("length", np.float64), ("bulk", np.float64)])
"""An episode's properties lie together, so that reading the first brings the others into the processor's cache."""
_DECODED_SETTINGS = 256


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
    """Return a hash of the text and the speaker, which copies of a sentence share."""
    return hash_of(f"{episode.speaker or ''}\0{episode.text.casefold().strip(' .!')}")


def settings_of(episodes: Sequence[Episode]) -> list[bytes]:
    """Return the fields of each episode from `source` to `key`, as JSON."""
    return [
        orjson.dumps((source, speaker, time and time.isoformat(), heading, titles, links, key))
        for _, _, source, speaker, time, heading, titles, links, key, _ in episodes
    ]


def _decode_settings(encoded: bytes) -> tuple[Any, ...]:
    source, speaker, time, heading, titles, links, key = orjson.loads(encoded)
    return source, speaker, time and datetime.fromisoformat(time), heading, tuple(titles), tuple(links), key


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
        self.scratch = Scratch()
        self._terms = np.zeros(0, np.int32)
        self._terms_used = 0
        self.texts = Values()
        self._settings = Values()
        self._decoded = lru_cache(_DECODED_SETTINGS)(_decode_settings)
        self._hold(np.zeros(1, _RECORD))

    @property
    def nbytes(self) -> int:
        """Return the size of the arrays."""
        arrays = self._records.nbytes + len(self.alive) + self.scratch.nbytes + self._terms.nbytes
        return arrays + self.texts.nbytes + self._settings.nbytes + 500 * self._decoded.cache_info().currsize

    def informative(self) -> Mask:
        """Mark the episodes that are neither a question nor an empty reply."""
        return self.traits[: self.used] & SAYS_LITTLE == 0

    def episode(self, slot: int) -> Episode:
        """Return a live episode."""
        settings = self._decoded(self._settings.encoded(slot))
        return Episode._make((self.texts[slot], self.place.item(slot), *settings, self.moment.item(slot)))

    def extend(self, segments: Sequence[Segment], term_numbers: Sequence[Integers]) -> None:
        """Put episodes in the next slots. Each segment comes with the lexicon's numbers of its terms."""
        if (size := self.used + sum([segment.size for segment in segments])) >= len(self.alive):
            self.alive = grown(self.alive, size + 1)
            self._hold(grown(self._records, size + 1))
        term_count = sum([len(segment.columns["terms"].codes) for segment in segments])
        self._terms = grown(self._terms, self._terms_used + term_count)
        for (count, arrays, columns), numbers in zip(segments, term_numbers, strict=True):
            new, (_, _, codes, sizes) = slice(self.used, self.used + count), columns["terms"]
            records = self._records[new]
            for name in ("place", "moment", "wording", "traits", "heading_start", "length"):
                records[name] = arrays[name]
            records["size"] = sizes
            records["start"] = np.add.accumulate(sizes, dtype=np.int64) - sizes + self._terms_used
            records["bulk"] = arrays["length"] - _PLACE_STEP * arrays["place"]
            self.alive[new] = True
            numbers.take(codes, out=self._terms[self._terms_used : self._terms_used + len(codes)], mode="clip")
            self._terms_used += len(codes)
            self.used = new.stop
            self.live_count += count
            self.live_length += int(arrays["length"].sum())
        self.texts.extend([segment.columns["texts"] for segment in segments])
        self._settings.extend([segment.columns["settings"] for segment in segments])

    def kill(self, slots: Integers) -> None:
        """Mark distinct live slots as removed."""
        self.alive[slots] = False
        self.texts.drop(slots)
        self._settings.drop(slots)
        self._decoded.cache_clear()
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
