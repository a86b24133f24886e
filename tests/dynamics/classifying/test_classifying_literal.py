"""The literal APNN, against examples and a plain reading of equations 6-1 and 6-3."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.classifying import AttributeKind, RecordError, RecordTable
from pulsemem.dynamics.preset import Preset

FRUIT = [
    {"grams": 120, "colour": "yellow", "fruit": "banana"},
    {"grams": 180, "colour": "red", "fruit": "apple"},
    {"grams": 20, "colour": "red", "fruit": "strawberry"},
    {"grams": 170, "colour": None, "fruit": "apple"},
]
RECORDS = st.fixed_dictionaries(
    {},
    optional={
        "size": st.none() | st.integers(-5, 5) | st.floats(-9, 9, width=16),
        "colour": st.sampled_from(["red", "green", None]),
        "ripe": st.booleans(),
    },
)


def table_of(records):
    table = RecordTable()
    table.configure(Preset.PAPER, {})
    table.add(records)
    return table


def plain_charge(records, stored, asked):
    charges = []
    for name, value in sorted(asked.items()):
        held = [record[name] for record in records if record.get(name) is not None]
        if value is None or not held:
            continue
        own = stored.get(name)
        if own is None or own == value or name != "size":
            charges.append(own == value)
        elif max(held) > min(held):
            charges.append(max(0, 1 - abs(own - value) / (max(held) - min(held))))
        else:
            charges.append(abs(own) / (abs(own) + abs(own - value)))
    return sum(charges) / max(len(charges), 1)


def test_the_most_charged_record_gives_its_value():
    (verdict,) = table_of(FRUIT).classify([{"grams": 164, "colour": "red", "fruit": 7}], ["fruit"])
    (prediction,) = verdict.predictions
    assert (prediction.value, prediction.confidence) == ("apple", pytest.approx(0.95))
    assert [other.value for other in prediction.alternatives] == ["strawberry", "banana"]
    assert [slot for slot, _ in verdict.evidence] == [1, 2, 3, 0]


def test_a_record_without_the_asked_attribute_does_not_answer():
    (verdict,) = table_of(FRUIT).classify([{"grams": 170}], ["colour"])
    assert verdict.predictions[0].value == "red"


@pytest.mark.parametrize("value", [True, 1, 1.0, "1", 2**70 + 1, 10**400, 1e308])
def test_values_come_back_as_stored(value):
    table = table_of([{"key": "a", "value": value}, {"key": "b", "value": 0}])
    answer = table.classify([{"key": "a"}], ["value"])[0].predictions[0].value
    assert (answer, type(answer)) == (value, type(value))


def test_true_is_not_one():
    assert table_of([{"flag": True}, {"flag": 1}]).similar({"flag": True}, 2) == [(0, 1.0), (1, 0.0)]


def test_an_empty_table_predicts_nothing():
    table = table_of(FRUIT)
    table.remove(range(4))
    (prediction,) = table.classify([{"grams": 1}], ["fruit"])[0].predictions
    assert (prediction.value, prediction.confidence, table.kinds(), table.similar({}, 3)) == (None, 0, {}, [])


def test_kinds_follow_the_live_records():
    table = table_of([{"size": 1}, {"size": "large"}])
    assert table.kinds() == {"size": AttributeKind.CATEGORY}
    table.remove([1])
    assert table.kinds() == {"size": AttributeKind.NUMBER}


@pytest.mark.parametrize(
    ("record", "attribute", "message"),
    [
        ({}, "price", "No stored record holds the attribute 'price'"),
        ({"gramz": 3, "fruit": "apple"}, "fruit", "any of the attributes given: 'gramz'"),
        ({"grams": "many"}, "fruit", "'grams' holds a number, but text"),
        ({"colour": 3}, "fruit", "'colour' holds text, but a number"),
    ],
)
def test_a_bad_question_names_its_attribute(record, attribute, message):
    with pytest.raises(RecordError, match=message):
        table_of(FRUIT).classify([record], [attribute])


@settings(derandomize=True, deadline=None)
@given(st.lists(RECORDS, max_size=8), st.sets(st.integers(0, 7)), RECORDS)
def test_similarity_is_the_mean_receptor_charge_among_live_records(records, removed, asked):
    table = RecordTable()
    for record in records:
        table.add([record])
    table.remove([slot for slot in removed if slot < len(records)])
    live = {slot: record for slot, record in enumerate(records) if slot not in removed}
    held = {name for record in live.values() for name, value in record.items() if value is not None}
    assume(any(asked.get(name) is not None for name in held))
    matches = table.similar(asked, 10)
    assert dict(matches) == pytest.approx({slot: plain_charge(live.values(), live[slot], asked) for slot in live})
    assert matches == sorted(matches, key=lambda match: match[::-1], reverse=True)


def test_an_image_charges_like_its_pixels_as_separate_attributes():
    images = np.random.default_rng(0).integers(0, 256, (12, 3, 4))
    pixels = [{str(place): level for place, level in enumerate(image.ravel().tolist())} for image in images]
    whole = table_of([{"image": image} for image in images]).similar({"image": images[3].tolist()}, 12)
    assert dict(whole) == pytest.approx(dict(table_of(pixels).similar(pixels[3], 12)), abs=1e-5)


def test_texts_are_similar_by_their_words():
    table = table_of([{"text": "my card has not arrived"}, {"text": "the exchange rate is wrong"}])
    assert table.similar({"text": "wrong exchange rates"}, 1)[0][0] == 1
    assert table.similar({"text": "My card has not arrived!"}, 1) == [(0, 1.0)]
