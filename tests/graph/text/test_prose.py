"""Splitting plain text into sentences."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulsemem.graph.limits import TEXT_CHARACTERS
from pulsemem.graph.text.prose import read_plain


def split_prose(text):
    return [piece.text for piece in read_plain(text)]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Mr. Fox paid $3.50, e.g. for\r\ntea. He left.", ["Mr. Fox paid $3.50, e.g. for tea.", "He left."]),
        ('"Is it so?" she asked. "Yes."', ['"Is it so?" she asked.', '"Yes."']),
        ("\ufeffA TITLE\r\n \r\nThe text\rgoes on.\n\n* * *\n", ["A TITLE", "The text goes on."]),
        ("小猫睡在\n窗台上。它很可爱！你呢？", ["小猫睡在窗台上。", "它很可爱！", "你呢？"]),
        ("Buy:\n- milk\n- free-range\n  eggs", ["Buy:", "- milk", "- free-range eggs"]),
        ("She turned\n18. Then she left, well-\nfed.", ["She turned 18.", "Then she left, well-fed."]),
        ("It was\n- as she said - late.", ["It was - as she said - late."]),
        ("Am 3. Oktober kam er bzw. sie. Das war gut.", ["Am 3. Oktober kam er bzw. sie.", "Das war gut."]),
        ("Он жил там, т. е. далеко. А. С. Пушкин писал.", ["Он жил там, т. е. далеко.", "А. С. Пушкин писал."]),
        ("Ask Ms. Fox about no. 5 or no. A7.", ["Ask Ms. Fox about no. 5 or no. A7."]),
        ("It is no. Buy ink etc. Prices vary.", ["It is no.", "Buy ink etc.", "Prices vary."]),
        ('He said "it is no. Contact us" twice.', ['He said "it is no. Contact us" twice.']),
        ("It is no. I (we) go by no. Ab12 now.", ["It is no.", "I (we) go by no. Ab12 now."]),
        (f"It is {'so ' * 70}no. Members met.", [f"It is {'so ' * 70}no.", "Members met."]),
        ("It takes approx. 40 days. Li et al. [3] counted.", ["It takes approx. 40 days.", "Li et al. [3] counted."]),
        ("See Fig. 2 and pp. 10-12. 20 came.", ["See Fig. 2 and pp. 10-12.", "20 came."]),
        (
            "Li et al. (2019) agree. So did Wu et al. We do not.",
            ["Li et al. (2019) agree.", "So did Wu et al.", "We do not."],
        ),
        ("milk\neggs\nbrown bread", ["milk", "eggs", "brown bread"]),
        ("To do.\nCall Bob\nFix the door\n", ["To do.", "Call Bob", "Fix the door"]),
        ("Opening hours\nWe open at nine on every weekday.", ["Opening hours", "We open at nine on every weekday."]),
        ("E1\tNo paper\nE2\tJam.", ["E1 No paper", "E2 Jam."]),
        (f"{'so ' * 20}far\nand no end", [f"{'so ' * 20}far and no end"]),
        ("👍", ["👍"]),
        ("Great! 🎉", ["Great! 🎉"]),
        ("no capitals. none here.", ["no capitals.", "none here."]),
        ("1. Open the lid.\n2. Press it.", ["1. Open the lid.", "2. Press it."]),
    ],
)
def test_prose_is_split_as_a_reader_would(text, sentences):
    assert list(split_prose(text)) == sentences


def test_a_long_speech_is_split_inside_its_quotation_marks():
    line = "We don't know who came over the sea that year."
    assert list(split_prose(f'"{" ".join([line] * 6)}" Then he sat.')) == [
        f'"{line}',
        *[line] * 4,
        f'{line}"',
        "Then he sat.",
    ]


def test_a_paragraph_longer_than_any_sentence_is_split_like_a_short_one():
    assert split_prose("The cat sat down. " * 2_000) == ["The cat sat down."] * 2_000


def test_text_without_an_end_is_cut_to_the_limit():
    assert max(map(len, split_prose("word " * 10_000 + "字" * 50_000))) <= TEXT_CHARACTERS


WORDS = st.lists(
    st.sampled_from(["The", "cat", "sat.", "Dr.", '"Why?', 'no."', "(it's", "so).", "Élan!"]), max_size=120
)


@given(WORDS, st.integers(20, 80), st.sampled_from(["\n", "\r\n"]))
def test_wrapping_changes_nothing_and_no_letter_is_lost(words, width, line_end):
    text = " ".join([*words, "sat."])
    sentences = list(split_prose(text))
    assert list(split_prose(line_end.join(textwrap.wrap(text, width)))) == sentences
    assert list(filter(str.isalpha, "".join(sentences))) == list(filter(str.isalpha, text))
