"""Storing, listing, changing, forgetting and asking about sentences."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.graph import BadInputError, ConflictError, NotFoundError, SentenceFilter, SentenceInput, TooLargeError

from ....examples import MONKEY

at = datetime.fromisoformat


def texts(memory, where=None, **options):
    return [sentence.text for sentence in memory.sentences(where, **options).items]


def answers(memory, question, **options):
    return [match.sentence.text for match in memory.ask(question, **options).matches]


def test_table_4_2_is_answered_and_explained(memory):
    memory.store_sentences(MONKEY)
    table = {"I have": 0, "Her": 11, "His": 9, "My": 7, "My monkey": 7, "Monkey is": 7, "Cat": 11, "Dog": 9, "It": 6}
    for question, row in table.items():
        best = memory.ask(question).best
        assert best.sentence.text == MONKEY[row]
        assert sum(part.charge for part in best.because) == pytest.approx(best.score, rel=1e-4)


def test_a_memory_that_does_not_exist_reads_as_empty_and_stays_so(memory):
    answer = memory.ask("Where is the monkey?")
    assert (answer.best, answer.confidence) == (None, 0)
    assert (memory.sentence("x"), texts(memory), memory.store_sentences([])) == (None, [], [])
    assert memory.forget_sentences(["x"]) == memory.forget_sentences(where=SentenceFilter(source="s")) == 0
    with pytest.raises(NotFoundError):
        memory.update_sentence("x", text="y")
    assert memory.info() is None


def test_every_field_round_trips(memory, other):
    metadata = {"a": {"b": [1, "x", None]}, "n": 9223372036854775808, "huge": 10**30, "memory": "bob", "id": "x"}
    time = at("2026-03-01T00:15+05:45")
    stored = memory.store_sentence("Hello 🐒", id="h", source="s", speaker="Ada", time=time, metadata=metadata)
    read = other.memory(memory.name).sentence("h")
    assert read == stored
    assert (read.memory, read.metadata, read.time.isoformat()) == (memory.name, metadata, time.isoformat())


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.just("é\n\"'"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=25)
@given(text=st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1).filter(str.strip), value=JSON)
def test_any_text_and_metadata_come_back_and_can_be_filtered_on(memory, text, value):
    stored = memory.store_sentence(text, metadata={"key": value})
    (read,) = memory.sentences(SentenceFilter(ids=[stored.id], metadata={"key": value})).items
    assert (read.text, read.metadata) == (text, {"key": value})


def test_an_id_makes_a_write_safe_to_repeat(memory):
    first = memory.store_sentence("red fox", id="1", metadata={"a": 1, "b": 2})
    assert memory.store_sentence("red fox", id="1", metadata={"b": 2, "a": 1}) == first
    with pytest.raises(ConflictError, match="'1'"):
        memory.store_sentences([SentenceInput("new", id="2"), SentenceInput("red fox", id="1", metadata={"a": True})])
    with pytest.raises(ConflictError):
        memory.store_sentences([SentenceInput("a", id="3"), SentenceInput("b", id="3")])
    assert texts(memory) == ["red fox"]
    memory.forget_sentences(["1"])
    assert memory.store_sentence("blue fox", id="1").text == "blue fox"


def test_an_update_keeps_the_place_and_what_it_leaves_out(memory):
    memory.store_sentences(["first", SentenceInput("old words", id="x", speaker="Ada", metadata={"room": 4}), "last"])
    assert answers(memory, "old") == ["old words"]
    updated = memory.update_sentence("x", text="new words", speaker=None)
    assert (updated.speaker, updated.metadata) == (None, {"room": 4})
    assert texts(memory) == ["first", "new words", "last"]
    assert (answers(memory, "old"), answers(memory, "new")) == ([], ["new words"])


@pytest.mark.parametrize(("newest_first", "expected"), [(False, "cde"), (True, "ba")])
def test_a_cursor_survives_writes(memory, newest_first, expected):
    memory.store_sentences([SentenceInput(letter, id=letter) for letter in "abcd"])
    page = memory.sentences(first=2, newest_first=newest_first)
    memory.forget_sentences([page.items[-1].id])
    memory.update_sentence(page.items[0].id, speaker="Ada")
    memory.store_sentence("e")
    rest = memory.sentences(after=page.next, newest_first=newest_first)
    assert ("".join(each.text for each in rest.items), rest.total, rest.next) == (expected, 4, None)


def test_filters_apply_before_the_limit_and_change_no_score(memory):
    memory.store_sentences(
        [
            SentenceInput("tea", speaker="Ada", time=at("2026-03-01T00:15+05:45"), metadata={"room": 1}),
            SentenceInput("tea at noon", source="diary", time=at("2026-03-01T00:00Z"), metadata={"room": True}),
            SentenceInput("tea with milk and sugar", speaker="Ada", metadata={"room": 2}),
        ]
    )
    midnight = at("2026-03-01T00:00Z")
    assert texts(memory, SentenceFilter(until=midnight)) == ["tea"]
    assert texts(memory, SentenceFilter(since=midnight, speaker="Ada")) == ["tea with milk and sugar"]
    assert texts(memory, SentenceFilter(metadata={"room": 1.0})) == ["tea"]
    assert texts(memory, SentenceFilter(metadata_in={"room": [True, 7]}, source="diary")) == ["tea at noon"]
    assert texts(memory, SentenceFilter(ids=[])) == texts(memory, SentenceFilter(metadata_in={"room": []})) == []
    filtered = memory.ask("tea", limit=1, where=SentenceFilter(metadata={"room": 2}))
    assert filtered.matches == memory.ask("tea").matches[2:]


def test_forgetting_by_source_leaves_none_of_many(memory):
    memory.store_sentences([SentenceInput(f"line {number}", source="log") for number in range(1001)] + ["kept line"])
    assert memory.forget_sentences(where=SentenceFilter(source="log")) == 1001
    assert texts(memory) == answers(memory, "line") == ["kept line"]


def test_forgetting_needs_ids_or_a_filter_and_honours_both(memory):
    memory.store_sentences([SentenceInput("a", id="a", source="s"), SentenceInput("b", id="b")])
    for where in (None, SentenceFilter(), SentenceFilter(metadata={})):
        with pytest.raises(BadInputError, match="not empty"):
            memory.forget_sentences(where=where)
    assert memory.forget_sentences([]) == 0
    assert memory.forget_sentences(["a", "b", "a"], SentenceFilter(source="s")) == 1
    assert texts(memory) == ["b"]


def test_a_document_is_stored_in_order_with_its_fields(memory):
    stored = memory.store_text("Dr. Jekyll kept a\r\nsecret. Nobody knew.", source="novel", metadata={"page": 1})
    assert [each.text for each in stored] == ["Dr. Jekyll kept a secret.", "Nobody knew."]
    assert memory.sentences(SentenceFilter(source="novel", metadata={"page": 1})).items == stored


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


def test_bad_input_is_named_and_changes_nothing(memory):
    refused = [
        (SentenceInput(" \n"), BadInputError, "text is empty"),
        (SentenceInput(None), BadInputError, "text must be a string"),
        (SentenceInput("a\x00"), BadInputError, "NUL"),
        (SentenceInput("a", speaker="\ud800"), BadInputError, "speaker holds a lone surrogate"),
        (SentenceInput("a", time=datetime(2026, 1, 1)), BadInputError, "time has no UTC offset"),
        (SentenceInput("a", metadata=[1]), BadInputError, "metadata must be a JSON object"),
        (SentenceInput("a", metadata={"x": [float("nan")]}), BadInputError, "nan"),
        (SentenceInput("a", metadata={"x": datetime.now(UTC)}), BadInputError, "not JSON"),
        (SentenceInput("a", metadata=nested(40)), TooLargeError, "nested"),
        (SentenceInput("a", id="x" * 9000), TooLargeError, "id has 9,000 characters"),
        (SentenceInput("a" * 30_000), TooLargeError, "the limit is"),
    ]
    for sentence, error, cause in refused:
        with pytest.raises(error, match=rf"sentences\[1\]: .*{cause}"):
            memory.store_sentences(["fine", sentence])
    with pytest.raises(BadInputError, match="must be a list"):
        memory.store_sentences("one string")
    with pytest.raises(TooLargeError, match="more than 50,000"):
        memory.store_text("Go on. " * 60_000)
    with pytest.raises(BadInputError, match="limit"):
        memory.ask("x", limit=0)
    with pytest.raises(BadInputError, match="cursor"):
        memory.sentences(after="-1")
    assert memory.info() is None


def test_text_is_never_query_syntax_and_any_script_is_found(memory):
    pairs = {
        'Is 3/4" pipe (C++) OK AND?': 'The 3/4" pipe is `fine` {x} $y',
        "小猫在哪里": "小猫睡在窗台上",
        "बिल्ली कहाँ है": "बिल्ली खिड़की पर सोती है",
        "cafe\u0301": "Meet me at the CAFÉ",
        "قطة": "نامت القِطَّة",
    }
    memory.store_sentences(pairs.values())
    memory.consolidate()
    assert {question: answers(memory, question)[0] for question in pairs} == pairs
    assert memory.check() == []
