"""What `classify` says beside its predictions, and `evaluate`."""

import csv
import io

from .conftest import sqlite_only

pytestmark = sqlite_only

LOANS = "minutes,branch,status\n" + "".join(
    f"{10 + n * 7 % 31}.5,{'North' if n % 2 else 'South'},{'bad' if n == 9 else 'good'}\n" for n in range(30)
)


def test_cells_are_printed_as_they_came(pulsemem, write):
    pulsemem("learn", write("shops.csv", "zip,rent,town\n10115,$5,Berlin\n94103,$9,Frisco\n"))
    new = write("new.csv", "zip,rent\n02134,$7.50\n")
    assert pulsemem("classify", new, "--attribute", "town").splitlines()[1].startswith("02134,$7.50,")
    assert pulsemem.json("classify", new, "--attribute", "town")[0]["values"] == {"zip": "02134", "rent": 7.5}


def test_strange_rows_and_values_are_named(pulsemem, write):
    pulsemem("learn", write("loans.csv", LOANS))
    result = pulsemem.run("classify", "-", "--attribute", "status", stdin="minutes,branch\n20,north\n1200,West\n")
    usual, strange = csv.DictReader(io.StringIO(result.out))
    assert (usual["familiarity"], usual["unseen"], strange["unseen"]) == ("1.0", "", "minutes, branch")
    assert "minutes=1200, branch='West'" in result.err
    assert "not to be trusted: 1 of the 2 rows" in result.err


def test_agreement_is_not_claimed_for_learned_rows_and_hides_no_missed_class(pulsemem, write):
    pulsemem("learn", write("loans.csv", LOANS))
    again = pulsemem.run("classify", "loans.csv", "--attribute", "status").err
    assert ("%" in again, "30 of the rows are learned records" in again) == (False, True)
    new = "minutes,branch,status\n30,South,bad\n31,South,good\n32,South,good\n"
    assert "found only 0 of 1 'bad'" in pulsemem.run("classify", "-", "--attribute", "status", stdin=new).err


def test_evaluate_shows_the_baseline_and_a_class_that_is_never_found(pulsemem, write):
    pulsemem("learn", write("loans.csv", LOANS))
    lines = pulsemem("evaluate", "--attribute", "STATUS").splitlines()
    assert lines[0] == "status, on 30 held-out records: 96.7% right. Always giving the commonest value is 96.7% right."
    assert lines[4].split() == ["1", "0.0%", "-", "bad"]
    assert "off by" in pulsemem("evaluate", "--attribute", "minutes", "--without", "branch")
    assert pulsemem.json("evaluate", "--attribute", "status")["classes"][0]["recall"] == 1
    assert "'size' is none of" in pulsemem.error("evaluate", "--attribute", "status", "--without", "size")
