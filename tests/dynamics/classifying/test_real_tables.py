"""Tables as they really are: codes, dates, attributes left out, other spellings, and records that are far off."""

from datetime import date, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.classifying import AttributeKind, RecordTable
from pulsemem.dynamics.classifying.dates import DateFormat, read_moment, utc_seconds
from pulsemem.dynamics.preset import Preset

from .test_classifying import TICKETS, accuracy, points, predictions, quadrant, table_of, values

pytestmark = pytest.mark.filterwarnings("error")

CODES = np.random.default_rng(0).permutation(90_000)[:25].tolist()


def district(a, b, _):
    return 10_000 + CODES[5 * int((a + 1) * 2.5) + int((b + 1) * 2.5)]


def birds(count, seed=0):
    """Wings and sorts tell the weight. One bird in twenty is light and of no known sex."""
    random = np.random.default_rng(seed)
    for row in range(count):
        sort, wing = ("Gull", random.uniform(40, 60)) if row % 2 else ("Sea Eagle", random.uniform(180, 240))
        sex = None if row % 20 < 1 else str(random.choice(["F", "M"]))
        grams = 15 * wing + 1000 * (sort != "Gull") + {"F": 300, "M": 0, None: -1000}[sex] + random.normal(0, 30)
        yield {"sort": sort, "wing": wing, "sex": sex, "grams": grams}


@pytest.fixture(scope="module")
def aviary():
    return table_of(list(birds(120)))


@pytest.mark.parametrize("rule", [district, lambda a, *_: 100 * int((a + 1) * 10.5) + 100])
def test_codes_are_answered_with_a_stored_code(rule):
    stored, asked = points(320, code=rule), points(100, 1, code=rule)
    table = table_of(stored)
    assert accuracy(table, asked, "code") > 0.65
    assert set(values(table, [*asked, {"c": 0.3}, {}], "code")) <= {record["code"] for record in stored}


@pytest.mark.parametrize("floor", [-100, 25])
def test_a_whole_quantity_is_estimated_even_if_it_is_mostly_one_number(floor):
    random = np.random.default_rng(0)
    table = table_of(points(200, sold=lambda a, *_: max(floor, round(20 + 25 * a + random.normal(0, 4)))))
    (answer,) = predictions(table, [dict.fromkeys("abcdef", 0.6)], "sold")
    assert (table.attention("sold")[0].name, answer.value) == ("NUMBER", pytest.approx(35, abs=4))


def test_a_code_among_the_inputs_is_told_from_its_neighbours():
    def shops(seed):
        codes = np.random.default_rng(seed).integers(60, size=300).tolist()
        return [{"zip": 10_000 + code, "size": row % 7 + 0.5, "open": code % 3 == 0} for row, code in enumerate(codes)]

    table = table_of(shops(0))
    assert accuracy(table, shops(1), "open") > 0.93
    assert table.classify([{"zip": 10_061, "size": 1.5}], ["open"])[0].unseen == ["zip"]


@pytest.mark.parametrize(
    "rule",
    [
        lambda moment: np.cos(moment.timetuple().tm_yday / 58.1),
        lambda moment: float(moment.weekday() >= 5) + 0.25,
        lambda moment: np.sin(moment.hour / 3.82),
    ],
    ids=["season", "weekday", "hour"],
)
def test_the_cycles_of_dates_go_on_into_the_future(rule):
    moments = [datetime(2027, 1, 1) + timedelta(hours=137 * step) for step in range(230)]
    records = [{"at": f"{moment.isoformat()}+09:00", "level": float(rule(moment))} for moment in moments]
    table = table_of(records[:200])
    verdicts = table.classify(records[200:], ["level"])
    errors = [each.predictions[0].value - row["level"] for each, row in zip(verdicts, records[200:], strict=True)]
    assert table.kinds()["at"] is AttributeKind.DATE
    assert (np.abs(errors).mean() < 0.12, min(verdict.familiarity for verdict in verdicts)) == (True, 1)


