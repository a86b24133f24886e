"""A document's sentences, as rows to store."""

from datetime import UTC, datetime
from typing import Any

from ... import limits
from ...errors import BadInputError
from ...text.prose import read_plain
from ...validation import check_list
from .tables import EpisodeRow
from .types import SentenceInput, TextFormat


def document_rows(text: str, format: TextFormat, calls: int = 1, **fields: Any) -> list[EpisodeRow]:
    """Split a checked text that may fill this many calls. Each sentence gets the `fields` of `SentenceInput`."""
    if not isinstance(format, TextFormat):
        raise BadInputError(f"format must be a TextFormat, not {type(format).__name__}.")
    if format is TextFormat.MARKDOWN:
        from ...text.markdown import read_markdown  # Its parser takes a while to import.

        read = read_markdown(text, calls)
    else:
        read = read_plain(text)
    pieces = check_list("The text's sentences", read, calls * limits.CALL_ITEMS)
    if not pieces:
        raise BadInputError("text holds no words.")
    first = SentenceInput(pieces[0].text, **fields).to_row(now())
    return [first._replace(name=name, lead=lead, markup=markup, headings=above) for name, lead, markup, above in pieces]


def now() -> str:
    return datetime.now(UTC).isoformat()
