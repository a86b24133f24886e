"""What a record may hold, what is refused, and that it comes back exactly."""

import enum
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.graph import AttributeKind, BadInputError, RecordInput, TooLargeError, limits
from pulsemem.graph.kinds.records.admitting import Admission
from pulsemem.graph.kinds.records.tables import RECORD, VALUE, RecordRow
from pulsemem.graph.kinds.records.values import check_values, pack
from pulsemem.graph.kinds.records.view import RecordView
from pulsemem.graph.validation import comparable

from ....examples import FRUIT
from ...stored import rows

IMAGE = np.arange(784).reshape(28, 28) % 256


def test_numpy_values_come_back_exactly_and_images_take_a_byte_a_pixel(store, memory, other):
    size = enum.IntEnum("Size", {"LARGE": 3}).LARGE
    given = {"image": IMAGE, "v": (0.1, 1e300), "f": np.float32([0.1, 2]), "big": [2**63 - 1, -1]}
    given |= {"n": np.int8(3), "x": np.float32(0.5), "b": np.True_, "s": np.str_("a"), "size": size}
    expected = {"image": IMAGE.tolist(), "v": [0.1, 1e300], "f": given["f"].tolist(), "big": [2**63 - 1, -1]}
    expected |= {"n": 3, "x": 0.5, "b": True, "s": "a", "size": 3}
    (stored,) = memory.store_records([RecordInput(given, "r")])
    assert json.dumps(other.memory(memory.name).records().items[0].values) == json.dumps(expected)
    assert memory.store_records([RecordInput(expected | {"image": IMAGE.astype(float)}, "r")]) == [stored]
    assert len(rows(store, memory.name, RECORD)[0].arrays) == 784 + 16 + 8 + 16
    assert memory.update_record("r", {"v": [1, 2]}).values == expected | {"v": [1, 2]}
    memory.consolidate()
    assert (len(rows(store, memory.name, VALUE)), memory.check()) == (5, [])


@pytest.mark.parametrize(
    "value",
    [
        [[1, 2], [3]],
        [1, [2]],
        [[[1]]],
        [],
        [[]],
        [1, None],
        [1, "2"],
        [1, True],
        [float("nan")],
        [2**70],
        [2**60 + 1, 0.5],
        np.zeros((2, 2, 3)),
        np.array(["a"]),
        np.ma.array([1, 2], mask=[0, 1]),
        np.datetime64("NaT", "ns"),
        np.float32("inf"),
        2**64,
    ],
)
def test_a_value_of_no_known_form_is_refused_by_name(value):
    with pytest.raises(BadInputError, match=r"record: 'odd'"):
        check_values("record", {"odd": value})


def test_another_form_than_the_stored_one_is_refused_by_name(memory, other):
    (first, _) = memory.store_records([{"photo": IMAGE, "note": "fine", "n": 1}, {"photo": IMAGE, "note": "ok"}], "s")
    elsewhere = other.memory(memory.name)
    for values, message in (
        ({"photo": IMAGE[:20]}, "'photo' holds an image of 28 x 28 numbers, but an image of 20 x 28"),
        ({"note": 3}, "'note' holds text, but a number was given: 3"),
    ):
        with pytest.raises(BadInputError, match=message):
            elsewhere.store_records([{"n": 2}, values])
        with pytest.raises(BadInputError, match=message):
            elsewhere.update_record(first.id, values)
    with pytest.raises(BadInputError, match="'new' holds a number, but text was given: 'five'"):
        memory.store_records([{"new": "five"}, {"new": 3}, {"new": 4}])
    assert memory.update_record(first.id, {"n": "one"}).values["n"] == "one"
    memory.store_records([{"photo": IMAGE[:20], "note": 3}], "s", replace=True)
    memory.forget_records(where={"note": 3})
    assert len(memory.store_records([{"photo": [1, 2], "note": True}])) == 1


