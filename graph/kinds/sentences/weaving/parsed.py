"""The episodes that one batch looks at, with the names and topics that questions find in them."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from .....dynamics.answering import Episode, topics_of
from .....dynamics.answering.names import names_with_speaker
from .....dynamics.answering.shapes import read_words
from .... import limits
from ....engine.kind import Batch
from ..episodes import episode_of
from ..tables import EPISODE, EpisodeRow


class Parsed(NamedTuple):
    """Names and topics are given by their numbers, in plain tuples, which cost the garbage collector little."""

    serial: int
    source: str | None
    place: int
    pronoun: str
    """The one that it begins with, if any."""
    about: tuple[int, ...]
    mentions: tuple[int, ...]
    spellings: tuple[str, ...]
    """Those of `about` and then of `mentions`."""
    topics: tuple[int, ...]
    episode: Episode


def parse(row: EpisodeRow) -> Parsed:
    episode = episode_of(row)
    read = read_words(episode.text)
    names, topics = names_with_speaker(episode, read), tuple(map(number_of, topics_of(episode, read)))
    if not (spellings := [name.text[: limits.NAME_CHARACTERS] for name in names.about + names.mentions if name.proper]):
        return Parsed(row.serial, row.source, row.place, names.pronoun, (), (), (), topics, episode)
    about, mentions = (tuple([number_of(name.key) for name in group if name.proper]) for group in names[:2])
    return Parsed(row.serial, row.source, row.place, names.pronoun, about, mentions, tuple(spellings), topics, episode)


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
