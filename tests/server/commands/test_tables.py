"""CSV as people save it gives the clean file's records, or a message with the line, the value and the fix."""

import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.graph import BadInputError
from pulsemem.server.files.lines import Lines
from pulsemem.server.files.options import DateOrder, DecimalMark, FileOptions
from pulsemem.server.files.table import read_table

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
    batches = read_table(Lines(binary, options.get("encoding")), FileOptions(**options), known, lambda _: None, live)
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
    [("12345678901234567890", "1"), ("+4915112345678", "5"), ("EU", "NA", "AS", "AF"), ("None", "Low"), ("3G", "4G")],
)
def test_what_only_looks_like_a_number_or_a_gap_stays_text(cells):
    assert tuple(record["b"] for record in read("a,b\n" + "".join(f"x,{cell}\n" for cell in cells))) == cells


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
