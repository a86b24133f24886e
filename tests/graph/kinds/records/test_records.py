"""Storing records, classifying from them, and their graph."""

import secrets
from datetime import UTC, date, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.graph import BadInputError, ConflictError, NotFoundError, RecordInput
from pulsemem.graph.kinds.records.asking import lent
from pulsemem.graph.kinds.records.tables import ATTRIBUTE, DEFINES, NEIGHBOUR, VALUE
from pulsemem.graph.stores.backend import Mode

from ....examples import FRUIT
from ...stored import counts, key_of, rows


def test_a_record_is_classified_with_its_evidence_and_the_same_elsewhere(memory, other):
    assert memory.classify([{"grams": 7}], ["fruit"])[0].predictions[0].value is None
    memory.store_records(FRUIT, source="stall")
    (result,) = memory.classify([{"grams": 9, "colour": "red", "fruit": "ignored"}], ["fruit"])
    assert result.predictions[0].value == "cherry"
    assert (result.evidence(1)[0].record.values, result.evidence(1)[0].record.source) == (FRUIT[2], "stall")
    assert other.memory(memory.name).classify([{"grams": 9, "colour": "red"}], ["fruit"]) == [result]
    assert memory.similar_records({"grams": 1100}, limit=1)[0].record.values == FRUIT[4]
    assert [(each.name, each.kind.name) for each in memory.attributes()][1:] == [
        ("fruit", "CATEGORY"),
        ("grams", "NUMBER"),
    ]


def test_records_are_forgotten_by_id_or_by_value(memory):
    stored = memory.store_records(FRUIT)
    assert memory.forget_records(where={"colour": None}) == 1
    assert memory.forget_records([stored[0].id, stored[2].id], {"grams": 8.0}) == 1
    assert memory.forget_records([stored[4].id]) == 1
    assert memory.classify([{"grams": 7}], ["fruit"])[0].predictions[0].value == "apple"
    with pytest.raises(BadInputError, match="not empty"):
        memory.forget_records(where={})


def test_an_id_makes_a_record_safe_to_repeat(memory):
    assert memory.store_records([RecordInput({"a": 1}, "r")]) == memory.store_records([RecordInput({"a": 1}, "r")])
    with pytest.raises(ConflictError):
        memory.store_records([{"b": 1}, RecordInput({"a": 2}, "r")])
    assert memory.info().record_count == 1


def test_records_are_listed_in_order_and_corrected_in_place(memory):
    stored = memory.store_records(FRUIT)
    page = memory.records(first=2)
    assert (page.items, page.total) == (stored[:2], 5)
    corrected = memory.update_record(stored[2].id, {"fruit": "plum", "colour": None})
    assert corrected.values == FRUIT[2] | {"fruit": "plum", "colour": None}
    assert memory.records(after=page.next).items == [corrected, *stored[3:]]
    assert memory.records({"fruit": "plum"}).items == [corrected]
    with pytest.raises(NotFoundError):
        memory.update_record("nobody", {"grams": 1})


def test_a_source_is_replaced_whole_or_not_at_all(store, memory):
    memory.store_records([RecordInput({"n": 0}, "elsewhere")])
    edition = [RecordInput({"n": 1}, "named"), {"n": 2}, {"n": 2}, {"n": 3}]
    first = memory.store_records(edition, "table", replace=True)
    head = store.engine.loader.head(memory.name)
    assert memory.store_records(edition, "table", replace=True) == first
    with pytest.raises(ConflictError):
        memory.store_records([RecordInput({"n": 0}, "elsewhere")], "table", replace=True)
    with pytest.raises(BadInputError, match="source"):
        memory.store_records(edition, replace=True)
    assert store.engine.loader.head(memory.name) == head
    second = memory.store_records([{"n": 4}, {"n": 2.0}, RecordInput({"n": 5}, "named")], "table", replace=True)
    assert second[1] == first[1]
    assert [record.values["n"] for record in memory.records().items] == [0, 5, 2, 4]
    memory.store_records([], "table", replace=True)
    assert (memory.consolidate().record_count, memory.check()) == (1, [])


def test_bad_records_are_named(memory):
    for values, cause in (({"x": float("inf")}, "'x'"), ({"x": {"y": 1}}, "'x'"), ({}, "no value"), (3, "object")):
        with pytest.raises(BadInputError, match=cause):
            memory.store_records([{"x": 1}, values])
    assert memory.info() is None
    memory.store_records(FRUIT)
    with pytest.raises(BadInputError, match="price"):
        memory.classify([{"grams": 7}], ["price"])


