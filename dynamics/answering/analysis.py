"""Working out all that the index needs of each episode by itself. This is the slow part of loading a memory."""

from array import array
from collections.abc import Sequence
from datetime import date
from functools import cache
from itertools import chain

import numpy as np
from cachetools import FIFOCache

from .columns import Column, Segment, joined_keys
from .episodes import Episode, settings_of, wording_of
from .labels import date_terms, has_relative_date, naming_terms, speaker_term
from .lexicon import term_marks
from .link_index import MOST_WORDS, linking_names
from .name_index import name_columns
from .shapes import read_words
from .statements import topics_of
from .terms import Analyser, Term, bare_chunk
from .timeline import timeline_flags, voice_of
from .traits import traits_of_text

_MOST_CHUNKS = 200_000

_Marked = tuple[str, int, int]
"""A term's key, and its marks."""


class Analysis:
    """Turns episodes into segments. Not thread-safe."""

    def __init__(self, analyser: Analyser) -> None:
        self._analyser = analyser
        self._chunks: FIFOCache[str, tuple[_Marked, ...]] = FIFOCache(_MOST_CHUNKS)
        """The terms of what stands between spaces. They outlast a segment, as a load is many."""

    @property
    def nbytes(self) -> int:
        return 350 * len(self._chunks)

    def shrink(self, most_chunks: int) -> None:
        """Free the cache if it holds more than so many entries."""
        if len(self._chunks) > most_chunks:
            self._chunks = FIFOCache(_MOST_CHUNKS)

    def segment(self, episodes: Sequence[Episode]) -> Segment:
        terms, heading_starts, lengths = self._terms(episodes)
        traits = np.array([traits_of_text(episode.text) for episode in episodes], np.int64)
        np.bitwise_or.at(traits, np.arange(len(episodes)).repeat(terms.sizes), terms.marks[terms.codes, 0])
        names, topics, rows = [], [], []
        for episode in episodes:
            words = read_words(episode.text) if episode.text.count(" ") < MOST_WORDS else None
            phrases, found = linking_names(episode, words)
            names.append(found)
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
            "speakers": Column.of(list(map(cache(self._speaker_keys), [episode.speaker for episode in episodes]))),
            "topics": Column.of(topics),
        }
        arrays |= {"traits": traits, "heading_start": heading_starts, "length": lengths}
        return Segment(len(episodes), arrays, columns | name_columns(names))

    def _terms(self, episodes: Sequence[Episode]) -> tuple[Column, np.ndarray, np.ndarray]:
        """Return the terms of each episode's text, heading and labels, and where the first two of these end."""
        codes: dict[_Marked, int] = {}

        def encode(terms: Sequence[_Marked]) -> bytes:
            return array("i", [codes.setdefault(term, len(codes)) for term in terms]).tobytes()

        @cache
        def encode_chunk(chunk: str) -> bytes:
            return encode(self._chunk_terms(bare_chunk(chunk)))

        @cache
        def encode_labels(speaker: str | None, day: date | None, text: str) -> bytes:
            return encode(_marked([*map(speaker_term, self._naming(speaker)), *(date_terms(day, text) if day else ())]))

        parts = (
            [b"".join(map(encode_chunk, episode.text.split())) for episode in episodes],
            [encode_chunk(episode.heading) for episode in episodes],
            [
                encode_labels(speaker, time and time.date(), text if time and has_relative_date(text) else "")
                for text, _, _, speaker, time, *_ in episodes
            ],
        )
        flat = np.frombuffer(b"".join(chain.from_iterable(zip(*parts, strict=True))), np.int32)
        heading_starts, lengths, sizes = np.add.accumulate([list(map(len, part)) for part in parts], dtype=int) // 4
        marks = np.array([term[1:] for term in codes], np.int64).reshape(-1, 2)
        return Column(joined_keys([key for key, _, _ in codes]), marks, flat, sizes), heading_starts, lengths

    def _chunk_terms(self, bare: str) -> tuple[_Marked, ...]:
        try:
            return self._chunks[bare]
        except KeyError:
            terms = self._chunks[bare] = _marked(self._analyser.terms(bare))
            return terms

    def _naming(self, speaker: str | None) -> list[Term]:
        return naming_terms(self._analyser.terms(speaker)) if speaker else []

    def _speaker_keys(self, speaker: str | None) -> list[str]:
        return [key for key, _, _ in self._naming(speaker)]


def _marked(terms: Sequence[Term]) -> tuple[_Marked, ...]:
    return tuple([(key, *term_marks(key, kind)) for key, kind, _ in terms])
