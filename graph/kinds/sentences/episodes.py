"""A stored row as the episode that the index holds, and from which names and rivals are found."""

from datetime import datetime
from functools import lru_cache

from ....dynamics.answering.episodes import Episode
from ...text.names import document_names, linked_names
from ..times import microseconds
from .tables import EpisodeRow


def episode_of(row: EpisodeRow) -> Episode:
    """Return a row's episode. A document is about its title and aliases, or else about its outermost heading."""
    titles, tags = document_names(row.metadata)
    heading = row.headings or ""
    if row.headings:
        titles = titles or (row.headings.partition("\n")[0],)
        if "# " in (row.lead or ""):  # The heading that a sentence stands right under counts twice.
            heading += f" {row.heading}"
    heading = " ".join([heading, *(name for name in (*titles, *tags) if name not in heading)]).strip()
    time, moment = _parsed(row.time or row.stored_at)
    links = tuple(linked_names(row.markup))
    said = time if row.time else None
    return Episode(row.name, row.place, row.source, row.speaker, said, heading, titles, links, row.key, moment)


@lru_cache(maxsize=16)  # Sentences that were stored together have one time.
def _parsed(time: str) -> tuple[datetime, int]:
    parsed = datetime.fromisoformat(time)
    return parsed, microseconds(parsed)
