"""Converting HTML to Markdown: the text that a browser would show, with its headings, lists, code and tables."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any
from urllib.parse import quote

from lxml import etree

from ..errors import TooLargeError

Element = Any

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = frozenset(
    [
        "address",
        "article",
        "aside",
        "blockquote",
        "body",
        "caption",
        "center",
        "dd",
        "details",
        "div",
        "dl",
        "dt",
        "fieldset",
        "figcaption",
        "figure",
        "footer",
        "form",
        "h1",
        "h2",
        "h3",
        "h4",
        "h5",
        "h6",
        "header",
        "hr",
        "li",
        "main",
        "ol",
        "p",
        "pre",
        "section",
        "summary",
        "table",
        "tbody",
        "td",
        "tfoot",
        "th",
        "thead",
        "tr",
        "ul",
    ]
)
_UNSHOWN = frozenset(
    ["head", "iframe", "nav", "noscript", "object", "rp", "script", "select", "style", "svg", "template", "title"]
)
_UNSHOWN_ROLES = ("navigation", "search")
_UNSHOWN_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_MENU = re.compile(r"(?:nav|navbar|menu|breadcrumbs?|\btoc|\btoctree|sidebar)(?![a-z])", re.IGNORECASE)
_SPECIAL = re.compile(r"[\\`*\[\]<~|]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|[!#]$")
_BLOCK_MARK = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[#>+=-]))", re.MULTILINE)
_SPACE = re.compile(r"\s+")
_BACKTICKS = re.compile(r"`+")
_WIDEST_SPAN = 32
_REPEATED_COLUMNS = 8
_REPEATED_CHARACTERS = 64
"""A cell that spans rows is repeated in each, if it is in the first columns and no longer than this."""
_DEEPEST_INDENT = 14
"""Lists and quotations below this depth are read as paragraphs."""
_PERMALINK_SIGNS = ("", "#", "¶", "§", "🔗", "\uf0c1", "\u200b")


def html_to_markdown(html: str) -> str:
    """Convert a page. If it marks its main content, only that is kept. Its title becomes front matter."""
    if (root := _parse(html)) is None:
        return ""
    title = _SPACE.sub(" ", root.findtext("head/title") or "").strip()
    marked = root.xpath("(//main | //*[@role='main'])[not(@hidden) and normalize-space()]")
    front_matter = [f"---\ntitle: {json.dumps(title, ensure_ascii=False)}\n---"] if title else []
    return "\n\n".join([*front_matter, *_contents(marked[0] if len(marked) == 1 else root, 0)])


def fragment_to_markdown(html: str) -> str:
    """Convert an HTML block of a Markdown document. The result holds no HTML."""
    root = _parse(html)
    return "" if root is None else "\n\n".join(_contents(root, 0))


def escape(text: str) -> str:
    """Return Markdown that reads as this paragraph of plain text."""
    return _paragraph([_SPECIAL.sub(r"\\\g<0>", text)])


def _fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in _BACKTICKS.findall(code))])
    return f"{fence}\n{code}\n{fence}"


def _parse(html: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True)
    root = etree.fromstring(html.encode(), parser) if html.strip() else None
    if parser.error_log.filter_from_fatals():  # The parser has dropped the rest of the text.
        raise TooLargeError("The HTML nests elements deeper than 255 levels, or has one text past 10 MB.")
    return root


def _is_shown(element: Element) -> bool:
    return not (
        element.tag in _UNSHOWN
        or element.get("hidden") not in (None, "until-found")
        or element.get("role") in _UNSHOWN_ROLES
        or _UNSHOWN_STYLE.search(element.get("style", ""))
    )


def _contents(element: Element, depth: int) -> list[str]:
    """Return the Markdown blocks of what an element holds. `depth` counts the lists and quotations around it."""
    blocks, run = [], [_escaped(element.text)]
    for child in element:
        if not _is_shown(child):
            pass
        elif child.tag in _BLOCKS or (len(child) and next(child.iterdescendants(*_BLOCKS), None) is not None):
            blocks += _paragraph(run), *_block(child, depth)
            run = []
        else:
            run.append(_inline(child))
        run.append(_escaped(child.tail))
    return list(filter(None, [*blocks, _paragraph(run)]))


def _block(element: Element, depth: int) -> list[str]:
    tag = element.tag
    if tag in _HEADINGS:
        return [f"{'#' * int(tag[1])} {escape(_line(element))}"]
    if tag == "pre":
        return [_fenced(_text(element).strip("\n"))]
    if tag == "table" and (rows := _data_rows(element)):
        return [*(escape(_line(caption)) for caption in element.iterfind("caption")), "\n".join(_table(rows))]
    if depth < _DEEPEST_INDENT:
        if tag == "blockquote":
            return [textwrap.indent("\n\n".join(_contents(element, depth + 1)), "> ", lambda _: True)]
        if tag in ("ul", "ol") and not (element.text or "").strip():
            return ["\n".join(_list_items(element, depth + 1))]
        if tag == "dl" and element.find("dt") is not None:
            return list(_definitions(element, depth + 1))
    return _contents(element, depth)


def _list_items(element: Element, depth: int) -> Iterator[str]:
    start = element.get("start", "")
    marks = (f"{each.get('class')} {each.get('id')}" for each in (element, *islice(element.iterancestors(), 2)))
    is_menu = any(map(_MENU.search, marks))
    for number, item in enumerate(element, int(start) if start.isdecimal() and len(start) < 7 else 1):
        blocks = _block(item, depth) if _is_shown(item) and not _is_menu_entry(item, is_menu) else []
        if blocks := list(filter(None, [*blocks, _paragraph([_escaped(item.tail)])])):
            yield _list_item(f"{number}. " if element.tag == "ol" else "- ", blocks)


def _is_menu_entry(item: Element, is_menu: bool) -> bool:
    """Return whether a list item holds nothing but links: any links in a menu, and otherwise those within the page."""
    links = item.xpath(".//a[not(ancestor::a)]" + ("" if is_menu else "[starts-with(@href, '#')]"))
    return bool(links) and "".join("".join(map(_text, links)).split()) == "".join(_text(item).split())


def _definitions(element: Element, depth: int) -> Iterator[str]:
    """Yield a list item for each term, so that the term is the subject of its definition."""
    terms: list[str] = []
    blocks: list[str] = []
    for child in filter(_is_shown, element):
        if child.tag == "dt" and blocks:
            yield _list_item("- ", [escape(", ".join(terms)), *blocks])
            terms, blocks = [], []
        if child.tag == "dt":
            terms.append(_line(child))
        else:
            blocks += _block(child, depth)
    yield _list_item("- ", [escape(", ".join(terms)), *blocks])


def _list_item(marker: str, blocks: list[str]) -> str:
    return marker + textwrap.indent("\n\n".join(blocks), " " * len(marker)).lstrip()


def _data_rows(table: Element) -> list[list[Element]]:
    """Return the cells of a table's rows, or nothing if the table only lays out the page."""
    if next(table.iterdescendants("table", "pre", *_HEADINGS), None) is not None:
        return []
    rows = [cells for row in filter(_is_shown, table.iter("tr")) if (cells := list(row.iterchildren("td", "th")))]
    return rows if len(rows) > 1 and max(map(len, rows)) > 1 else []