def test_dates_have_an_order_and_can_be_asked_for():
    table = table_of([{"day": str(date(2030, 1, 1) + timedelta(10 * n)), "height": n + 0.5} for n in range(60)])
    assert values(table, [{"day": "2030-04-16"}], "height") == [pytest.approx(11, abs=0.3)]
    assert values(table, [{"height": 11.0}], "day")[0] in ("2030-04-15", "2030-04-16", "2030-04-17")
    assert table.similar({"day": "2030-01-12T08:00Z"}, 1)[0][0] == 1
    (verdict,) = table.classify([{"day": "next Tuesday"}], ["height"])
    assert (verdict.unseen, verdict.predictions[0].confidence < 0.3) == (["day"], True)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.datetimes().map(lambda moment: moment.replace(microsecond=0)))
def test_a_date_is_written_as_it_was_read(moment):
    for text in (moment.isoformat(), f"{moment.isoformat()}+00:00", str(moment.date()), str(moment.time())):
        assert DateFormat([text]).write(utc_seconds(read_moment(text))) == text


def test_an_attribute_left_out_is_unknown_and_one_given_as_none_is_missing(aviary):
    eagle = {"sort": "Sea Eagle", "wing": 230}
    asked = [{"wing": 230}, {"wing": 230, "sort": None, "sex": None}, eagle, eagle | {"sex": None}]
    assert values(aviary, asked, "grams") == pytest.approx([4500, 4500, 4500, 3450], abs=280)


@pytest.mark.parametrize("spelling", [{"sort": "sea eagle"}, {"sort": " SEA  EAGLE "}, {"sex": "f"}, {"sex": "F "}])
def test_a_category_is_the_same_in_any_case_and_spacing(aviary, spelling):
    usual = {"sort": "Sea Eagle", "sex": "F"}
    first, second = aviary.classify([usual | spelling, usual], ["grams"])
    assert (first, first.unseen) == (second, [])


def test_stored_spellings_are_one_class_unless_case_may_be_all_that_differs():
    table = table_of([{"n": n + 0.5, "sort": sort} for n, sort in enumerate(["gull", "Gull", "Gull ", "Gull", "Tern"])])
    (answer,) = predictions(table, [{"n": 0.5}], "sort")
    assert (answer.value, [each.value for each in answer.alternatives]) == ("Gull", ["Tern"])
    assert table.holding("sort", "Gull").sum() == 2
    genes = [{"gene": gene, "n": n} for n, gene in enumerate(["AA", "Aa", "aa", "x7Kq", "x7kQ"])]
    assert values(table_of(genes), genes, "n") == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("preset", Preset)
def test_values_that_were_never_stored_are_named(preset):
    table = table_of(list(birds(40)))
    table.configure(preset, {})
    asked = [{"sort": "Puffin", "wing": 50, "ring": 7, "tag": None}]
    assert table.classify(asked, ["grams"])[0].unseen == ["sort", "ring"]
    table.add([{"sort": "puffin"}])
    assert table.classify(asked, ["grams"])[0].unseen == ["ring"]
    table.remove([40])
    assert table.classify(asked, ["grams"])[0].unseen == ["sort", "ring"]


def test_a_new_category_is_passed_over_and_lowers_familiarity(aviary):
    new, plain, alone = aviary.classify([{"sort": "Puffin", "wing": 50}, {"wing": 50}, {"sort": "Puffin"}], ["grams"])
    assert new.predictions[0].value == plain.predictions[0].value
    assert alone.familiarity == 0 < new.familiarity < plain.familiarity == 1


