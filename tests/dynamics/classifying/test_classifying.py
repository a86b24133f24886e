"""What the default classifier learns, and what it refuses."""

import numpy as np
import pytest

from pulsemem.dynamics.classifying import AttributeKind, RecordError, RecordTable
from pulsemem.dynamics.preset import Preset

TICKETS = [
    {"text": "I was charged twice for my order", "team": "billing"},
    {"text": "Please refund the last invoice", "team": "billing"},
    {"text": "The app crashes when I log in", "team": "support"},
    {"text": "I cannot reset my password", "team": "support"},
    {"text": "我的包裹还没有送到", "team": "shipping"},
]


def table_of(records, **kinds):
    table = RecordTable()
    table.configure(Preset.DEFAULT, kinds)
    table.add(records)
    return table


def points(count, seed=0, **rules):
    """Six uniform numbers a to f, and an attribute computed by each rule."""
    rows = np.random.default_rng(seed).uniform(-1, 1, (count, 6)).tolist()
    return [
        dict(zip("abcdef", row, strict=True)) | {name: rule(*row[:3]) for name, rule in rules.items()} for row in rows
    ]


def quadrant(a, b, _):
    return "same" if a * b > 0 else "opposite"


def predictions(table, records, name):
    return [verdict.predictions[0] for verdict in table.classify(records, [name])]


def values(table, records, name):
    return [prediction.value for prediction in predictions(table, records, name)]


def accuracy(table, records, name):
    return np.mean(np.equal(values(table, records, name), [record[name] for record in records]))


def test_attention_finds_the_two_attributes_that_matter():
    assert accuracy(table_of(points(200, signs=quadrant)), points(200, 1, signs=quadrant), "signs") > 0.92


@pytest.mark.parametrize("places", [[0], [200], [7, 14, 200]])
def test_a_few_outliers_among_the_answers_spoil_no_estimate(places):
    stored, asked = points(201, total=lambda a, b, _: a + b), points(100, 1, total=lambda a, b, _: a + b)
    for place in places:
        stored[place]["total"] = 1e9
    assert values(table_of(stored), asked, "total") == pytest.approx([record["total"] for record in asked], abs=0.75)


def test_a_lone_record_of_a_far_larger_sort_is_estimated_as_it_is():
    sorts = [("cherry", 2, 8), ("plum", 5, 60), ("apple", 8, 160)]
    stored = [{"fruit": fruit, "cm": cm + n / 10, "grams": grams + n} for fruit, cm, grams in sorts for n in range(10)]
    table = table_of([*stored, {"fruit": "melon", "cm": 30.0, "grams": 5000.5}])
    assert values(table, [{"fruit": "melon", "cm": 30.0}], "grams") == pytest.approx([5000], rel=0.1)


def test_far_out_answers_that_agree_count_at_once_with_no_confidence():
    table, far = table_of(points(200, total=lambda a, b, _: a + b)), dict.fromkeys("abcdef", 0.5) | {"total": 1e4}
    table.add([far, far])
    (estimate,) = predictions(table, [far], "total")
    assert (estimate.value > 1e3, estimate.confidence) == (True, 0)


def test_identifiers_and_constants_change_no_answer():
    stored, asked = points(60, signs=quadrant), points(20, 1)
    padded = [record | {"id": row, "code": f"x{row}", "site": "A", "year": 1} for row, record in enumerate(stored)]
    extra = {"id": 900, "code": "x3", "site": "B", "year": 2}
    verdicts = table_of(padded).classify([record | extra for record in asked], ["signs"])
    for verdict, plain in zip(verdicts, predictions(table_of(stored), asked, "signs"), strict=True):
        assert verdict.predictions[0].value == plain.value
        assert verdict.predictions[0].confidence == pytest.approx(plain.confidence, abs=0.01)


def test_an_identifier_is_used_when_there_is_nothing_else():
    stored = [{"country": f"country{row}", "capital": f"city{row}"} for row in range(70)]
    assert accuracy(table_of(stored), stored, "capital") == 1


def test_hundreds_of_classes_are_learned_from_one_record_each():
    faces = np.random.default_rng(0).normal(size=(300, 40))
    table = table_of([{"face": face, "name": f"person{row}"} for row, face in enumerate(faces)])
    answers = predictions(table, [{"face": face + 0.1} for face in faces[::30]], "name")
    assert [answer.value for answer in answers] == [f"person{row}" for row in range(0, 300, 30)]
    assert min(answer.confidence for answer in answers) > 0.5


