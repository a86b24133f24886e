"""Markup that expands is read or refused in time and memory that fit its size."""

import time
import tracemalloc
from contextlib import suppress

import pytest

from pulsemem.graph import TooLargeError
from pulsemem.graph.kinds.sentences.documents import document_rows

SENTENCES = "Go. " * 2_000
ALIASES = "".join(f"k{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 30)}]\n" for n in range(6))
EXPANDING = {
    "cells that rows leave out": ("markdown", ("|" + "h|" * 256 + "\n|" + "-|" * 256 + "\n" + "x\n" * 256 + "\n") * 10),
    "a wide header": ("markdown", "|" + "h|" * 2_000 + "\n|" + "-|" * 2_000 + "\n" + "x\n" * 4_000),
    "a long reference": ("markdown", "[a] " * 2_000 + "\n\n[a]: /" + "x" * 9_000),
    "long headings": ("markdown", "".join(f"{'#' * n} {'h ' * 120}\n" for n in range(1, 7)) + SENTENCES),
    "nested subjects": (
        "markdown",
        "".join(f"{'  ' * n}- {'s ' * 120}\n\n" for n in range(20)) + "  " * 20 + SENTENCES,
    ),
    "a long fence": ("markdown", "> " * 25 + "`" * 4_000 + "\n" + ("> " * 25 + "x\n") * 200),
    "open brackets": ("markdown", "[" * 3_000 + "x"),
    "YAML aliases": ("markdown", f"---\nk0: &a0 text\n{ALIASES}---\nText."),
    "a YAML cycle": ("markdown", "---\na: &a [*a, *a, *a, *a, *a, *a]\n---\nText."),
    "many fields": ("markdown", "---\n" + "".join(f"k{n}: {'v' * 90}\n" for n in range(100)) + "---\n" + SENTENCES),
    "spans": ("html", "<table>" + "<tr><td colspan=999999 rowspan=999999>x" * 400),
    "nested lists": ("html", "<ul><li>" * 120 + "<p>x" * 1_000),
    "deep elements": ("html", "<div>" * 3_000 + "x"),
    "open formatting": ("html", "".join(f"<b id={n}>" for n in range(200)) + "<p>x" * 300),
    "entities": ("html", '<!DOCTYPE a [<!ENTITY a "xxxx"><!ENTITY b "&a;&a;&a;">]>' + "&b;" * 3_000),
}


@pytest.mark.parametrize("case", EXPANDING)
def test_a_small_text_takes_little_time_and_memory(case):
    format, text = EXPANDING[case]
    document_rows("Import the parsers first.", "markdown")
    started, rows = time.process_time(), []
    tracemalloc.start()
    try:
        with suppress(TooLargeError):
            rows = document_rows(text, format)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20_000_000
    assert time.process_time() - started < 5
    assert sum(len(field) for row in rows for field in row if isinstance(field, str)) < 3_000_000


def test_too_many_lines_are_refused_before_they_are_parsed():
    with pytest.raises(TooLargeError, match="400,000 lines"):
        document_rows("\n" * 3_000_000 + "x", "markdown")