@pytest.mark.parametrize("wing", [50 * 60, 50 / 60, -400, 1e300])
@pytest.mark.parametrize("attribute", ["sort", "grams"])
def test_a_number_far_out_of_range_takes_away_the_confidence(aviary, wing, attribute):
    (verdict,) = aviary.classify([{"sort": "Gull", "wing": wing, "sex": "M", "grams": 750}], [attribute])
    assert (verdict.unseen, verdict.familiarity < 0.3) == (["wing"], True)
    assert verdict.predictions[0].confidence < (0.65 if attribute == "sort" else 0.3)


def test_ordinary_records_are_familiar_and_strange_combinations_are_not(aviary):
    assert min(verdict.familiarity for verdict in aviary.classify(list(birds(200, 1)), ["grams"])) > 0.9
    random = np.random.default_rng(0)
    table = table_of([{"v": random.normal(n % 2, 1, 40), "odd": n % 2} for n in range(60)])
    usual, large = table.classify([{"v": random.normal(0, size, 40)} for size in (1, 5)], ["odd"])
    assert (usual.familiarity, large.familiarity < 0.1) == (1, True)


def test_a_text_with_no_known_word_is_unfamiliar():
    table = table_of(TICKETS[:4] * 5)
    known, foreign = table.classify([{"text": "refund my order"}, {"text": "zxqv wrrp klmn"}], ["team"])
    assert (known.unseen, foreign.unseen, foreign.familiarity) == ([], ["text"], 0)


def test_a_stored_record_outside_the_basis_makes_its_neighbours_familiar():
    table, far = table_of(points(130, signs=quadrant)), dict.fromkeys("abcdef", 30.0)
    assert table.classify([far], ["signs"])[0].familiarity < 0.1
    table.add([far | {"signs": "same"}])
    assert table.classify([far], ["signs"])[0].familiarity == 1


@pytest.mark.parametrize("words", ["", "the parcel came today "])
def test_emoji_are_terms(words):
    moods = {"👍🎉": "glad", "😍🎉": "glad", "😡👎": "cross", "👎💔": "cross"}
    table = table_of([{"text": words + emoji, "mood": mood} for emoji, mood in moods.items()])
    assert values(table, [{"text": words + "👍🏽"}, {"text": words + "😡😡"}], "mood") == ["glad", "cross"]


def test_the_way_texts_are_written_counts_where_it_tells():
    random, words = np.random.default_rng(0), ["late", "parcel", "refund", "wrong", "size", "thanks", "broken"]
    texts = [" ".join(random.choice(words, 5)) for _ in range(130)]
    records = [{"text": f"{text.upper()}!!" if n % 2 else text, "angry": n % 2} for n, text in enumerate(texts)]
    assert accuracy(table_of(records[:110]), records[110:], "angry") == 1


def test_meaning_joins_texts_that_share_no_word():
    topics = {"hound": 0, "puppy": 0, "dog": 0, "sedan": 1, "truck": 1, "car": 1}
    table = RecordTable()
    table.configure(Preset.DEFAULT, {"text": AttributeKind.TEXT}, lambda text: np.eye(3)[topics.get(text, 2)])
    table.add([{"text": word, "topic": topics[word]} for word in ("hound", "puppy", "sedan", "truck")])
    assert values(table, [{"text": "dog"}, {"text": "car"}], "topic") == [0, 1]


def test_a_category_alone_gives_its_mean_although_light_attributes_go_with_it():
    random, records = np.random.default_rng(0), []
    for sort, grams, depth in [("gull", 3700, 18), ("skua", 3750, 18.5), ("eagle", 5100, 15)] * 100:
        male, size = random.random() < 0.5, random.normal()
        weight = grams + 600 * (male - 0.5) + 250 * size
        measures = {"wing": weight / 25 + random.normal(0, 8), "depth": depth + male + random.normal(0.3 * size, 0.8)}
        records.append({"sort": sort, "sex": "FM"[male], "grams": weight, **measures})
    asked = [{"sort": "gull"}, {"sort": "eagle"}]
    assert values(table_of(records), asked, "grams") == pytest.approx([3700, 5100], abs=100)
