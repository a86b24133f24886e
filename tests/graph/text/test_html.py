"""HTML, read through Markdown."""

import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.graph.text.html import html_to_markdown
from pulsemem.graph.text.markdown import read_markdown

PAGE = """<!doctype html><html><head><title>Zephyr &amp; co: "help"</title><style>p {}</style></head><body>
<nav><a href="/">Home</a></nav><div>Cookies!</div>
<main><h1>Router<a href="#router">¶</a></h1><ul><li><a href="#ports">Ports</a></ul>
<h2>Ports</h2><p>It has <b>four</b>
ports. See <a href="https://example.com/a (b)">the guide</a>.<script>alert(1)</script><p hidden>Old.
<dl><dt>reset(<em>hard</em>)</dt><dd><p>Restarts it.</p><pre>reset --hard\n  now</pre></dd></dl>
<p>It sends 10<sup>6</sup> bits.</main></body></html>"""


def read(page):
    return [(piece.text, piece.headings) for piece in read_markdown(html_to_markdown(page)).pieces]


def test_a_page_keeps_its_main_content_under_its_headings():
    assert read_markdown(html_to_markdown(PAGE)).fields == {"title": 'Zephyr & co: "help"'}
    assert read(PAGE) == [
        *((text, "Router\nPorts") for text in ("It has four ports.", "See the guide.", "reset(hard)")),
        *((text, "Router\nPorts\nreset(hard)") for text in ("Restarts it.", "reset --hard\n  now")),
        ("It sends 10^6 bits.", "Router\nPorts"),
    ]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (
            "<table><tr><th>Plan<th>Per<th>Price<tr><td rowspan=2>Pro<td>month<td>9<tr><td>year<td>90"
            "<tr><td colspan=2>a|b<td>0</table>",
            ["| Plan | Per | Price |\n| --- | --- | --- |\n| Pro | month | 9 |\n| Pro | year | 90 |\n| a\\|b |  | 0 |"],
        ),
        ("<table><tr><td>Menu<td><h1>Title</h1>Only layout.</table>", ["Menu", "Only layout."]),
        ("Ada Byron<br>12 High Street<br>York", ["Ada Byron", "12 High Street", "York"]),
        ('<?xml version="1.0" encoding="latin-1"?><p>Café</p>', ["Café"]),
        (
            '<ul class="main-menu"><li><a href="/">Home</a><li>Soup</ul><ul><li><a href="/a">Ada</a></ul>',
            ["Soup", "Ada"],
        ),
        ("<span><p>One</p><p>Two</p></span>", ["One", "Two"]),
        ("<!-- only a comment -->", []),
    ],
)
def test_other_markup_keeps_its_words(page, expected):
    assert [text for text, _ in read(page)] == expected


@settings(max_examples=150, derandomize=True)
@given(st.lists(st.sampled_from([*"*_`[]<>&#-+=~|\\() ", "a!", "1.", "&amp;", "<b>", "---"]), max_size=10))
def test_text_is_never_taken_for_markup(parts):
    text = "".join([*parts, "x"])
    assert "".join("".join(piece for piece, _ in read(f"<p>{html.escape(text)}</p>")).split()) == "".join(text.split())