def test_confidence_matches_how_often_answers_are_right():
    random = np.random.default_rng(2)
    noisy = {"up": lambda a, *_: bool(a + random.normal(0, 0.6) > 0)}
    table, asked = table_of(points(500, **noisy)), points(1000, 1, **noisy)
    answers = predictions(table, asked, "up")
    right = np.array([answer.value is record["up"] for answer, record in zip(answers, asked, strict=True)])
    confidences = np.array([answer.confidence for answer in answers])
    for part in (confidences < 0.8, confidences >= 0.8):
        assert right[part].mean() == pytest.approx(confidences[part].mean(), abs=0.06)


def test_a_number_is_estimated_between_stored_values():
    rule = {"price": lambda a, b, _: 100 + 30 * a + 10 * b * b}
    asked = points(50, 1, **rule)
    answers = predictions(table_of(points(100, **rule)), asked, "price")
    assert [answer.value for answer in answers] == pytest.approx([record["price"] for record in asked], abs=3)
    assert min(answer.confidence for answer in answers) > 0.9


def test_few_whole_numbers_are_categories_unless_declared_numbers():
    stored = [{"size": size, "rooms": 2 * size} for size in range(1, 6)]
    assert values(table_of(stored), [{"size": 2.5}], "rooms")[0] in (4, 6)
    assert values(table_of(stored, rooms=AttributeKind.NUMBER), [{"size": 2.5}], "rooms") == [pytest.approx(5, abs=0.4)]


def test_a_rare_label_fires_among_common_ones():
    rules = {"left": lambda a, *_: a < 0, "low": lambda _, b, __: int(b < 0), "rare": lambda *row: row[2] > 0.94}
    asked = points(400, 1, **rules)
    verdicts = table_of(points(400, **rules)).classify(asked, ["rare", "low", "left"])
    assert [(each.attribute, type(each.value)) for each in verdicts[0].predictions] == [
        ("rare", bool),
        ("low", int),
        ("left", bool),
    ]
    fired = np.array([verdict.predictions[0].value for verdict in verdicts])
    rare = np.array([record["rare"] for record in asked])
    assert 2 * (fired & rare).sum() / (fired.sum() + rare.sum()) > 0.75


def test_a_record_is_judged_on_what_it_gives():
    stored = points(120, side=lambda a, *_: "left" if a < 0 else "right", code=lambda a, *_: "L" if a < 0 else "R")
    answers = predictions(table_of(stored), [{"a": -0.5}, {"a": 0.5}, {}], "side")
    assert [answer.value for answer in answers[:2]] == ["left", "right"]
    assert min(answers[0].confidence, answers[1].confidence) > 0.9
    share = np.mean([record["side"] == answers[2].value for record in stored])
    assert answers[2].confidence == pytest.approx(share, abs=0.03)


def test_a_new_class_and_a_new_attribute_count_at_once():
    table = table_of(points(200, signs=quadrant))
    table.classify([{"a": 0.1, "b": 0.1}], ["signs"])
    far = dict.fromkeys("abcdef", 3.0)
    table.add([far | {"signs": "far"}])
    (verdict,) = table.classify([far], ["signs"])
    assert (verdict.predictions[0].value, verdict.evidence[0]) == ("far", (200, 1.0))
    table.add([{"shape": shape, "signs": shape} for shape in ("round", "square")])
    assert values(table, [{"shape": "round"}, {"shape": "square"}], "signs") == ["round", "square"]


def test_text_is_classified_from_a_few_examples():
    asked = [{"text": "why two charges?"}, {"text": "pasword reset fails"}, {"text": "包裹在哪里"}]
    verdicts = table_of(TICKETS).classify(asked, ["team"])
    assert [verdict.predictions[0].value for verdict in verdicts] == ["billing", "support", "shipping"]
    assert [verdict.evidence[0][0] for verdict in verdicts] == [0, 3, 4]


def test_text_and_fields_are_used_together():
    words = {True: "the parcel came late again", False: "the invoice total is wrong"}
    rules = {"text": lambda a, *_: words[a > 0], "queue": lambda a, b, _: f"{a > 0} {b > 0}"}
    stored, asked = ([record | {"a": None} for record in points(100, seed, **rules)] for seed in (0, 1))
    assert accuracy(table_of(stored), asked, "queue") > 0.9