def test_records_become_attributes_values_and_neighbours(store, memory):
    memory.store_records(
        [{"max-temp": 3, "a`b": "3"}, {"max-temp": 1.5, "größe": True}, {"max-temp": 3.0}, {"max-temp": 2}]
    )
    memory.consolidate()
    attributes = {row.number: row.name for row in rows(store, memory.name, ATTRIBUTE)}
    values = {row.number: row for row in rows(store, memory.name, VALUE)}
    assert {(attributes[row.attribute], row.name, row.records) for row in values.values()} == {
        ("max-temp", "1.5", 1),
        ("max-temp", "2", 1),
        ("max-temp", "3", 2),
        ("a`b", '"3"', 1),
        ("größe", "true", 1),
    }
    neighbours = {(values[low].name, values[high].name) for low, high in rows(store, memory.name, NEIGHBOUR)}
    assert (neighbours, memory.check()) == ({("1.5", "2"), ("2", "3")}, [])
    key, link = key_of(store, memory.name), rows(store, memory.name, DEFINES)[0]
    store.engine.backend.run(Mode.WRITE, lambda tx: tx.delete(key, {DEFINES: [link]}))
    assert memory.check()[0].startswith("DEFINES: 1 missing")


@pytest.mark.slow_on_neo4j
def test_an_attribute_that_outgrows_its_values_loses_them_in_bounded_batches(store, memory):
    stored = memory.store_records([{"n": number, "even": number % 2 == 0} for number in range(256)])
    memory.consolidate()
    assert len(rows(store, memory.name, VALUE)) == 258
    store.engine.backend.batch_size = 100
    memory.store_records([{"n": 256}])
    store.engine.consolidator.take_turn(memory.name)
    assert (len(rows(store, memory.name, DEFINES)), memory.check()) == (412, [])
    memory.forget_records([stored[0].id, stored[255].id])
    memory.consolidate()
    assert (len(rows(store, memory.name, VALUE)), memory.check()) == (2, [])


VALUES = st.dictionaries(st.sampled_from("abc"), st.sampled_from([1, 2, 2.5, -4, "x", True]), min_size=1)


@pytest.mark.slow_on_neo4j
@settings(max_examples=6)
@given(st.lists(VALUES, min_size=2, max_size=10), st.integers(1, 9))
def test_forgetting_records_subtracts_exactly(store, name, records, cut):
    memory = store.memory(f"{name}-{secrets.token_hex(4)}")
    memory.configure(attributes=dict.fromkeys("abc", "CATEGORY"))
    ids = [record.id for record in memory.store_records(records)]
    for part in (ids[:cut], ids[cut:]):
        memory.consolidate()
        assert memory.check() == []
        memory.forget_records(part)
    memory.consolidate()
    assert set(counts(store, key_of(store, memory.name))) == {"Change"}


def test_dates_of_any_type_are_stored_in_iso_8601(memory):
    days = [date(2031, 3, 15), datetime(2031, 3, 16, 9, 30, tzinfo=UTC), np.datetime64("2031-03-17"), "2031-03-18"]
    stored = memory.store_records({"day": day, "n": n} for n, day in enumerate(days))
    assert [each.values["day"] for each in stored[:3]] == ["2031-03-15", "2031-03-16T09:30:00+00:00", "2031-03-17"]
    assert (memory.attributes()[0].kind.name, memory.records({"day": days[0]}).items) == ("DATE", stored[:1])
    assert memory.classify([{"day": date(2031, 3, 18)}], ["n"])[0].predictions[0].value == 3
    assert (memory.consolidate().record_count, memory.check()) == (4, [])


def test_texts_are_classified_by_meaning_where_that_is_on(memory, encoder_folder):
    notes = {
        "pets": ["My dog needs a vet", "A kitten keeps scratching"],
        "cars": ["The engine stalls", "Brakes squeak"],
    }
    memory.store_records({"note": note, "topic": topic} for topic, some in notes.items() for note in some)
    asked = [{"note": "puppy vaccination"}, {"note": "flat tyre on truck"}]
    assert [each.unseen[0].attribute for each in memory.classify(asked, ["topic"])] == ["note", "note"]
    memory.configure(meaning=True)
    assert [each.predictions[0].value for each in memory.classify(asked, ["topic"])] == ["pets", "cars"]


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_switching_meaning_off_and_on_keeps_one_vector_for_each_record(memory, encoder_folder):
    memory.store_records({"note": f"My dog number {at} needs a vet", "odd": at % 2 == 1} for at in range(8))
    sizes = []
    for meaning in (True, False, True):
        memory.configure(meaning=meaning)
        memory.classify([{"note": "puppy vaccination"}], ["odd"])
        with lent(memory._gateway) as view:
            sizes.append(view.table._storage.cells.feature_bytes)
    assert sizes[2] == sizes[0] > 0
