"""reStructuredText, through docutils. Sphinx's directives and roles keep their text, and nothing is included."""

import re
from typing import Any, ClassVar

from ....graph import TextFormat
from ..isolation import run_isolated
from ..lines import Lines

_DIRECTIVE = re.compile(r"\.\. +(?:\|[^|\n]+\| +)?([\w.:+-]{1,60}?) ?::")
_ROLE = re.compile(r":([\w.:+-]{1,60}):`")
_TITLED_TARGET = re.compile(r"(.*\S)\s*<[^<>]*>", re.DOTALL)
_OPTION = re.compile(r":[\w-]+:(\s|$)")
_LEFT_TO_DOCUTILS = {"csv-table", "list-table", "table", "replace", "unicode"}
_CODE = {
    "code",
    "code-block",
    "sourcecode",
    "doctest",
    "testcode",
    "math",
    "parsed-literal",
    "productionlist",
    "ipython",
}
_NOT_TEXT = {
    *("include", "literalinclude", "raw", "image", "toctree", "contents", "index", "meta", "highlight", "role"),
    *("default-role", "module", "currentmodule", "testsetup", "testcleanup", "tabularcolumns", "sectnum"),
}
_REMARKS = {"attention", "caution", "danger", "error", "hint", "important", "note", "seealso", "tip", "warning"}
_UNNAMED = {"function", "method", "class", "attribute", "data", "exception", "option", "only", "figure", "container"}
"""These directives are shown by their argument alone. Others, such as `deprecated`, are shown with their name."""
_PROSE_ROLES = {"ref", "doc", "term", "abbr", "dfn", "emphasis", "strong", "guilabel", "menuselection", "sub", "sup"}
_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "embed_stylesheet": False,
    "line_length_limit": 100_000,
}


def read_document(lines: Lines) -> tuple[str, TextFormat]:
    text = "".join(lines)
    return run_isolated(_to_html, text, len(text), "reStructuredText"), TextFormat.HTML


def _to_html(text: str) -> str:
    """This runs in the readers' own process, so what it registers with docutils affects no other user of docutils."""
    from docutils import core, nodes
    from docutils.parsers.rst import Directive, directives, roles

    class AnyDirective(Directive):
        has_content: ClassVar[bool] = True  # With no arguments or options declared, all of its block is content.

        def run(self) -> list[Any]:
            name, block = self.name.lower().rpartition(":")[2], list(self.content)
            head = 0 if self.content_offset >= self.lineno else block.index("") if "" in block else len(block)
            while head < len(block) and _OPTION.match(block[head]):
                head += 1
            if name in _NOT_TEXT:
                return []
            if name in _CODE:
                return [nodes.literal_block(text="\n".join(block[head:] or block))]
            body = nodes.definition()
            if name in _REMARKS:
                self.state.nested_parse(self.content, self.content_offset, body)
                return body.children
            self.state.nested_parse(self.content[head:], self.content_offset + head, body)
            argument = " ".join(line.strip() for line in block[:head] if not _OPTION.match(line))
            term = argument if name in _UNNAMED and argument else f"{name} {argument}"
            words = [nodes.Text(term)] if name in _UNNAMED else self.state.inline_text(term, self.lineno)[0]
            return [nodes.definition_list("", nodes.definition_list_item("", nodes.term("", "", *words), body))]

    def any_role(name: str, raw: str, text: str, *_: Any, **__: Any) -> tuple[list[Any], list[Any]]:
        titled, name = _TITLED_TARGET.fullmatch(text), name.lower()
        text = titled[1] if titled else text.rpartition(".")[2] if text.startswith("~") else text.lstrip("!")
        if name in ("pep", "rfc"):
            return [nodes.Text(f"{name.upper()} {text}")], []
        return [nodes.Text(text) if titled or name in _PROSE_ROLES else nodes.literal(text=text)], []

    for name in {name.lower() for name in _DIRECTIVE.findall(text)} - _LEFT_TO_DOCUTILS:
        directives.register_directive(name, AnyDirective)
    for name in set(_ROLE.findall(text)):
        roles.register_local_role(name, any_role)
    if max(map(len, text.split("\n"))) > _SETTINGS["line_length_limit"]:
        raise ValueError("a line is longer than 100,000 characters")
    return core.publish_parts(text, writer="html4css1", settings_overrides=_SETTINGS).get("body", "")
