"""Each file format gives the sentences or the records that it shows, or a quick refusal that names the cause."""

import gzip
import json
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pytest

from pulsemem.graph import SentenceFilter, TooLargeError
from pulsemem.server.files.learning import learn_upload

from .conftest import sqlite_only
from .samples import docx, ods, parquet_file, pdf, xlsx, zipped
from .test_learn import texts, values

pytestmark = sqlite_only

MARKDOWN = "# Bees\n\n## Care\n\nFeed them café syrup.\n"
DOCUMENTS = {
    "a.md.gz": gzip.compress(MARKDOWN.encode()),
    "a.html": "<meta charset=iso-8859-1><h1>Bees</h1><h2>Care</h2>Feed them café syrup.".encode("latin-1"),
    "a.rst": "Bees\n====\n\nCare\n----\n\nFeed *them* :term:`café syrup <syrup>`.\n",
    "a.docx": docx(("Title", "Bees"), ("Heading 1", "Care"), ("Normal", "Feed them café syrup.")),
}
RECORDS = [
    {"zip": "02134", "fruit": "apple", "kg": 1.5, "picked": "2026-03-01"},
    {"zip": "10125", "fruit": "plum", "kg": None, "picked": "2026-03-02"},
]
CSV = "zip,fruit,kg,picked\n02134,apple,1.5,2026-03-01\n10125,plum,,2026-03-02\n"
HEADER, *ROWS = [list(RECORDS[0]), ["02134", "apple", 1.5, date(2026, 3, 1)], ["10125", "plum", None, date(2026, 3, 2)]]


def pad_zip_code(workbook):
    workbook["One"]["B4"].number_format = "00000"


TABLES = {
    "a.csv.gz": gzip.compress(CSV.encode()),
    "a.txt": CSV.replace(",", "\t").encode("utf-16"),
    "a.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"data": RECORDS}),
    "a.xlsx": xlsx(
        {"One": [["Report"], [], [None, *HEADER], [None, 2134, *ROWS[0][1:]], [None, *ROWS[1]]]}, pad_zip_code
    ),
    "sheets.xlsx": xlsx(
        {"One": [HEADER, ROWS[0]], "Empty": [], "About": [["Exported"], ["by us"]], "Two": [HEADER, ROWS[1]]}
    ),
    "a.ods": ods(line.split(",") for line in CSV.split()),
    "a.parquet": parquet_file(dict(zip(HEADER, zip(*ROWS, strict=True), strict=True))),
}


@pytest.mark.parametrize("file", DOCUMENTS)
def test_a_document_keeps_its_headings(pulsemem, write, memory, file):
    pulsemem("learn", write(file, DOCUMENTS[file]), "--no-consolidate")
    (sentence,) = memory.sentences().items
    assert (sentence.text, sentence.heading, sentence.metadata) == ("Feed them café syrup.", "Care", {"file": file})


@pytest.mark.parametrize("file", TABLES)
def test_a_table_gives_the_same_records_in_any_format(pulsemem, write, memory, file):
    pulsemem("learn", write(file, TABLES[file]), "--no-consolidate")
    assert values(memory) == RECORDS
    classified = pulsemem.json("classify", file, "--attribute", "fruit")
    assert [each["predictions"][0]["value"] for each in classified] == ["apple", "plum"]


def test_a_workbook_can_be_watched(pulsemem, write, memory):
    write("a.xlsx", xlsx({"One": [["day", "level"], [date(2026, 3, 1), 1.5], [date(2026, 3, 2), 2]]}))
    pulsemem("watch", "a.xlsx", "--stream", "tank")
    assert [(step.time.day, step.values) for step in memory.history("tank").items] == [
        (1, {"level": 1.5}),
        (2, {"level": 2}),
    ]


def test_a_pdf_has_pages_headings_and_whole_sentences(pulsemem, write, memory):
    first = [(20, 700, "Bees"), (10, 670, "They need infor-"), (10, 658, "mation. They fly"), (10, 40, "1")]
    second = [(10, 700, "a long way. They rest."), (14, 660, "Care"), (10, 640, "Feed them."), (10, 40, "2")]
    pulsemem("learn", write("a.pdf", pdf(first, second)), "--no-consolidate")
    assert [(each.text, each.heading, each.metadata["page"]) for each in memory.sentences().items] == [
        ("They need information.", "Bees", 1),
        ("They fly a long way.", "Bees", 1),
        ("They rest.", "Bees", 2),
        ("Feed them.", "Care", 2),
    ]


def test_sphinx_directives_keep_their_text_and_nothing_is_included(pulsemem, write, memory):
    write("secret.txt", "Secret,1")
    rst = """\
.. include:: secret.txt
.. raw:: html
   :file: secret.txt
.. csv-table::
   :file: secret.txt

.. function:: feed(hive)
   :noindex:

   Gives :class:`~farm.Syrup`.

   .. note:: Not in winter.

.. code-block:: python
   :linenos:

   feed(1)

.. deprecated:: 2.0
   Use sugar.
"""
    pulsemem("learn", write("a.rst", rst), "--no-consolidate")
    assert [(each.text, each.heading) for each in memory.sentences().items] == [
        *(("feed(hive)", None), ("Gives `Syrup`.", "feed(hive)"), ("Not in winter.", "feed(hive)")),
        *(("feed(1)", None), ("deprecated 2.0 Use sugar.", None)),
    ]


