"""Splitting Markdown into sentences."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.graph import TooLargeError
from pulsemem.graph.text.markdown import read_markdown
from pulsemem.graph.text.names import linked_names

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
    return [piece.text for piece in read_markdown(markdown).pieces]


def test_prose_is_split_and_code_and_tables_stay_whole():
    assert texts(ARTICLE) == [
        *("Switch it off first.", "Then see the guide.", "Run `lp -d .` again *twice*."),
        *("Open the tray.", "Pull gently.", "Close it.", "Listen for a click."),
        "cancel -a. Then wait.\n\nlpstat",
        "| Light | Meaning |\n| --- | --- |\n| Red. Blinking | Jam |",
        *("Never use force.", "Coming soon", "墨水在抽屉里。", "请小心。"),
    ]


def test_a_sentence_knows_the_headings_above_it():
    headings = [piece.headings for piece in read_markdown(ARTICLE).pieces]
    assert headings == ["Printers\nPaper jams"] * 10 + ["Printers"] + ["Printers\n墨水"] * 2


def test_the_pieces_put_together_give_the_document():
    assert (
        "".join(piece.lead + (piece.markup or piece.text) for piece in read_markdown(ARTICLE).pieces).lstrip()
        == ARTICLE
    )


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
        ("---\n# Generated\nlast edited: today\n---\nOne.", ["last edited: today", "One."]),
        ("<ul><li>Two years</li><LI>No H<sub>2</sub>O<br>damage</ul>", ["Two years", "No H2O damage"]),
        ("<pre><code>if a &lt; 1:\n\n  Stop. Go.\n</code></pre>", ["if a < 1:\n\n  Stop. Go."]),
        (
            "<table><caption>Lights</caption>\n<tr><th></th><th>State</th></tr>\n<tr><td>Red. On<td>Jam</table>After",
            ["Lights", "|  | State |\n| --- | --- |\n| Red. On | Jam |", "After"],
        ),
        ("#\n\n```\n```\n\n---", []),
    ],
)
def test_other_constructs_keep_their_words(markdown, expected):
    assert texts(markdown) == expected


def test_an_html_heading_is_a_heading():
    pieces = read_markdown(
        '<h1 align="center">Zephyr <em>router</em></h1>\n\n## Ports\n\nOne.\n\n<h2>Care</h2>Two.'
    ).pieces
    assert [piece.headings for piece in pieces] == ["Zephyr router\nPorts", "Zephyr router\nCare"]


@pytest.mark.parametrize(
    "markdown",
    ["- Open:\n\n  - the lid\n\n  Then wait.", "1. | a | b |\n   |---|---|", "Type `` `pwd` `` here."],
)
def test_nested_blocks_and_backticks_are_put_together_as_they_were(markdown):
    assert (
        "".join(piece.lead + (piece.markup or piece.text) for piece in read_markdown(markdown).pieces).lstrip()
        == markdown
    )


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


def test_every_piece_of_a_long_table_has_its_header():
    header, rows = "| Code | Meaning |\n| --- | --- |\n", [f"| E{number} | Fault {number} |" for number in range(2_000)]
    pieces = texts(header + "\n".join(rows))
    assert all(piece.startswith(header) and len(piece) < 1_000 for piece in pieces)
    assert [row for piece in pieces for row in piece.removeprefix(header).split("\n")] == rows


def test_a_list_item_stays_with_its_subject():
    options = "- `timeout` How long to wait. **Default:** 0.\n- `size` The most. Default: 9.\n\n  It is in bytes."
    plans = "- Pro plan\n  - Price: $10\n- Free plan\n  - Price: $0"
    assert [(piece.text, piece.headings) for piece in read_markdown(f"{options}\n{plans}").pieces] == [
        ("`timeout` How long to wait. Default: 0.", None),
        ("`size` The most. Default: 9.", None),
        ("It is in bytes.", "`size`"),
        *(("Pro plan", None), ("Price: $10", "Pro plan"), ("Free plan", None), ("Price: $0", "Free plan")),
    ]
    assert {piece.headings for piece in read_markdown("- **Size** " + "It is large. " * 99).pieces} == {"Size"}


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("milk\n**eggs**\n[[Bread]]", ["milk", "eggs", "Bread"]),
        ("We use\n[Python](https://example.com/a/long/address)\nhere.", ["We use Python here."]),
        ("Name: Ada\nCity: York\nNotes: likes tea.", ["Name: Ada", "City: York", "Notes: likes tea."]),
        ("Do the following\nthings:", ["Do the following things:"]),
    ],
)
def test_lines_without_full_stops_are_not_run_together(markdown, expected):
    assert texts(markdown) == expected


def test_a_wiki_link_shows_its_words_and_names_its_note():
    source = "See [[people/Ada Byron#Life|Ada]], [[Bees]], [[1]](#note) and `[[code]]`."
    (piece,) = read_markdown(source).pieces
    assert (piece.text, piece.markup) == ("See Ada, Bees, [1] and `[[code]]`.", source)
    assert linked_names(piece.markup) == ["Ada Byron", "Bees"]


@pytest.mark.parametrize(
    "front_matter",
    [
        "---\nTitle: Bees\ntags: '#hive, honey'\nversion: 1.10\nsize: 3\nday: 2026-03-01\nup: [[Insects]]\nnone:\n---",
        '+++\ntitle = "Bees"\ntags = ["hive", "honey"]\nversion = "1.10"\nsize = 3\nday = 2026-03-01\n'
        'up = "[[Insects]]"\n+++',
    ],
)
def test_front_matter_gives_fields_as_written_and_a_sentence_for_each(front_matter):
    fields, pieces = read_markdown(front_matter + "\nThey hum.")
    assert fields == {
        **{"title": "Bees", "tags": ["hive", "honey"], "version": "1.10"},
        **{"size": 3, "day": "2026-03-01", "up": "[[Insects]]"},
    }
    lines = ["tags: hive, honey", "version: 1.10", "size: 3", "day: 2026-03-01", "up: Insects", "They hum."]
    assert [piece.text for piece in pieces] == lines


def test_front_matter_that_does_not_parse_is_text():
    assert texts("---\ntitle: Bees: a guide\nby: Ada\n---\n\nThey hum.") == [
        "title: Bees: a guide",
        "by: Ada",
        "They hum.",
    ]


MARKS = st.sampled_from(
    ["\n", "\n\n", "\n# ", "\n### ", "\n- ", "\n  1. ", "\n> ", "**", "*", "`", ". ", " ", "\n---\n"]
)


@settings(max_examples=150)
@given(st.lists(MARKS, max_size=12))
def test_no_word_is_lost(marks):
    pieces = list(read_markdown("Start " + "".join(f"{mark}W{number}x" for number, mark in enumerate(marks))).pieces)
    shown = "".join(piece.lead + (piece.markup or piece.text) for piece in pieces)
    indexed = " ".join(f"{piece.text} {piece.headings}" for piece in pieces)
    assert all(shown.count(f"W{number}x") == 1 and f"W{number}x" in indexed for number in range(len(marks)))
