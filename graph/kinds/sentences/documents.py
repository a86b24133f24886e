"""A document's sentences, as rows to store."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from ... import limits
from ...errors import BadInputError
from ...text.budget import Budget
from ...text.names import document_names
from ...text.prose import Piece, read_plain
from ...validation import check_list, check_member, check_object, check_text, to_json
from .tables import EpisodeRow
from .types import SentenceInput, TextFormat, stored_field

_LONGEST_FIELD = 1_000
"""A longer field of the front matter can be found as text, but is not repeated in each sentence's metadata."""


def document_rows(text: str, format: TextFormat | str, calls: int = 1, **fields: Any) -> list[EpisodeRow]:
    """Split a checked text that may fill this many calls. Each sentence gets the `fields` of `SentenceInput`.

    The front matter and the page number join the metadata, where the caller's own keys come first. A document with a
    title or a file's name and no text is stored as that name.
    """
    front_matter, read = _read(text, check_member("format", format, TextFormat), calls)
    added = {name: value for name, value in front_matter.items() if len(to_json(value)) <= _LONGEST_FIELD}
    given = {} if fields.get("metadata") is None else check_object("metadata", fields["metadata"])
    if added:
        fields["metadata"] = added | given
    first = SentenceInput("-", **fields).to_row(now())
    pieces = check_list("The text's sentences", read, calls * limits.CALL_ITEMS)
    if not (pieces := pieces or list(map(Piece, document_names(first.metadata).about[:1]))):
        raise BadInputError("text holds no words.")
    budget = Budget(len(text), calls)
    budget.spend(len(to_json(added)) * len(pieces))
    on_page: dict[int | None, Any] = {None: first.metadata}
    for page in {piece.page for piece in pieces} - {None}:
        on_page[page] = stored_field("metadata", added | {"page": page} | given)[1]
        budget.spend(len(on_page[page]))
    return [
        first._replace(name=name, lead=lead, markup=markup, headings=above, metadata=on_page[page])
        for name, lead, markup, above, page in pieces
    ]


def _read(text: str, format: TextFormat, calls: int) -> tuple[dict[str, Any], Iterable[Piece]]:
    if format is TextFormat.PLAIN:
        return {}, read_plain(text)
    # These parsers take a while to import.
    from ...text.html import html_to_markdown
    from ...text.markdown import read_markdown

    if format is not TextFormat.MARKDOWN:
        text = html_to_markdown(check_text("HTML text", text, calls * limits.MARKDOWN_CHARACTERS, blank=True))
    return read_markdown(text, calls)


def now() -> str:
    return datetime.now(UTC).isoformat()