def test_a_write_that_slips_in_before_the_lock_is_checked_against(store, memory):
    for name in "ab":  # First while the memory does not exist.
        admission = Admission(memory._gateway, [{name: 1}])
        memory.store_records([{name: "text"}])
        with pytest.raises(BadInputError, match="holds text"):
            store.engine.journal.write(memory.name, lambda pending, admission=admission: admission.check(pending, []))


@pytest.mark.parametrize("preset", ["DEFAULT", "PAPER"])
def test_a_word_for_a_missing_value_leaves_a_number_a_number(memory, preset):
    memory.configure(preset=preset)
    memory.store_records([{"grams": "NA", "fruit": "fig"}])
    memory.store_records(FRUIT)
    assert memory.attributes()[2].kind is AttributeKind.NUMBER
    assert memory.classify([{"grams": 1100}], ["fruit"])[0].predictions[0].value == "melon"
    assert memory.classify([{"fruit": "fig"}], ["grams"])[0].predictions[0].value != "NA"
    assert memory.records({"grams": "NA"}).total == 1


def test_declared_kinds_override_the_inferred_ones_until_replaced(memory, other):
    memory.configure(attributes={"zip": "category", "secret": AttributeKind.IGNORED})
    memory.store_records([{"zip": 10115, "secret": 1, "city": "Berlin"}, {"zip": "K1A", "secret": 2, "city": "Ottawa"}])
    elsewhere = other.memory(memory.name)
    assert [each.kind.name for each in elsewhere.attributes()] == ["CATEGORY", "IGNORED", "CATEGORY"]
    assert elsewhere.similar_records({"zip": 10115, "secret": 2})[0].similarity == 1
    assert memory.configure(attributes={}).settings.attributes is None
    assert elsewhere.attributes()[1].kind is AttributeKind.NUMBER
    with pytest.raises(BadInputError, match="'zip'"):
        memory.configure(attributes={"zip": "POSTAL"})


def test_a_memory_holds_a_limited_number_of_attributes_and_cells(memory, monkeypatch):
    with pytest.raises(TooLargeError, match="5,000 distinct attributes"):
        memory.store_records([{f"a{number}": 1} for number in range(5_000)])
    monkeypatch.setattr(limits, "ATTRIBUTES", 3)
    monkeypatch.setattr(limits, "CELLS", 8)
    first, _ = memory.store_records([{"a": 1}, {"b": 1, "c": 1}])
    with pytest.raises(TooLargeError, match="4 distinct attributes"):
        memory.update_record(first.id, {"d": 1})
    with pytest.raises(TooLargeError, match="3 records of 3"):
        memory.store_records([{"a": 1}])
    memory.update_record(first.id, {"a": None, "d": 1})


def test_forgotten_attributes_do_not_stay_loaded(store, memory):
    memory.store_records([{f"a{number}": 1} for number in range(300)], "s")
    memory.attributes()
    loaded = store.engine.cache.nbytes
    memory.store_records([{"a": 1}], "s", replace=True)
    memory.attributes()
    assert store.engine.cache.nbytes < loaded / 10


SOME = [None, 0, 1, 1.0, 2.5, True, False, "1", "NA", 2**53, 2**53 + 1, [1, 2], [1.0, 2.0], [[1, 2]], [1, 2 + 1e-12]]
VALUES = st.dictionaries(st.sampled_from("ab"), st.sampled_from(SOME))


@settings(max_examples=60)
@given(st.lists(VALUES, max_size=30), VALUES)
def test_a_filter_on_the_columns_equals_comparing_each_record(records, where):
    view = RecordView()
    packed = [pack(check_values("", values | {"c": 1})) for values in records]
    view.add([RecordRow(serial, str(serial), serial, None, *row) for serial, row in enumerate(packed, 1)])
    expected = [all(comparable(each.get(name)) == comparable(where[name]) for name in where) for each in records]
    assert view.select(None, check_values("", where)).tolist() == expected
