"""Sentences as text to read: a match's passage, and the context that an app puts in a prompt."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

import orjson

from ...text.prose import NEW_BLOCK
from .tables import EpisodeRow

NEIGHBOURS = 1, 2
"""How many sentences before and after a match the context has, if there is room."""
_CUT = "…"
_REPLACED = "[replaced] "


class Excerpt(NamedTuple):
    """A sentence that the context may show."""

    memory: str
    row: EpisodeRow
    previous: int | None
    """The place of the sentence before it in its source."""
    replaced: bool


def passage_of(rows: Sequence[EpisodeRow]) -> str:
    """Join neighbouring sentences as they were stored, and say who spoke wherever that changes."""
    parts = []
    for previous, row in zip([None, *rows], rows, strict=False):
        lead = (row.lead or "").lstrip() if previous is None else _joint(previous, row)
        if row.speaker != (previous and previous.speaker):
            lead = lead if previous is None or "\n" in lead else "\n"
            lead += f"{row.speaker}: " if row.speaker else ""
        parts.append(lead + (row.markup or row.name))
    return "".join(parts)


def context_of(groups: Sequence[Sequence[Excerpt]], most: int) -> str:
    """Write as many groups of sentences as fit, each whole or not at all. The first is cut if it must be."""
    sections: dict[tuple[str, str | None], dict[int, Excerpt]] = {}
    texts: dict[tuple[str, str | None], str] = {}
    several = len({excerpt.memory for group in groups for excerpt in group}) > 1
    length = -len(NEW_BLOCK)
    for group in groups:
        grown: dict[tuple[str, str | None], dict[int, Excerpt]] = {}
        for excerpt in group:
            key = excerpt.memory, excerpt.row.source
            if excerpt.row.place not in sections.get(key, ()):
                grown.setdefault(key, dict(sections.get(key, ())))[excerpt.row.place] = excerpt
        if texts and length + sum(len(excerpt.row.name) for excerpt in _added(grown, sections)) > most:
            continue
        written = {key: _section(excerpts, several) for key, excerpts in grown.items()}
        extra = sum(len(text) - len(texts[key]) if key in texts else len(text) + 2 for key, text in written.items())
        if length + extra > most:
            if not texts:
                return _cut(group[-1], several, most)
            continue
        sections |= grown
        texts |= written
        length += extra
    return NEW_BLOCK.join(texts.values())


def _added(
    grown: Mapping[tuple[str, str | None], dict[int, Excerpt]],
    sections: Mapping[tuple[str, str | None], dict[int, Excerpt]],
) -> list[Excerpt]:
    return [each for key, held in grown.items() for place, each in held.items() if place not in sections.get(key, ())]


def _cut(excerpt: Excerpt, several: bool, most: int) -> str:
    """Return the best match alone, without its source if need be, and cut if that is still too long."""
    whole, line = _section({0: excerpt}, several), _line(excerpt)
    return whole if len(whole) <= most else line if len(line) <= most else line[: most - 1] + _CUT


def _section(excerpts: Mapping[int, Excerpt], several: bool) -> str:
    """Write the sentences of one source in order, under a line that says where and when they are from."""
    lines: list[str] = []
    last: int | None = None
    ordered = [excerpts[place] for place in sorted(excerpts)]
    for origin, run in groupby(ordered, key=lambda excerpt: _origin(excerpt, several)):
        if origin or lines:
            lines.append(f"[{origin or 'undated'}]")
        for at, excerpt in enumerate(run):
            if at and excerpt.row.source is not None and excerpt.previous != last:
                lines.append(_CUT)
            lines.append(_line(excerpt))
            last = excerpt.row.place
    return "\n".join(lines)


def _origin(excerpt: Excerpt, several: bool) -> str:
    row = excerpt.row
    page = orjson.loads(row.metadata).get("page") if row.metadata and '"page"' in row.metadata else None
    place = " > ".join(
        filter(None, (excerpt.memory if several else None, row.source, *(row.headings or "").split("\n")))
    )
    day = row.time and datetime.fromisoformat(row.time).date().isoformat()
    return ", ".join(filter(None, (place, f"p. {page}" if isinstance(page, int) else None, day)))


def _line(excerpt: Excerpt) -> str:
    row = excerpt.row
    said = f"{row.speaker}: {row.markup or row.name}" if row.speaker else row.markup or row.name
    return _REPLACED + said if excerpt.replaced else said


def _joint(previous: EpisodeRow, row: EpisodeRow) -> str:
    """Return what stands between two sentences. If a paragraph's start is gone, its rest joins no other block."""
    if row.lead is None:
        return "\n"
    apart = previous.headings != row.headings or "\n" in (previous.markup or previous.name)
    return NEW_BLOCK if apart and "\n" not in row.lead else row.lead
