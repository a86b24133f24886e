"""Splitting Markdown into sentences."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.graph import TooLargeError
from pulsemem.graph.text.markdown import read_markdown

ARTICLE = """\
# Printers

## Paper *jams*

Switch it **off** first. Then see [the guide](https://example.com/a.b). Run `lp -d .` again \\*twice\\*.

1. Open the tray. Pull gently.
2. Close it.
   - Listen for a click.

```sh
cancel -a. Then wait.

lpstat
```

| Light | Meaning |
| --- | --- |
| Red. Blinking | Jam |

> Never use force.

## Coming soon

## 墨水

墨水在抽屉里。请小心。"""


def texts(markdown):
    return [piece.text for piece in read_markdown(markdown)]


def test_prose_is_split_and_code_and_tables_stay_whole():
    assert texts(ARTICLE) == [
        *("Switch it off first.", "Then see the guide.", "Run `lp -d .` again *twice*."),
        *("Open the tray.", "Pull gently.", "Close it.", "Listen for a click."),
        "cancel -a. Then wait.\n\nlpstat",
        "| Light | Meaning |\n| --- | --- |\n| Red. Blinking | Jam |",
        *("Never use force.", "Coming soon", "墨水在抽屉里。", "请小心。"),
    ]


def test_a_sentence_knows_the_headings_above_it():
    headings = [piece.headings for piece in read_markdown(ARTICLE)]
    assert headings == ["Printers\nPaper jams"] * 10 + ["Printers"] + ["Printers\n墨水"] * 2


def test_the_pieces_put_together_give_the_document():
    assert "".join(piece.lead + (piece.markup or piece.text) for piece in read_markdown(ARTICLE)).lstrip() == ARTICLE


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("\ufeff---\r\ntitle: x\r\n---\r\nOne\r\nline.", ["One line."]),
        ("小猫睡在\n窗台上。", ["小猫睡在窗台上。"]),
        ("<details><summary>Fish &amp; chips</summary><!-- hidden --></details>", ["Fish & chips"]),
        ("![A cat](cat.png) sleeps<br>here.", ["A cat sleeps here."]),
        ("- Run:\n\n      make\n      make test", ["Run:", "make\nmake test"]),
        ("# Alone", ["Alone"]),
        ("---\n\nAn opening.\n\n---\n\nThe rest.", ["An opening.", "The rest."]),
        ("---\n# Slide\nOne.\n\n---\nTwo.", ["One.", "Two."]),
        ("---\n# Generated\nlast edited: today\n---\nOne.", ["One."]),
        ("<ul><li>Two years</li><LI>No H<sub>2</sub>O<br>damage</ul>", ["Two years", "No H2O damage"]),
        ("<pre><code>if a &lt; 1:\n\n  Stop. Go.\n</code></pre>", ["if a < 1:\n\n  Stop. Go."]),
        (
            "<table><caption>Lights</caption>\n<tr><th></th><th>State</th></tr>\n<tr><td>Red. On<td>Jam</table>After",
            ["Lights\n | State\nRed. On | Jam", "After"],
        ),
        ("#\n\n```\n```\n\n---", []),
    ],
)
def test_other_constructs_keep_their_words(markdown, expected):
    assert texts(markdown) == expected


def test_an_html_heading_is_a_heading():
    pieces = read_markdown('<h1 align="center">Zephyr <em>router</em></h1>\n\n## Ports\n\nOne.\n\n<h2>Care</h2>Two.')
    assert [piece.headings for piece in pieces] == ["Zephyr router\nPorts", "Zephyr router\nCare"]


@pytest.mark.parametrize(
    "markdown",
    ["- Open:\n\n  - the lid\n\n  Then wait.", "1. | a | b |\n   |---|---|", "Type `` `pwd` `` here."],
)
def test_nested_blocks_and_backticks_are_put_together_as_they_were(markdown):
    assert "".join(piece.lead + (piece.markup or piece.text) for piece in read_markdown(markdown)).lstrip() == markdown


def test_a_block_too_long_for_a_sentence_is_cut_between_lines():
    code = "\n".join(f"  line {number}" for number in range(4000))
    parts = texts(f"```\n{code}\n```")
    assert (len(parts), "\n".join(parts)) == (3, code)


def test_what_would_be_dropped_or_blown_up_is_refused():
    refused = [
        ("> " * 100 + "deep", "nests"),
        ("*" * 3000 + "deep" + "*" * 3000, "nests"),
        ("[a] " * 2000 + "\n\n[a]: /" + "x" * 9000, "Written out"),
        ("word " * 900_000, "the limit is 4,000,000"),
    ]
    for markdown, cause in refused:
        with pytest.raises(TooLargeError, match=cause):
            texts(markdown)


MARKS = st.sampled_from(
    ["\n", "\n\n", "\n# ", "\n### ", "\n- ", "\n  1. ", "\n> ", "**", "*", "`", ". ", " ", "\n---\n"]
)


@settings(max_examples=150)
@given(st.lists(MARKS, max_size=12))
def test_no_word_is_lost(marks):
    pieces = list(read_markdown("Start " + "".join(f"{mark}W{number}x" for number, mark in enumerate(marks))))
    shown = "".join(piece.lead + (piece.markup or piece.text) for piece in pieces)
    indexed = " ".join(f"{piece.text} {piece.headings}" for piece in pieces)
    assert all(shown.count(f"W{number}x") == 1 and f"W{number}x" in indexed for number in range(len(marks)))
