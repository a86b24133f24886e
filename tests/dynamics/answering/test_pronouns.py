"""Whom a pronoun at the start of a sentence stands for."""

import pytest

from pulsemem.dynamics.answering import Episode, EpisodeIndex


def index_of(*episodes):
    index = EpisodeIndex()
    index.add([Episode(text, place, source) for place, (source, text) in enumerate(episodes)])
    return index


@pytest.mark.parametrize(
    ("story", "meant"),
    [
        ("Anna met Tom at a party.|He sings.", ["Tom"]),
        ("Anna met Tom at a party.|She sings.", ["Anna"]),
        ("Anna met Beth.|She sings.", []),
        ("Noor met Xolani.|He sings.", []),
        ("Noor met Anna.|She sings.", []),
        ("Anna met Xolani.|He sings.", ["Xolani"]),
        ("Anna and Tom study in York.|He sings.", ["Tom"]),
        ("Anna lives in Leeds.|He sings.", []),
        ("I live in Leeds.|He sings.", []),
        ("Noor moved to York.|She sings.", ["Noor"]),
        ("Noor spoke to Kim.|She sings.", []),
        ("Anna joined Acme.|She sings.", ["Anna"]),
        ("Noor called her brother.|He sings.", []),
        ("Anna called her brother Kim.|He sings.", ["Kim"]),
        ("Noor saw a doctor.|He sings.", []),
        ("Noor is a doctor.|He sings.", ["Noor"]),
        ("Noor works as a nurse.|He sings.", ["Noor"]),
        ("Noor is Tom's sister.|She sings.", ["Noor"]),
        ("Anna's brother lives in York.|He sings.", []),
        ("Anna's sister lives in York.|She sings.", []),
        ("My sister Noor is a nurse.|She sings.", ["my sister", "Noor"]),
        ("Hi Ann, I saw Beth.|She sings.", ["Beth"]),
        ("Anna is a nurse.|She met Tom.|He sings.", ["Tom"]),
        ("Anna is a nurse.|She met Tom.|She sings.", ["Anna"]),
        ("Anna met Tom.|He is a cook.|She sings.", ["Anna"]),
        ("Tom is a cook.|His brother lives in York.|He sings.", []),
        ("Anna works at Acme.|It is large.", []),
        ("Acme is based in Leeds.|It is large.", ["Acme"]),
        ("Anna has two cats.|They sleep.", []),
        ("Anna met Tom.|They sing.", ["Anna", "Tom"]),
    ],
)
def test_a_pronoun_stands_for_the_only_one_whom_it_can_mean(story, meant):
    index = index_of(*(("note", text) for text in story.split("|")))
    last = story.count("|")
    assert [name.text for name in index.names.of(last).about if name.proper] == meant
    listed = [key for key in index.names.counts(lambda _: True) if last in index.names.about(key)]
    assert sorted(index.names.name(key).text for key in listed) == sorted(meant)


def test_a_pronoun_reaches_past_other_sources_but_not_past_a_forgotten_sentence():
    index = index_of(("a", "Anna cooks."), ("a", "Beth cooks."), ("b", "Sue cooks."), ("a", "She sings."))
    assert [index.names.about(key) for key in ("anna", "beth", "sue")] == [[0], [1, 3], [2]]
    index.remove([1])
    assert [index.names.about(key) for key in ("anna", "beth", "sue")] == [[0], [], [2]]


def test_a_speakers_relative_and_their_name_are_one_person():
    index = EpisodeIndex()
    index.add([Episode("My sister Anna is a nurse.", 0, "a", "Tom"), Episode("She sings.", 1, "a", "Tom")])
    assert index.names.about("anna") == index.names.about("tom sister") == [0, 1]
