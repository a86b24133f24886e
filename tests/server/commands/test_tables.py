"""CSV as people save it gives the clean file's records, or a message with the line, the value and the fix."""

import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.graph import BadInputError
from pulsemem.server.files.formats import delimited
from pulsemem.server.files.lines import Lines
from pulsemem.server.files.options import DateOrder, DecimalMark, FileOptions
from pulsemem.server.files.rows import read_rows
from pulsemem.server.files.table import Request, as_written

CLEAN = """id,fruit,price,ripe,picked
00123,apple,1234.5,true,2026-03-01
00124,crème,,false,2026-03-14
10125,apple,-2.25,true,2026-04-02
"""
RECORDS = [
    {"id": "00123", "fruit": "apple", "price": 1234.5, "ripe": True, "picked": "2026-03-01"},
    {"id": "00124", "fruit": "crème", "price": None, "ripe": False, "picked": "2026-03-14"},
    {"id": "10125", "fruit": "apple", "price": -2.25, "ripe": True, "picked": "2026-04-02"},
]
SEMICOLONS = CLEAN.replace(",", ";")


class Trickle(io.BytesIO):
    """Gives a few bytes at a time, as a slow pipe does."""

    def read1(self, _):
        return super().read1(5)


def read(content, known=(), live=False, **options):
    binary = (Trickle if live else io.BytesIO)(content if isinstance(content, bytes) else content.encode())
    request = Request(FileOptions(**options), known, print, live, storing=True)
    batches = delimited.read_rows(Lines(binary, options.get("encoding")), request)
    return [record for batch in batches for record in batch.values()]


def dated(spelling):
    return re.sub(r"(2026)-(\d\d)-(\d\d)", spelling, CLEAN)


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "accounting": CLEAN.replace("1234.5", "$1234.50").replace("-2.25", "($2.25)"),
    "title": "Fruit report,,,,\n,,,,\n" + CLEAN,
    "remarks": "# Exported: today\n# By: me\n" + CLEAN,
    "empty rows": CLEAN.replace("\n00124", "\n\n  \n00124") + ",,,,\n\n",
    "spaces and a last separator": CLEAN.replace(",", " , ").replace("\n", ",\n"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "letter case": CLEAN.replace("apple,1", "Apple,1").replace("true", "TRUE"),
    "decomposed accent": CLEAN.replace("è", "e\u0300"),
    "day first": dated(r"\3/\2/\1"),
    "month first": dated(r"\2/\3/\1"),
    "dotted dates": dated(r"\3.\2.\1"),
    "month names": dated(r"\3 \2 \1").replace(" 03 ", " Mar ").replace(" 04 ", " April "),
    "totals": CLEAN + "Total,,1232.25,,\n",
    "header again": CLEAN.replace("10125", "id,fruit,price,ripe,picked\n10125"),
}


@pytest.mark.parametrize("variant", SAVED)
def test_a_saved_file_reads_as_the_clean_one(variant):
    assert repr(read(SAVED[variant])) == repr(RECORDS)


