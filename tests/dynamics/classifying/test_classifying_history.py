"""Answers depend on the live records alone, and calibration is a separate, infrequent step."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.classifying import AttributeKind, RecordError, RecordTable, basis, fields, texts
from pulsemem.dynamics.classifying.model import Model
from pulsemem.dynamics.preset import Preset

from .test_classifying import points, quadrant, table_of

pytestmark = pytest.mark.filterwarnings("error")

NUMBERS = st.integers(-3, 3) | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.one_of(
    st.none(),
    st.booleans(),
    NUMBERS,
    st.sampled_from(["", "?", "red", "a red fox runs", "the fox sleeps all day"]),
    st.lists(NUMBERS, max_size=4),
    st.lists(st.lists(NUMBERS, min_size=2, max_size=2), min_size=1, max_size=2),
)
RECORDS = st.fixed_dictionaries({}, optional={"p": VALUES, "q": VALUES, "n": NUMBERS, "label": st.booleans()})


def answers(table, records, attributes, slots=None):
    """Verdicts with each slot replaced by its place among `slots`."""
    try:
        verdicts = table.classify(records, attributes)
    except RecordError as error:
        return str(error)
    return [
        (verdict.predictions, [(slots.index(slot) if slots else slot, score) for slot, score in verdict.evidence])
        for verdict in verdicts
    ]


def mixed(count, seed):
    random = np.random.default_rng(seed)
    words = ["late", "parcel", "refund", "wrong", "size", "thanks", "broken"]
    rules = {
        "signs": quadrant,
        "left": lambda a, *_: a < 0,
        "low": lambda _, b, __: b < 0,
        "note": lambda *_: " ".join(random.choice(words, 4)) if random.random() < 0.8 else None,
        "photo": lambda *row: random.normal(row[2], 1, (4, 4)),
    }
    return points(count, seed, **rules)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(RECORDS, min_size=1, max_size=7),
    st.sets(st.integers(0, 6), max_size=2),
    st.sets(st.sampled_from(["p", "n", "label"]), min_size=1).map(sorted),
    st.sampled_from(Preset),
    st.dictionaries(st.sampled_from(["p", "q", "n"]), st.sampled_from(AttributeKind)),
)
def test_any_history_answers_like_a_fresh_table(records, removed, attributes, preset, kinds):
    table, fresh = RecordTable(), RecordTable()
    table.configure(preset, kinds)
    fresh.configure(preset, kinds)
    for record in records:
        table.add([record])
        answers(table, [record], attributes)
    table.remove([slot for slot in removed if slot < len(records)])
    slots = [slot for slot in range(len(records)) if slot not in removed]
    live = [records[slot] for slot in slots]
    fresh.add(live)
    assert table.kinds() == fresh.kinds()
    assert answers(table, live, attributes, slots) == answers(fresh, live, attributes)


@pytest.mark.parametrize("attributes", [["signs"], ["c"], ["left", "low"]])
def test_a_table_larger_than_its_basis_answers_like_a_fresh_one(attributes, monkeypatch):
    monkeypatch.setattr(basis, "LARGEST_IMAGE_BASIS", 48)
    records, asked = mixed(170, 0), mixed(6, 1)
    table = table_of(records[:150])
    slots = list(range(150))
    for slot in range(150, 170):
        table.add([records[slot]])
        slots.append(slot)
        if slot % 7 == 0:
            table.remove([slots.pop(slot * 13 % 150)])
        table.classify(asked[:1], attributes)
    one_by_one = [answers(table, [record], attributes, slots)[0] for record in asked]
    assert one_by_one == answers(table_of([records[slot] for slot in slots]), asked, attributes)


def test_adding_calibrates_only_at_a_rung():
    records = points(260, signs=quadrant)
    table, due = table_of(records[:159]), []
    for count in range(159, 260):
        for snapshot in table.attempt(records[:1], ["signs"])[1]:
            due.append(count)
            table.install(snapshot.calibrate())
        table.add([records[count]])
    assert due == [159, 160, 200, 250]


def test_changing_a_recent_record_needs_no_calibration():
    records = points(140, signs=quadrant)
    table = table_of(records)
    table.classify(records[:1], ["signs"])
    table.remove([135])
    table.add([records[135] | {"signs": "corrected"}])
    assert table.attempt(records[:1], ["signs"])[1] == []
    assert table.classify([records[135]], ["signs"])[0].evidence[0] == (140, 1.0)


@pytest.mark.parametrize("removed", [3, 133])
def test_changes_during_a_calibration_are_honoured(removed):
    records, asked = points(140, signs=quadrant), points(5, 1)
    table = table_of(records[:135])
    (snapshot,) = table.attempt(asked, ["signs"])[1]
    table.add(records[135:])
    table.remove([removed])
    table.install(snapshot.calibrate())
    assert len(table.attempt(asked, ["signs"])[1]) == (removed < basis.FIRST_RUNG)
    slots = [slot for slot in range(140) if slot != removed]
    fresh = table_of([records[slot] for slot in slots])
    assert answers(table, asked, ["signs"], slots) == answers(fresh, asked, ["signs"])


def test_a_correction_computes_the_features_and_residuals_of_few_records(monkeypatch):
    monkeypatch.setattr(basis, "LARGEST_IMAGE_BASIS", 32)
    random = np.random.default_rng(0)
    records = [each | {"photo": random.normal(each["c"], 1, (16, 16))} for each in mixed(403, 0)]
    table = table_of(records[:400])
    table.classify(records[400:], ["signs"])
    counted = Counter()

    def count(owner, name, size):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: counted.update({name: size(*given)}) or real(*given))

    count(fields, "sense_images", len)
    count(texts, "split_words", lambda _: 1)
    count(Model, "estimate", lambda _, codes: len(codes.norms))
    table.remove(range(100))
    table.add(corrected := [records[0] | {"signs": "++"}])
    (snapshot,) = table.attempt(records[400:401], ["signs"])[1]
    table.install(snapshot.calibrate())
    first = answers(table, records[400:401], ["signs"], slots := [*range(100, 401)])
    assert counted["sense_images"] == 2
    assert counted["split_words"] <= 2
    assert 0 < counted["estimate"] <= 65
    fresh = table_of(records[100:400] + corrected)
    assert first + answers(table, records[401:], ["signs"], slots) == answers(fresh, records[400:], ["signs"])
