"""Asking a question, by example."""

from datetime import datetime

import numpy as np
import pytest

from pulsemem.dynamics.answering import Episode, EpisodeIndex, Part

from ...examples import MONKEY
from .single_question import answer

TABLE_4_2 = {
    "I have": "I have a monkey.",
    "Her": "Her cat is small and clever.",
    "His": "His dog is white and sweet.",
    "My": "My monkey is lovely.",
    "My monkey": "My monkey is lovely.",
    "Monkey is": "My monkey is lovely.",
    "Cat": "Her cat is small and clever.",
    "Dog": "His dog is white and sweet.",
    "It": "It learns quickly.",
}


def index_of(*episodes, source=None):
    """Index texts, or (text, speaker, ISO time) triples."""
    index = EpisodeIndex()
    rows = [(episode, None, None) if isinstance(episode, str) else episode for episode in episodes]
    index.add(
        [
            Episode(text, place, source, speaker, time and datetime.fromisoformat(time))
            for place, (text, speaker, time) in enumerate(rows)
        ]
    )
    return index


def routes(ranking, rank=0):
    return {(part.cue, part.via) for part in ranking.matches[rank].because()}


@pytest.mark.parametrize("source", [None, "story"])
def test_gives_every_row_of_table_4_2(source):
    index = index_of(*MONKEY, source=source)
    assert {question: MONKEY[index.ask(question, 1).slots[0]] for question in TABLE_4_2} == TABLE_4_2


@pytest.mark.parametrize(
    ("stored", "question"),
    [
        ("The café opens early.", "cafe"),
        ("The cafe opens early.", "CAFÉ?"),
        ("The cafe\u0301 opens early.", "café"),
        ("Søren lives in Łódź.", "lodz"),
        ("Zoë’s bike is red.", "zoe"),
        ("Zoe rides a bike.", "What is Zoë's?"),
        ("Il va à l’école.", "ecole"),
        ("Une école ferme.", "l'école"),
        ("O'Brien called.", "OBrien"),
        ("Don’t!", "dont"),
        ("Die Straße ist lang.", "STRASSE"),
        ("Die Haftpflichtversicherung zahlt.", "Versicherungen"),
        ("A soft hy\u00adphen.", "hyphen"),
        ("We bought apples.", "What did they buy?"),
        ("An elephant came.", "elephnt"),
        ("小猫睡在窗台上", "小猫在哪里"),
        ("小猫睡在窗台上", "猫"),
        ("毎朝コーヒーを飲みます", "コーヒーは？"),
        ("うちのねこはしろい", "ねこ"),
        ("แมวนอนอยู่บนหน้าต่าง", "แมวอยู่ที่ไหน"),
        ("ฉันชอบกินปู", "ปู"),
        ("ឆ្មាដេកលើគ្រែ", "ឆ្មា"),
        ("बिल्ली खिड़की पर सोती है", "बिल्ली कहाँ है"),
        ("나는 학교에 간다", "학교"),
        ("قَرَأَ الوَلَدُ", "الولد"),
    ],
)
def test_spelling_and_script_do_not_hide_a_sentence(stored, question):
    index = index_of(stored, *MONKEY, "今天下雨", "ฝนตก", "आज बारिश है")
    assert index.ask(question, 1).slots == [0]


@pytest.mark.parametrize("question", ["zebra", "Where is the zebra?", "", "?!", "小猫"])
def test_nothing_matches_a_question_about_something_else(question):
    ranking = index_of(*MONKEY, source="story").ask(question, 10)
    assert ranking.slots == []


def test_an_empty_index_knows_no_word():
    ranking = EpisodeIndex().ask("Where is the zebra?", 10)
    assert (ranking.slots, ranking.unknown_words) == ([], ["zebra"])


def test_a_number_that_is_nearly_right_does_not_match():
    assert index_of("Order 1234567 shipped.").ask("1234568", 10).slots == []


def test_a_forgotten_word_is_unknown_even_to_words_spelled_alike():
    index = index_of("Quokkas guard the vault.", *MONKEY)
    assert index.ask("quokkka", 10).slots == [0]
    index.remove([0, 0])
    index.remove([0])
    assert index.ask("quokkka", 10).slots == []
    assert index.ask("quokkas and monkeys", 10).unknown_words == ["quokkas"]


def test_a_new_word_is_found_by_a_misspelling_asked_before():
    index = index_of(*MONKEY)
    assert index.ask("elephnt", 10).slots == []
    index.add([Episode("An elephant came.", 99)])
    assert index.ask("elephnt", 10).slots == [12]


@pytest.mark.parametrize("slot", [-1, 1])
def test_removing_a_slot_that_does_not_exist_changes_nothing(slot):
    index = index_of("One cat.")
    with pytest.raises(IndexError):
        index.remove([0, slot])
    assert index.ask("cat", 1).slots == [0]


def test_a_tie_goes_to_the_later_place():
    index = EpisodeIndex()
    index.add([Episode("A cat.", place) for place in (*range(500, 1000), *range(500))])
    assert index.ask("cat", 3).slots == [499, 498, 497]


def test_word_order_counts():
    index = index_of("Today dog bites man.", "Today man bites dog.")
    assert index.ask("dog bites man", 1).slots == [0]
    assert ("man bites", "order") in routes(index.ask("man bites dog", 1))


