"""Evaluation holds records out, and shows what a bare accuracy hides."""

from datetime import date, timedelta

import numpy as np
import pytest

from pulsemem.dynamics.classifying import RecordError, evaluate, evaluation

from .test_classifying import points, table_of

pytestmark = pytest.mark.filterwarnings("error")


def loans(count):
    """One loan in ten is bad, and nothing tells which."""
    return [record | {"status": "bad" if row % 10 == 0 else "good"} for row, record in enumerate(points(count))]


@pytest.mark.parametrize("copies", [1, 2])
def test_a_rare_class_that_is_never_found_shows_beside_the_baseline(copies):
    result = evaluate(table_of(loans(60) * copies), "status")
    assert (result.tested, result.baseline, result.error) == (60 * copies, 0.9, None)
    assert result.accuracy <= 0.92
    assert [(each.value, each.count) for each in result.classes] == [("good", 54 * copies), ("bad", 6 * copies)]
    assert result.classes[1].recall < 0.2
    assert sum(band.count for band in result.calibration) == result.tested


def test_an_attribute_that_gives_the_answer_away_stands_out_and_can_be_left_out():
    table = table_of([row | {"written_off": "2031-03-15" if row["status"] == "bad" else None} for row in loans(60)])
    leaking, honest = evaluate(table, "status"), evaluate(table, "status", ["written_off"])
    first, second, *_ = leaking.importance
    assert (leaking.accuracy, first.attribute, first.loss > 0.1, second.loss < 0.02) == (1, "written_off", True, True)
    assert honest.accuracy <= 0.92


def test_records_that_repeat_by_nature_are_not_held_out_together():
    fruit = [{"colour": colour, "fruit": fruit} for colour, fruit in [("red", "cherry"), ("yellow", "lemon")] * 6]
    result = evaluate(table_of(fruit), "fruit")
    assert (result.accuracy, result.baseline) == (1, 0.5)


def test_a_number_has_an_error_and_a_date_has_one_in_days():
    rules = {"total": lambda a, *_: 100 * a, "due": lambda a, *_: str(date(2031, 1, 1) + timedelta(round(100 * a)))}
    records = points(50, **rules)
    spread = np.mean([abs(record["total"]) for record in records])
    for name, other in (("total", "due"), ("due", "total")):
        result = evaluate(table_of(records), name, [other])
        assert (result.accuracy, result.classes, result.importance[0].attribute) == (None, [], "a")
        assert (result.error < 8, result.baseline) == (True, pytest.approx(spread, rel=0.1))


def test_a_large_table_is_tested_on_a_part(monkeypatch):
    monkeypatch.setattr(evaluation, "_ENOUGH_TESTED", 10)
    monkeypatch.setattr(evaluation, "_LARGEST_FOLD", 10)
    assert evaluate(table_of(loans(100)), "status").tested == 10


def test_what_cannot_be_evaluated_is_named():
    table = table_of([{"a": 1, "b": 2}, {"a": 2}])
    for name, without, message in [("b", [], "at least two"), ("c", [], "'c'"), ("a", ["d"], "'d'")]:
        with pytest.raises(RecordError, match=message):
            evaluate(table, name, without)
    assert evaluate(table, "a").accuracy == 0
