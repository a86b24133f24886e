"""Reading the YAML or TOML fields at the top of a Markdown document."""

import json
import math
import re
import tomllib
from collections.abc import Iterator
from typing import Any

import yaml

from .. import limits
from ..errors import TooLargeError
from .names import WIKI_LINK

_YAML = re.compile(
    r"""---[ \t]*\n(?=(?:#.*\n|[ \t]*\n)*+["']?\w[\w .-]*+["']?:\s)((?s:.*?))\n(?:---|\.\.\.)[ \t]*$""", re.M
)
"""Three dashes may also be a rule, so a key must follow them."""
_TOML = re.compile(r"\+\+\+[ \t]*\n((?s:.*?))\n\+\+\+[ \t]*$", re.MULTILINE)
_JSON_SCALAR = re.compile(r"true|false|0|-?[1-9]\d{0,14}|-?(?:0|[1-9]\d{0,6})\.\d{0,7}[1-9]")
"""A YAML value is a number or a boolean only if that keeps its spelling: `1.10`, `007` and `no` are text."""
_LISTS = {"tags": re.compile(r"[,\s]+"), "aliases": re.compile(r",")}
_OTHER_NAMES = {"tag": "tags", "alias": "aliases"}
_DEEPEST = 8


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Return a document's fields and the rest of it. What does not parse, or expands too far, stays in the text."""
    if not (found := _YAML.match(text) or _TOML.match(text)):
        return {}, text
    if len(found[1]) > limits.METADATA_CHARACTERS:
        raise TooLargeError(f"The front matter has more than {limits.METADATA_CHARACTERS:,} characters.")
    try:
        fields = _plain(tomllib.loads(found[1])) if found.re is _TOML else _YamlReader(found[1]).read()
    except (yaml.YAMLError, ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        return {}, f"{found[1]}\n{text[found.end() :]}"
    return dict(_normalised(fields)), text[found.end() :]


def spell_out(value: Any) -> str:
    """Return a field's value as words."""
    if isinstance(value, dict):
        return ", ".join(f"{name} {spell_out(part)}" for name, part in value.items())
    if isinstance(value, list):
        return ", ".join(filter(None, map(spell_out, value)))
    return "" if value is None else " ".join(value.split()) if isinstance(value, str) else json.dumps(value)


def _normalised(fields: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Make the title a string and the tags and aliases lists of strings, and leave out empty fields."""
    for name, value in fields.items():
        usual = _OTHER_NAMES.get(name.lower(), name.lower())
        if usual == "title":
            name, value = usual, spell_out(value)
        elif usual in _LISTS:
            each = map(spell_out, value) if isinstance(value, list) else _LISTS[usual].split(spell_out(value))
            name, value = usual, [word for text in each if (word := text.strip().removeprefix("#"))]
        if spell_out(value):
            yield name, value


def _plain(value: Any, depth: int = 0) -> Any:
    """Return a TOML value as JSON, with dates in ISO 8601."""
    if depth > _DEEPEST:
        raise ValueError
    if isinstance(value, dict):
        return {name: _plain(part, depth + 1) for name, part in value.items()}
    if isinstance(value, list):
        return [_plain(part, depth + 1) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if isinstance(value, str | int | float) else value.isoformat()


class _YamlReader:
    """Builds JSON values from YAML's nodes, and counts them, since an alias repeats a node any number of times."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._left = 2 * limits.METADATA_CHARACTERS

    def read(self) -> Any:
        return self._value(yaml.compose(self._source, yaml.BaseLoader), 0)

    def _value(self, node: Any, depth: int) -> Any:
        self._left -= len(node.value) + 1
        if self._left < 0 or depth > _DEEPEST:
            raise ValueError
        if isinstance(node, yaml.MappingNode):
            return {spell_out(self._value(key, depth + 1)): self._value(part, depth + 1) for key, part in node.value}
        if isinstance(node, yaml.SequenceNode):
            link = WIKI_LINK.fullmatch(self._source, node.start_mark.index, node.end_mark.index)
            self._left -= len(link[0]) if link else 0
            return link[0] if link else [self._value(part, depth + 1) for part in node.value]
        if node.style is None and node.value in ("", "~", "null"):
            return None
        return json.loads(node.value) if node.style is None and _JSON_SCALAR.fullmatch(node.value) else node.value
