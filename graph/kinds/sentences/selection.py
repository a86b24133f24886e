"""A sentence filter, checked and put in the terms that a loaded memory is indexed by."""

from typing import NamedTuple

from ... import limits
from ...errors import BadInputError
from ...validation import check_ids, check_list, check_object, check_optional, check_time
from ..times import microseconds
from .rows import metadata_tags, tags_of
from .types import SentenceFilter


class Selection(NamedTuple):
    ids: list[str] | None
    tags: list[list[str]]
    """A sentence must have one tag of each list."""
    since: int | None
    until: int | None
    has_key: bool | None = None
    include_superseded: bool = False

    @property
    def is_empty(self) -> bool:
        return self[:-1] == _EVERYTHING[:-1]


_EVERYTHING = Selection(None, [], None, None)


def read_filter(where: SentenceFilter | None) -> Selection:
    """Check a filter."""
    if where is None:
        return _EVERYTHING
    if not isinstance(where, SentenceFilter):
        raise BadInputError(f"where must be a SentenceFilter, not {type(where).__name__}.")
    source = check_optional("where.source", where.source, limits.SOURCE_CHARACTERS)
    speaker = check_optional("where.speaker", where.speaker)
    tags = [[tag] for tag in tags_of(source, speaker, check_optional("where.key", where.key), None)]
    if where.metadata is not None:
        for key, value in check_object("where.metadata", where.metadata).items():
            tags.append(metadata_tags(key, [value]))
    if where.metadata_in is not None:
        for key, values in check_object("where.metadataIn", where.metadata_in).items():
            tags.append(metadata_tags(key, check_list(f"where.metadataIn.{key}", values)))
    since, until = (
        None if time is None else microseconds(check_time(f"where.{name}", time))
        for name, time in (("since", where.since), ("until", where.until))
    )
    if not isinstance(where.has_key, bool | None):
        raise BadInputError(f"where.hasKey must be true or false, not {type(where.has_key).__name__}.")
    ids = None if where.ids is None else check_ids("where.ids", where.ids)
    return Selection(ids, tags, since, until, where.has_key, bool(where.include_superseded))