def _table(rows: list[list[Element]]) -> Iterator[str]:
    """Yield the lines of a Markdown table."""
    lines: list[list[str]] = []
    spanning: dict[int, tuple[int, str]] = {}
    for number, cells in enumerate(rows):
        line: list[str] = []
        for cell in cells:
            while spanning.get(len(line), (0, ""))[0] > number:
                line.append(spanning[len(line)][1])
            text = _line(cell).replace("|", "\\|")
            if len(line) < _REPEATED_COLUMNS:
                spanning[len(line)] = number + _span(cell, "rowspan"), text * (len(text) <= _REPEATED_CHARACTERS)
            line += text, *[""] * (_span(cell, "colspan") - 1)
        lines.append(line)
    width = max(map(len, lines))
    for line in [lines[0] + [""] * (width - len(lines[0])), ["---"] * width, *filter(any, lines[1:])]:
        yield f"| {' | '.join(line)} |"


def _span(cell: Element, name: str) -> int:
    given = cell.get(name, "")
    return min(max(int(given), 1), _WIDEST_SPAN) if given.isdecimal() and len(given) < 7 else 1


def _inline(element: Element) -> str:
    if element.tag == "br":
        return "\n"
    if element.tag in ("code", "kbd", "samp", "tt") and (code := _SPACE.sub(" ", _text(element))).strip():
        return _escaped(code) if "`" in code else f"`{code}`"
    if element.tag == "img":
        return _escaped(element.get("alt"))
    if _is_permalink(element):
        return ""
    parts = [_escaped(element.text)]
    for child in element:
        parts += _inline(child) if _is_shown(child) else "", _escaped(child.tail)
    text, target = "".join(parts), element.get("href", "#") if element.tag == "a" else "#"
    if text.strip() and "\n" not in text and target.lower().startswith(("http:", "https:", "mailto:")):
        return f"[{text}]({quote(target, safe='/:?#@=&%+,;')})"
    if element.tag == "sup" and text.lstrip("-−").isdecimal():  # Ten to the sixth is not 106.
        return f"^{text}"
    return f"~~{text}~~" if element.tag in ("del", "s") and text[:1].isalnum() and text[-1].isalnum() else text


def _is_permalink(element: Element) -> bool:
    is_local_link = element.tag == "a" and element.get("href", "").startswith("#")
    return is_local_link and "".join(element.itertext()).strip() in _PERMALINK_SIGNS


def _text(element: Element) -> str:
    """Return an element's text, with a line break for each block in it."""
    parts = [element.text or ""]
    for child in element:
        if _is_shown(child) and not _is_permalink(child):
            edge = "\n" * (child.tag in _BLOCKS or child.tag == "br")
            parts += edge * (child.tag != "br" and not parts[-1].endswith("\n")), _text(child), edge
        parts += [child.tail] if child.tail else []
    return "".join(parts)


def _line(element: Element) -> str:
    return " ".join(_text(element).split())


def _escaped(text: str | None) -> str:
    return _SPECIAL.sub(r"\\\g<0>", _SPACE.sub(" ", text)) if text else ""


def _paragraph(run: Iterable[str]) -> str:
    """Join escaped parts. A line feed among them is a hard break."""
    lines = "  \n".join(filter(None, (" ".join(line.split()) for line in "".join(run).split("\n"))))
    return _BLOCK_MARK.sub(r"\g<0>\\", lines)
