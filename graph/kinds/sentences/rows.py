"""Stored rows as a segment holds them, beside what the index holds of them."""

import json
from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
import orjson

from ....dynamics.answering.columns import Column, Segment
from ....dynamics.answering.episodes import Episode
from .episodes import episode_of
from .tables import EpisodeRow

VECTORS = "vectors "
"""With an encoder's fingerprint, this names an array. A sentence without such a vector has a row of zeros."""

_OTHER_FIELDS = slice(EpisodeRow._fields.index("source"), EpisodeRow._fields.index("encoder"))


def segment_of(rows: Sequence[EpisodeRow], analyse: Callable[[Sequence[Episode]], Segment]) -> Segment:
    """Return the index's segment of some rows, with their other fields, their tags and their vectors."""
    segment = analyse(list(map(episode_of, rows)))
    tagged = [(row.source, row.speaker, row.key, row.metadata) for row in rows]
    tags = {fields: tags_of(*fields) for fields in set(tagged)}
    numbers = np.array([(row.serial, bool(row.key), row.superseded) for row in rows], np.int64).reshape(-1, 3)
    segment.arrays.update(zip(("serial", "keyed", "superseded"), numbers.T, strict=True))
    segment.columns.update(
        ids=Column.of_values([row.id.encode() for row in rows]),
        fields=Column.of_values([orjson.dumps(row[_OTHER_FIELDS]) for row in rows]),
        tags=Column.of([tags[fields] for fields in tagged]),
    )
    for at, row in enumerate(rows):
        if row.encoder and row.vector:
            if (name := VECTORS + row.encoder) not in segment.arrays:
                segment.arrays[name] = np.zeros((len(rows), len(row.vector)), np.int8)
            segment.arrays[name][at] = np.frombuffer(row.vector, np.int8)
    return segment


def tags_of(source: str | None, speaker: str | None, key: str | None, metadata: str | None) -> list[str]:
    """Return what a sentence has that a filter can ask for: its source, speaker and key, and its metadata's entries."""
    tags = [f"{name} {value}" for name, value in (("source", source), ("speaker", speaker), ("key", key)) if value]
    if metadata:
        for name, value in json.loads(metadata).items():
            members = [each for each in value if not isinstance(each, list | dict)] if isinstance(value, list) else []
            tags += metadata_tags(name, (value, *members))
    return tags


def metadata_tags(name: str, values: Iterable[Any]) -> list[str]:
    """Return a string for each value of an entry. As in JSON, 1 equals 1.0 but not true, and keys have no order."""
    digest = blake2b(name.encode(), digest_size=16).hexdigest()  # A long name must not be repeated for every value.
    return [digest + json.dumps(_canonical(value), sort_keys=True) for value in values]


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _canonical(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_canonical, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value
