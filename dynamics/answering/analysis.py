"""Working out all that the index needs of each episode by itself. This is the slow part of loading a memory."""

from array import array
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from itertools import chain, compress
from operator import add, eq

import numpy as np

from .arrays import Integers, distinct
from .columns import Column, Segment, joined_keys
from .episodes import Episode, settings_of, wording_of
from .hashed import hashed
from .labels import date_terms, has_relative_date, naming_terms, speaker_term
from .language import FUNCTION_WORDS
from .lexicon import term_marks
from .link_index import MOST_WORDS, linking_names
from .name_index import marked_names, name_columns
from .shapes import read_words
from .statements import topics_of
from .terms import Analyser, Term, bare_chunk
from .timeline import timeline_flags, voice_of
from .traits import REPEATED, traits_of_text

_MOST_CHUNKS, _MOST_LABELS = 200_000, 1_000


class _Vocabulary:
    """The terms that an analysis has met, by number."""

    def __init__(self, analyser: Analyser) -> None:
        self._analyser = analyser
        self._numbers: dict[str, int] = {}
        self.keys: list[str] = []
        self._marks = array("q")

    def encode_text(self, text: str) -> bytes:
        """Return the numbers of a text's terms, as packed 32-bit integers."""
        return self._encode(self._analyser.terms(text))

    def encode_labels(self, speaker: str | None, day: date | None, text: str) -> bytes:
        return self._encode([*map(speaker_term, self._naming(speaker)), *(date_terms(day, text) if day else ())])

    def encode_repeats(self, encoded: bytes) -> bytes:
        """Return a label for each term, other than a function word, that occurs more than once among these."""
        ordered = sorted(array("i", encoded))
        keys = dict.fromkeys(map(self.keys.__getitem__, compress(ordered, map(eq, ordered, ordered[1:]))))
        return self._encode([(REPEATED + key, REPEATED, key) for key in keys if key not in FUNCTION_WORDS])

    def speaker_keys(self, speaker: str | None) -> list[str]:
        return [key for key, _, _ in self._naming(speaker)]

    def column(self, numbers: Integers, sizes: Integers) -> Column:
        """Return the column of some rows, given the numbers of their terms."""
        used, codes = distinct(numbers), np.empty(len(self.keys), np.int32)
        codes[used] = np.arange(len(used))
        marks = np.frombuffer(self._marks, np.int64).reshape(-1, 2).take(used, 0)
        return Column(joined_keys(map(self.keys.__getitem__, used.tolist())), marks, codes.take(numbers), sizes)

    def _naming(self, speaker: str | None) -> list[Term]:
        return naming_terms(self._analyser.terms(speaker)) if speaker else []

    def _encode(self, terms: list[Term]) -> bytes:
        for key, kind, _ in terms:
            if key not in self._numbers:
                self._numbers[key] = len(self.keys)
                self.keys.append(key)
                self._marks.extend(term_marks(key, kind))
        return array("i", [self._numbers[key] for key, _, _ in terms]).tobytes()


class Analysis:
    """Turns episodes into segments. Its caches outlast a segment, as a load is many. Not thread-safe."""

    def __init__(self, analyser: Analyser) -> None:
        self._vocabulary = vocabulary = _Vocabulary(analyser)
        encode_bare = lru_cache(_MOST_CHUNKS)(vocabulary.encode_text)
        self._encode_chunk = lru_cache(_MOST_CHUNKS)(lambda chunk: encode_bare(bare_chunk(chunk)))
        """A chunk is what stands between spaces."""
        self._encode_labels = lru_cache(_MOST_LABELS)(vocabulary.encode_labels)
        self._speaker_keys = lru_cache(_MOST_LABELS)(vocabulary.speaker_keys)

    @property
    def size(self) -> int:
        """How many terms it has met."""
        return len(self._vocabulary.keys)

    @property
    def nbytes(self) -> int:
        return 3_000 + 150 * self.size + 300 * self._encode_chunk.cache_info().currsize

    def segment(self, episodes: Sequence[Episode]) -> Segment:
        terms, heading_starts, lengths = self._terms(episodes)
        traits = np.array([traits_of_text(episode.text) for episode in episodes], np.int64)
        np.bitwise_or.at(traits, np.arange(len(episodes)).repeat(terms.sizes), terms.marks[terms.codes, 0])
        names, topics, rows = [], [], []
        for episode in episodes:
            words = read_words(episode.text) if episode.text.count(" ") < MOST_WORDS else None
            phrases, found = linking_names(episode, words)
            names.append(marked_names(found))
            topics.append(topics_of(episode, words))
            stated = episode.place, episode.moment, episode.time is not None, bool(episode.titles)
            flags = timeline_flags(episode, phrases, found)
            rows.append((*stated, wording_of(episode), voice_of(episode), phrases, flags))
        listed = "place", "moment", "dated", "titled", "wording", "voice", "phrases", "timeline"
        arrays = dict(zip(listed, np.array(rows, np.int64).reshape(-1, len(listed)).T, strict=True))
        columns = {
            "terms": terms,
            "texts": Column.of_values([episode.text.encode() for episode in episodes]),
            "settings": Column.of_values(settings_of(episodes)),
            "sources": Column.of([() if episode.source is None else (episode.source,) for episode in episodes]),
            "speakers": Column.of([self._speaker_keys(episode.speaker) for episode in episodes]),
            "topics": hashed(Column.of(topics)),
        }
        arrays |= {"traits": traits, "heading_start": heading_starts, "length": lengths}
        return Segment(len(episodes), arrays, columns | name_columns(names))

    def _terms(self, episodes: Sequence[Episode]) -> tuple[Column, Integers, Integers]:
        """Return the terms of each episode's text, heading and labels, and where the first two of these end."""
        encode_chunk, encode_labels = self._encode_chunk, self._encode_labels
        texts = [b"".join(map(encode_chunk, episode.text.split())) for episode in episodes]
        headings = [encode_chunk(episode.heading) for episode in episodes]
        labels = [
            encode_labels(speaker, time and time.date(), text if time and has_relative_date(text) else "") + repeats
            for (text, _, _, speaker, time, *_), repeats in zip(
                episodes, map(self._vocabulary.encode_repeats, map(add, texts, headings)), strict=True
            )
        ]
        parts = texts, headings, labels
        flat = np.frombuffer(b"".join(chain.from_iterable(zip(*parts, strict=True))), np.int32)
        heading_starts, lengths, sizes = np.add.accumulate([list(map(len, part)) for part in parts], dtype=int) // 4
        return self._vocabulary.column(flat, sizes), heading_starts, lengths
