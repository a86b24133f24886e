"""The tokenizer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.words import LONGEST_WORD, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("My monkey, it's SMALL!", ["my", "monkey", "it's", "small"]),
        ("L’école d'Anna; ‘quoted’ dogs' don´t", ["l'école", "d'anna", "quoted", "dogs", "don't"]),
        ("cafe\u0301 CAFÉ", ["café", "café"]),
        ("Straße ΟΔΟΣ ﬁne Ｗｉｄｅ", ["strasse", "οδοσ", "fine", "wide"]),
        ("hy\u00adphen zero\u200dwidth \ufeffmark two\u200bwords", ["hyphen", "zerowidth", "mark", "two", "words"]),
        ("बिल्ली सोती है।", ["बिल्ली", "सोती", "है"]),
        ("小猫在iPhone上", ["小", "猫", "在", "iphone", "上"]),
        ("コーヒーを飲む ｶﾞｽ", ["コーヒー", "を", "飲", "む", "ガス"]),
        ("กินปู ๑๒", ["กิ", "น", "ปู", "๑๒"]),
        ("ແມວ ឆ្មា ကြောင်", ["ແ", "ມ", "ວ", "ឆ្", "មា", "ကြော", "င်"]),
        ("고양이는 잔다", ["고양이는", "잔다"]),
        ('Is 3/4" pipe (C++) max_temp', ["is", "3", "4", "pipe", "c", "max", "temp"]),
        ("ok👍🏽 ❤️ 🇳🇴 ©", ["ok", "👍", "❤", "🇳🇴"]),
        (" ... \u0301 '", []),
    ],
)
def test_splits_and_folds(text, words):
    assert split_words(text) == words


def test_cuts_a_long_word_and_keeps_what_follows():
    assert split_words("a" * 9000 + " b") == ["a" * LONGEST_WORD, "b"]


def test_a_long_text_without_spaces_loses_nothing():
    assert "".join(split_words("แมวนอน" * 50)) == "แมวนอน" * 50


@settings(derandomize=True, database=None)
@given(st.text(st.characters(codec="ascii")))
def test_ascii_is_split_the_same_beside_other_text(text):
    assert split_words(text + " é") == [*split_words(text), "é"]


@settings(derandomize=True, database=None)
@given(st.text(max_size=20))
def test_a_word_splits_into_itself(text):
    for word in split_words(text):
        assert split_words(word) == [word]
