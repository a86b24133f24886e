"""The episodes that one batch looks at, with the names and topics that questions find in them."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from .....dynamics.answering import Episode, Names, names_of, topics_of
from .....dynamics.answering.shapes import read_words
from ....engine.kind import Batch
from ..episodes import episode_of
from ..tables import EPISODE, EpisodeRow


class Parsed(NamedTuple):
    serial: int
    episode: Episode
    names: Names
    topics: list[int]
    """The numbers of its topics."""


def parse(row: EpisodeRow) -> Parsed:
    episode = episode_of(row)
    read = read_words(episode.text)
    return Parsed(row.serial, episode, names_of(episode, read), list(map(number_of, topics_of(episode, read))))


def number_of(key: str) -> int:
    """Return the node key of a name or a topic: 62 bits of a hash, since the text may be too long for an index."""
    return int.from_bytes(blake2b(key.encode(), digest_size=8).digest()) >> 2


class ParsedEpisodes(dict[int, Parsed]):
    """By serial. It starts with the batch's own episodes, and reads others on request."""

    def __init__(self, batch: Batch, rows: Iterable[EpisodeRow]) -> None:
        super().__init__((row.serial, parse(row)) for row in rows)
        self._batch = batch

    def load(self, serials: Iterable[int]) -> None:
        """Read those of some episodes that are stored."""
        rows = self._batch.tx.get(EPISODE, self._batch.key, list(set(serials).difference(self)))
        self.update((row.serial, parse(row)) for row in rows)