def test_a_reply_takes_on_the_words_of_its_question_only_within_a_source():
    turns = ("What is your favourite colour?", "Green, always.")
    ranking = index_of(*turns, source="chat").ask("favourite colour", 10, np.array([False, True]))
    assert ranking.slots == [1]
    assert {("colour", "neighbour"), ("colour", "source")} <= routes(ranking)
    assert index_of(*turns).ask("favourite colour", 10).slots == [0]


@pytest.mark.parametrize(("speaker", "name"), [("Ada Lovelace", "Ada"), ("Will", "Will"), ("王小明", "王小明")])
def test_a_named_speaker_comes_first(speaker, name):
    ranking = index_of(("I like tea.", speaker, None), ("I like tea.", "Bob", None)).ask(f"Does {name} like tea?", 2)
    assert (ranking.slots, ranking.unknown_words) == ([0, 1], [])
    assert "speaker" in {via for _, via in routes(ranking)}


@pytest.mark.parametrize("date", ["in May", "on 8 May", "May 8th, 2023", "in 2023", "on 2023-05-08", "2023年5月8日"])
def test_a_named_date_comes_first_by_the_episodes_own_offset(date):
    index = index_of(("I ran.", None, "2023-05-08T23:30-11:00"), ("I ran.", None, "2024-06-09T10:00Z"))
    ranking = index.ask(f"Who ran {date}?", 2)
    assert (ranking.slots, ranking.unknown_words) == ([0, 1], [])
    assert "date" in {via for _, via in routes(ranking)}


def test_the_verb_may_is_not_a_month():
    assert index_of(("I ran.", None, "2023-05-08T12:00Z")).ask("May I swim?", 1).slots == []


@pytest.mark.parametrize(("question", "slot"), [("When did we plant trees?", 0), ("How many trees did we plant?", 1)])
def test_when_prefers_a_time_and_how_many_a_number(question, slot):
    index = index_of("We planted trees yesterday.", "We planted twelve trees.", "We planted trees.")
    assert index.ask(question, 1).slots == [slot]


def test_confidence_falls_as_less_of_the_question_is_matched():
    index = index_of(*MONKEY)
    whole, part = (answer([Part(index)], question, 1) for question in ("black cat", "black submarine periscope"))
    assert 0 < part.confidence < 0.5 < whole.confidence <= 1
    assert part.unknown_words == ["submarine", "periscope"]


def test_an_explanation_outlives_changes_to_the_index():
    index = index_of(*MONKEY, source="story")
    ranking = index.ask("Is my monkey small?", 3)
    before = ranking.matches[2].because()
    index.remove(range(12))
    index.add([Episode("Another monkey.", place, "story") for place in range(100)])
    index.ask("monkey", 3)
    assert ranking.matches[2].because() == before


def test_a_very_long_question_is_answered():
    words = [f"w{number}" for number in range(3000)]
    assert index_of(" ".join(words), "w1 w2").ask(" ".join(words), 1).slots == [0]


def test_common_words_fill_the_list_when_rare_ones_cannot():
    index = index_of("der Quokka", *["der Hund"] * 1500)
    assert index.ask("der Quokka", 3).slots == [0, 1500, 1499]
    assert index.ask("der", 2).slots == [1500, 1499]


def test_a_filter_reaches_past_the_shortlist():
    index = index_of(*["cat"] * 2000, "a long sentence that has a cat", "and its neighbour", source="book")
    assert index.ask("cat", 5, np.arange(2002) >= 2000).slots == [2000, 2001]
    assert index.ask("cat", 5, np.arange(2002) == 2001).slots == [2001]


def test_a_reply_is_found_among_many_like_its_question():
    turns = [text for number in range(400) for text in ("Any news of the boiler?", f"It is due on day {number}.")]
    index = EpisodeIndex()
    index.add([Episode(text, place, "chat") for place, text in enumerate(turns)])
    assert index.ask("boiler news", 3).slots == [799, 797, 795]


def test_the_newest_of_thousands_of_copies_come_first():
    index = EpisodeIndex()
    index.add([Episode("The cat sat on the mat.", place) for place in reversed(range(3000))])
    assert index.ask("Where did the cat sit?", 3).slots == [0, 1, 2]


def test_a_sentence_that_has_the_word_of_its_heading_is_found_in_a_long_section():
    texts = [f"Step {number} is done." for number in range(600)]
    texts[300] = "Each backup is written once a night."
    index = EpisodeIndex()
    index.add([Episode(text, place, "manual", heading="Backups") for place, text in enumerate(texts)])
    assert index.ask("backups", 1).slots == [300]


def test_the_longest_question_finds_the_sentence_that_has_all_its_words():
    words = [f"{first}{second}{third}ing" for first in "bdfgk" for second in "aeiou" for third in "lmnprt"]
    texts = [" ".join(words[start::7]) for start in range(7)] * 30 + [" ".join(words)]
    index = EpisodeIndex()
    index.add([Episode(text, place, speaker=" ".join(words[:9])) for place, text in enumerate(texts)])
    assert index.ask(" ".join(words), 1).slots == [210]