@pytest.mark.parametrize(
    ("content", "message", "fix", "first"),
    [
        ("a;b\nx;1.234\n", "line 2: '1.234' .* could be 1.234 or 1234", {"decimal": DecimalMark.COMMA}, 1234),
        ('a,b\nx,"1,234"\n', "line 2: '1,234' .* --decimal point", {"decimal": DecimalMark.POINT}, 1234),
        ("a,b\nx,01/02/2026\n", "line 2: '01/02/2026' .* --dates day-first", {"dates": DateOrder.DAY}, "2026-02-01"),
        ("a,b\nx,1\nx,2\n\nx,#DIV/0!\n", "line 5: '#DIV/0!' .* not a number.* --text b", {"text": ["b"]}, "1"),
        ("a;b\nx;1,5\nx;2.5\n", "line 3: '2.5' .* another way than '1,5'", {"text": ["B"]}, "1,5"),
        ("a,b\nx,1 kg\nx,500 g\n", "line 3: '500 g' .* another unit", {"text": ["b"]}, "1 kg"),
        ("a,b\nx,Aa\nx,aa\nx,aa\n", "line 2: 'Aa' .* may or may not be 'aa'", {"text": ["b"]}, "Aa"),
        ("b,2026\nx,5\n", "line 1: '2026' looks like data.* --header-line 1", {"header_line": 1}, "x"),
        ("By,me\na,b,c\nx,y,z\n", "line 2: 'c' is in column 3, which has no name", {"header_line": 2}, "y"),
        ("Fruit, by colour\na,b\nx,red\n", "line 1: .* may be a title.* --header-line 2", {"header_line": 2}, "red"),
        ("a,b\nx,1.1\nx,1.10\n", "line 3: '1.10' .* may or may not be '1.1'", {"text": ["b"]}, "1.1"),
        ("a,b\nx,3.9\nx,3.10\n", "line 3: '3.10' .* may or may not be '3.1'", {"text": ["b"]}, "3.9"),
        (b"a,b\nx,caf\xe9\n", "line 2: .* --encoding windows-1252", {"encoding": "windows-1252"}, "café"),
    ],
)
def test_what_is_ambiguous_is_refused_and_the_fix_works(content, message, fix, first):
    with pytest.raises(BadInputError, match=message):
        read(content)
    assert read(content, **fix)[0]["b"] == first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\nx,y,z\nx,y\n", "line 3: .* 2 of the header's 3 cells"),
        ("a,b\nx,y\nx,y,z\nx,y\nx,y\n", "line 3: 'z' is in column 3"),
        ('a,b\nx,"open\nx,y\n', "line 2: unexpected end of data"),
        ("a,a\nx,y\n", "line 1: two columns are called 'a'"),
        ("a,b\nx,1\ny,2\nTotal,9\n", "line 4: 'Total' looks like a row of totals"),
    ],
)
def test_a_broken_table_is_refused_by_line(content, message):
    with pytest.raises(BadInputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "cells",
    [
        *(("12345678901234567890", "1"), ("+4915112345678", "5"), ("EU", "NA", "AS", "AF"), ("None", "Low")),
        *(("3G", "4G"), ("2 hours 30", "10 and 12"), ("3 of 2026",), ("25/12/62",), ("5 May 62",), ("12E3", "4410")),
    ],
)
def test_what_only_looks_like_a_number_or_a_gap_stays_text(cells):
    assert tuple(record["b"] for record in read("a,b\n" + "".join(f"x,{cell}\n" for cell in cells))) == cells


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Unit price\n1.1\n1.10\n", [1.1, 1.1]),
        ("a,b\nx,1.10\nx,1.25\n", [1.1, 1.25]),
        ("a,b\nx,1.10\nx,1.5\nx,1.05\n", [1.1, 1.5, 1.05]),
        ("App version\n1.9\n1.10\n", ["1.9", "1.10"]),
        ("a,b\nx, $-   \nx,$ 2.50\n", [0, 2.5]),
        ("a,b\nx,1e3\nx,2E+05\n", [1_000, 200_000]),
        ("a,b\nx,3/14/2026 1:05 PM\nx,14 Sept 2026 9:00 UTC\n", ["2026-03-14T13:05:00", "2026-09-14T09:00:00+00:00"]),
    ],
)
def test_a_cell_keeps_its_meaning(content, expected):
    assert [[*record.values()][-1] for record in read(content)] == expected


def test_a_year_of_two_digits_is_read_only_where_years_are_recent():
    assert read("a,b\nx,25/12/24 09:00\n", recent_years=True)[0]["b"] == "2024-12-25T09:00:00"


def test_a_code_among_known_numbers_is_not_stored_without_its_zero():
    with pytest.raises(BadInputError, match="'02134' in column 'price' would lose digits"):
        read("id,price\n1,02134\n", known=RECORDS)


def test_a_row_can_be_given_back_as_it_was_written():
    (rows,) = read_rows("-", Lines(io.BytesIO(b"price,ripe\n02134,TRUE\n"), None), None, FileOptions(), RECORDS, print)
    assert (rows[2], as_written(rows[2])) == ({"price": 2134, "ripe": True}, {"price": "02134", "ripe": "TRUE"})


@pytest.mark.parametrize(
    ("format", "content", "lines"),
    [
        ("csv", b'a,b\nx,1\nx,ERR\nx\nx,\xff\n"x"y,1\nx,2\n', [3, 4, 5, 6]),
        ("jsonl", b'{"b": 1}\n{"b": "ERR"}\n{"b"\n{"b": 2}\n', [2, 3]),
    ],
)
def test_live_input_can_go_on_past_what_is_bad(format, content, lines):
    faults = []
    batches = read_rows("-", Lines(Trickle(content), None), format, FileOptions(), [], print, True, faults.append)
    assert [row["b"] for batch in batches for row in batch.values()] == [1, None, 2]
    assert sorted(int(fault.split()[1][:-1]) for fault in faults) == lines


def test_a_table_follows_the_records_that_it_joins():
    assert read("ID,Fruit\n10125,APPLE\n", known=RECORDS) == [{"id": "10125", "fruit": "apple"}]


def test_rows_that_trickle_in_keep_what_earlier_ones_settled():
    content = 'id;size;note\r\n007;1,5;"two\r\nlinés"\r\n123;1.234;x\r\n'.encode("utf-16")
    assert read(content, live=True) == [
        {"id": "007", "size": 1.5, "note": "two\nlinés"},
        {"id": "123", "size": 1234, "note": "x"},
    ]


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.floats(-1e12, 1e12), st.text('xy ,;"\n|', max_size=8).map("<{}>".format)), min_size=3),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (",", ",")]),
)
def test_numbers_and_text_survive_any_dialect(rows, dialect):
    delimiter, mark = dialect
    rows, saved = [(0.5, "<>"), *rows], io.StringIO()
    cells = [(repr(number).replace(".", mark), text) for number, text in rows]
    csv.writer(saved, delimiter=delimiter).writerows([("number", "text"), *cells])
    assert [tuple(record.values()) for record in read(saved.getvalue())] == rows