def test_front_matter_and_names_can_be_found_and_filtered_on(pulsemem, write, memory):
    write("notes/Bees.md", "---\nauthor: Ada\ntags: [hive]\n---\nThey hum.")
    write("notes/Wasps.md", "")
    write("notes/3.md", "+++\ntitle = 'Hornets'\n+++")
    pulsemem("learn", "notes", "--no-consolidate")
    assert [memory.ask(word).best.sentence.text for word in ("Ada", "wasps", "hornets")] == [
        "author: Ada",
        "Wasps",
        "Hornets",
    ]
    assert memory.sentences(SentenceFilter(metadata={"author": "Ada", "file": "Bees.md"})).total == 3


def test_a_table_of_text_can_be_asked(pulsemem, write, memory):
    write("codes.csv", "code,meaning\n007,The paper tray is empty\n1.10,The toner has run out\n")
    assert "--as sentences" in pulsemem.run("learn", "codes.csv", "--text", "code").err
    pulsemem("learn", "codes.csv", "--as", "sentences")
    pulsemem("learn", ".")
    assert (memory.ask("toner").best.sentence.text, values(memory)) == (
        "code: 1.10; meaning: The toner has run out",
        [],
    )


def test_hidden_sheets_are_named_and_one_sheet_can_be_chosen(pulsemem, write, memory):
    sheets = {"Fruit": [["fruit"], ["plum"]], "Old": [["size"], [1], ["#DIV/0!"], [2], [3]]}
    write("a.xlsx", xlsx(sheets, lambda workbook: setattr(workbook["Old"], "sheet_state", "hidden")))
    assert ("'Old'" in pulsemem.run("learn", "a.xlsx").err, values(memory)) == (True, [{"fruit": "plum"}])
    assert "sheet 'Old': row 3: '#DIV/0!'" in pulsemem.error("learn", "a.xlsx", "--sheet", "old")


def test_a_workbook_s_numbers_do_not_follow_the_decimal_mark_of_its_text(pulsemem, write, memory):
    pulsemem("learn", write("a.xlsx", xlsx({"One": [["text", "number"], ["1,5", 1.234]]})), "--no-consolidate")
    assert values(memory) == [{"text": 1.5, "number": 1.234}]


def test_uploads_are_learned_side_by_side_and_must_fit_in_one_call(memory):
    def upload(name, content):
        return learn_upload(memory, name, content if isinstance(content, bytes) else content.encode(), None, print)

    files = {"a.docx": DOCUMENTS["a.docx"], "a.xlsx": TABLES["a.xlsx"], "a.md.gz": DOCUMENTS["a.md.gz"], "Bees.md": ""}
    with ThreadPoolExecutor(4) as pool:
        assert [each.count for each in pool.map(upload, files, files.values())] == [1, 2, 1, 1]
    assert (upload("Bees.md", "").changed, values(memory), memory.source_names()) == (False, RECORDS, sorted(files))
    with pytest.raises(TooLargeError, match="50,000"):
        upload("long.json", json.dumps(["a"] * 50_001))


def far_corner(workbook):
    for row in range(1, 200):
        workbook["One"].cell(row, 16_384 if row == 1 else 1, "x")


def blank_stream(megabytes):
    """Return a packed stream of spaces. It lacks its end, which a PDF's reader does not miss."""
    packer = zlib.compressobj()
    first, next = (packer.compress(b" " * 1_000_000) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + next * megabytes


PASSWORD = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'00' * 32}>/U<{'00' * 32}>>>"
REFUSED = {
    "scan.pdf": (lambda: pdf([]), "no text"),
    "locked.pdf": (lambda: pdf([(10, 700, "Hi")], trailer=PASSWORD), "encrypted"),
    "locked.docx": (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"),
    "broken.pdf": (lambda: b"Hello", "cannot be read as PDF"),
    "broken.xlsx": (lambda: b"Hello", "cannot be read as a workbook"),
    "formula.xlsx": (lambda: xlsx({"One": [["a", "b"], [1, "=A2*2"]]}), "B2 is a formula with no saved result"),
    "broken.csv.gz": (lambda: gzip.compress(CSV.encode())[:30], "cannot be read as gzip"),
    "settings.json": (lambda: b'{"name": "x"}', "not a JSON array"),
    "large.txt.gz": (lambda: gzip.compress(b"a" * 1_000_000) * 100, "unpacks to more"),
    "large.docx": (lambda: zipped({"word/document.xml": " " * 30_000_000}), "unpacks to more"),
    "large.xlsx": (lambda: xlsx({"One": [["a"]]}, far_corner), "unpacks to more"),
    "large.parquet": (lambda: parquet_file({"a": np.zeros(6_000_000, bool)}), "unpacks to more"),
    "large.pdf": (lambda: pdf(blank_stream(900)), "unpacks to far more"),
}


@pytest.mark.parametrize("file", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(pulsemem, write, memory, file):
    content, cause = REFUSED[file]
    assert cause in pulsemem.error("learn", write(file, content()), write("good.rst", "Good."), "--no-consolidate")
    assert texts(memory) == ["Good."]


def test_a_missing_library_is_named(pulsemem, write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    assert "needs pypdfium2: run `pip install 'pulsemem[files]'`" in pulsemem.error("learn", write("a.pdf", "x"))
