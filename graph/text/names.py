"""The names that a stored sentence takes from its document: what that is about, its tags and its wiki links."""

import json
import re
from typing import Any, NamedTuple

from ...dynamics.answering.memos import Memo

WIKI_LINK = re.compile(r"!?\[\[(?P<target>[^\[\]|\n]{1,256}?)(?:\\?\|(?P<shown>[^\[\]\n]{0,256}))?\]\](?!\()")
"""`[[Note]]`, `[[folder/Note#Section|shown words]]` or `![[Note]]`, but not the ordinary link `[[1]](#note)`."""

_CODE = re.compile(r"^ {4}.*|^(```|~~~)(?s:.*)|`[^`]*`", re.MULTILINE)
_ENDING = re.compile(r"(?<=.)\.[A-Za-z]\w{0,7}(\.gz)?$")
_MOST_NAMES = 32
_LONGEST_NAME = 256


class DocumentNames(NamedTuple):
    about: tuple[str, ...] = ()
    """The title, the file's name without its ending, and the aliases, in that order."""
    tags: tuple[str, ...] = ()


def document_names(metadata: str | None) -> DocumentNames:
    """Return the names in a sentence's stored metadata."""
    return _DOCUMENT_NAMES.function()(metadata) if metadata else _NO_NAMES


def _document_names(metadata: str) -> DocumentNames:
    if not any(f'"{key}"' in metadata for key in ("title", "file", "aliases", "tags")):
        return _NO_NAMES
    fields = json.loads(metadata)
    files = [file_title(name) for name in _names(fields.get("file"))]
    about = [*_names(fields.get("title")), *files, *_names(fields.get("aliases"))]
    return DocumentNames(tuple(dict.fromkeys(about)), tuple(_names(fields.get("tags"))))


_NO_NAMES = DocumentNames()
_DOCUMENT_NAMES = Memo(_document_names, entries=16, entry_bytes=500)
"""The sentences of a document come one after another, with the same metadata."""


def file_title(name: str) -> str:
    """Return a file's name without its folder and its ending."""
    return _ENDING.sub("", name.rpartition("/")[2])


def linked_names(markup: str | None) -> list[str]:
    """Return the notes that a sentence's wiki links lead to. Brackets in code are no link."""
    if not markup or "[[" not in markup:
        return []
    targets = (link["target"].partition("#")[0] for link in WIKI_LINK.finditer(_CODE.sub("", markup)))
    names = (target.rpartition("/")[2].strip().removesuffix(".md") for target in targets)
    return list(dict.fromkeys(filter(None, names)))


def _names(value: Any) -> list[str]:
    values = value[:_MOST_NAMES] if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, str) and each.strip() and len(each) <= _LONGEST_NAME]