@pytest.mark.parametrize("as_vector", [False, True])
def test_images_and_vectors_are_classified(as_vector):
    random = np.random.default_rng(0)
    shapes = {"falling": np.eye(9, 12), "rising": np.eye(9, 12)[::-1], "dark": np.zeros((9, 12))}
    shapes["bright"] = np.ones((9, 12))

    def drawings(count):
        images = [(name, shape + random.normal(0, 0.1, shape.shape)) for name, shape in shapes.items() for _ in count]
        return [{"picture": image.ravel() if as_vector else image.tolist(), "shape": name} for name, image in images]

    assert accuracy(table_of(drawings(range(6))), drawings(range(5)), "shape") == 1


def test_kinds_are_inferred_and_can_be_declared():
    record = {"zip": 10115, "ok": True, "city": "Berlin", "note": "left at the door", "v": [1, 2], "i": [[1], [2]]}
    inferred = {"zip": "NUMBER", "ok": "CATEGORY", "city": "CATEGORY", "note": "TEXT", "v": "VECTOR", "i": "IMAGE"}
    assert table_of([record]).kinds() == inferred
    assert table_of([record], zip=AttributeKind.CATEGORY).kinds() == inferred | {"zip": "CATEGORY"}


def test_an_ignored_attribute_is_not_used_but_can_be_asked_for():
    table = table_of([{"a": 0, "b": 0.5, "c": "x"}, {"a": 1, "b": 1.5, "c": "y"}], b=AttributeKind.IGNORED)
    assert values(table, [{"a": 0.4, "b": 1.5}], "c") == ["x"]
    assert values(table, [{"a": 0.5}], "b") == [pytest.approx(1, abs=0.01)]


@pytest.mark.parametrize(
    ("record", "attribute", "message"),
    [
        ({"photo": np.eye(3)}, "note", "'photo' holds an image of 2 x 2 numbers, but an image of 3 x 3"),
        ({"photo": [1, 2, 3, 4]}, "note", "'photo' holds an image of 2 x 2 numbers, but a vector of 4"),
        ({"photo": 1}, "note", "'photo' holds an image of 2 x 2 numbers, but a number"),
        ({"note": 3}, "grade", "'note' holds text, but a number"),
        ({}, "photo", "'photo' holds vectors or images"),
        ({}, "word", "'word' is declared a number"),
        ({}, "price", "No stored record holds the attribute 'price'"),
    ],
)
def test_a_bad_question_names_its_attribute(record, attribute, message):
    stored = {"photo": np.eye(2), "note": "seen from the left", "grade": 1, "word": "one"}
    table = table_of([stored], word=AttributeKind.NUMBER)
    for call in (table.classify, table.attempt):
        with pytest.raises(RecordError, match=message):
            call([record], [attribute])


def test_a_measurement_named_like_an_identifier_is_used():
    stored = [{"heat_index": 20 + 0.37 * row, "shift": row % 3, "hot": row > 30} for row in range(60)]
    asked = [{"heat_index": 21.0, "shift": 1}, {"heat_index": 41.0, "shift": 1}]
    assert values(table_of(stored), asked, "hot") == [False, True]


@pytest.mark.parametrize("present", [float, lambda row: [row, 1], "the reading was {} today".format])
def test_a_word_for_a_missing_value_tells_as_much_as_null(present):
    stored = [
        {"reading": present(row) if row % 3 else "NA", "shift": row % 2, "skipped": not row % 3} for row in range(45)
    ]
    asked = [{"reading": "NA", "shift": 1}, {"reading": "", "shift": 1}, {"reading": None, "shift": 1}]
    first, *others = predictions(table_of(stored), asked, "skipped")
    assert first.value is True
    assert others == [first, first]


def test_a_word_for_a_missing_value_is_a_category_where_that_is_declared():
    stored = [{"zip": code, "area": area} for code, area in [("unknown", "abroad"), (10115, "north"), (80331, "south")]]
    table = table_of(stored + stored[1:], zip=AttributeKind.CATEGORY)
    assert values(table, [{"zip": "unknown"}], "area") == ["abroad"]


def test_an_identifier_does_not_stand_in_for_missing_attributes():
    stored = [{"id": row, "size": row // 20 + row % 7 / 10, "sort": "abc"[row // 20]} for row in range(60)]
    assert max(answer.confidence for answer in predictions(table_of(stored), [{}, {"id": 900}], "sort")) < 0.4
