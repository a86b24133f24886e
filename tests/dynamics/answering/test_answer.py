"""Whole answers: chains, what is current, conversations, dates and not knowing."""

from datetime import UTC, date, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.answering import LEAST_CONFIDENCE, Episode, EpisodeIndex, Part, answer_questions

from .single_question import answer

TODAY = date(2026, 3, 4)


def episodes_of(*turns):
    """Read turns like `text`, or `source|speaker|day|text` with any of the first three empty."""
    episodes = []
    for place, turn in enumerate(turns):
        source, speaker, day, text = turn.split("|") if "|" in turn else ("", "", "", turn)
        time = datetime.fromisoformat(day).replace(tzinfo=UTC) if day else None
        moment = int(time.timestamp()) * 10**6 if time else 0
        episodes.append(Episode(text, place, source or None, speaker or None, time, moment=moment))
    return episodes


def index_of(episodes):
    index = EpisodeIndex()
    index.add(episodes)
    return index


def ask(turns, question, limit=10, **options):
    return answer([Part(index_of(episodes_of(*turns)))], question, limit, today=TODAY, **options)


def best(turns, question):
    ranking = ask(turns, question)
    return turns[ranking.slots[0]].rpartition("|")[2] if ranking.confidence >= LEAST_CONFIDENCE else None


FILMS = (
    "Alien was directed by Ridley Scott.",
    "Ridley Scott was born in South Shields.",
    "Aliens was directed by James Cameron.",
    "James Cameron was born in Kapuskasing.",
    "Ridley Scott is married to Giannina Facio.",
    "Giannina Facio was born in Costa Rica.",
    "The capital of Costa Rica is San José.",
)
FAMILY = (
    "My sister Anna is a nurse.",
    "She lives in Glasgow.",
    "Anna is married to Tomasz.",
    "Tomasz works at Clyde Marine.",
    "Tomasz's phone number is 555-0199.",
    "My phone number is 555-0143.",
    "Biscuit is my dog.",
    "He is allergic to chicken.",
    "Dr Patel told me to rest.",
    "My mother lives in Cardiff.",
    "My manager is Priya.",
    "Priya Shah grew up in Leicester.",
)
HOMES = ("||2026-01-01|I live in York.", "||2020-01-01|I live in Hull.", "||2023-01-01|I live in Leeds.")
DIARY = (
    "||2026-03-01|Yesterday I saw the dentist.",
    "||2026-02-20|I saw a fox.",
    "||2026-03-03|I cooked risotto.",
    "||2026-02-25|Next Monday I start at the new office.",
    "||2025-03-03|Yesterday I went skiing.",
)
BOSS = ("My boss is Priya Shah.", "Priya Shah drives a Volvo.", "Omar Reed plays the cello.", "Omar Reed is a nurse.")
MEETING = "The meeting is on Tuesday."
LOCKER = (
    "a|||My locker number is 1001.",
    *(f"{source}|||What is my locker number?" for source in "bcd"),
    "b|||Let me check.",
    "c|||Hmm, searching through the notes.",
    "d|||One moment.",
)


@pytest.mark.parametrize(
    ("turns", "question", "words"),
    [
        (FILMS, "Where was the director of Alien born?", "South Shields"),
        (FILMS, "where was the director of aliens born", "Kapuskasing"),
        (FILMS, "Where was the spouse of Alien's director born?", "born in Costa Rica"),
        (FILMS, "What is the capital of the country where the spouse of the director of Alien was born?", "San José"),
        (FILMS, "Which film did the man born in Kapuskasing direct?", "Aliens"),
        (FILMS, "Who directed Alien?", "Alien was"),
        (FAMILY, "Where does Anna live?", "Glasgow"),
        (FAMILY, "Where does my sister's husband work?", "Clyde"),
        (FAMILY, "What is my dog allergic to?", "chicken"),
        (FAMILY, "What is my dog called?", "Biscuit is"),
        (FAMILY, "Where did my manager grow up?", "Leicester"),
        (FAMILY, "Tell me about Biscuit", "Biscuit is"),
        (("Ed's boss is Bo.", "Bo's boss is Cy.", "Cy's boss is Jo."), "Who is the boss of Ed's boss?", "is Cy"),
        (("Chess was made in China.", "Chess was made in India."), "Where was Chess first made?", "India"),
        (("The number is 202-555-0143.", "The number is 202-555-0199."), "2025550143", "0143"),
        (("The guest is called Müller.", "The guest is called Smith."), "Mueller", "Müller"),
        (("The rent is $1,250.00.", "The rent is $900."), "1250", "1,250"),
        (("The method is getUserById.", "The method is getUserByName."), "user by id", "ById"),
        (HOMES, "Where do I live?", "York"),
        (HOMES, "Where did I live before?", "Leeds"),
        (HOMES, "Where did I use to live?", "Leeds"),
        (HOMES, "Where did I live before Leeds?", "Hull"),
        (HOMES, "Where did I live after Hull?", "Leeds"),
        (HOMES, "Where did I live after Leeds?", "York"),
        (BOSS, "What car does my boss drive?", "Volvo"),
        (("Anna spielt Cello und Geige.", *BOSS), "Welche Instrumente spielt Anna?", "Geige"),
        (("The spare key is under the mat.", *BOSS), "Where did I hide the spare key?", "mat"),
        (("The Wi-Fi password is otter77.", *BOSS), "What is the wifi password?", "otter"),
        (("The wifi password is otter77.", *BOSS), "What is the Wi-Fi password?", "otter"),
        (("Herr Müller lives in Bonn.", *BOSS), "Where does Mueller live?", "Bonn"),
        (("My flight AB-1234 leaves at 9.", *BOSS), "When does flight AB1234 leave?", "9"),
        (HOMES, "Where did I live in 2024?", "Leeds"),
        (HOMES, "Where did I live first?", "Hull"),
        (("I drink coffee every morning.", "I no longer drink coffee."), "Do I drink coffee?", "no longer"),
        (("I work at Acme.", "I work at Globex."), "Do I work at Acme?", "Acme"),
        (("My car is red. I have two kids.", "My car is blue now."), "How many kids do I have?", "kids"),
        (("n|||Anna is a nurse.", "n|||She lives in Leeds.", "Anna lives in Paris."), "Where does Anna live?", "Paris"),
        (("Anna lives in Paris.", "n|||I saw Anna.", "n|||She lives in Leeds now."), "Where does Anna live?", "Leeds"),
        (DIARY, "What did I do on 28 February?", "dentist"),
        (DIARY, "What did I do yesterday?", "risotto"),
        (DIARY, "What did I see two weeks ago?", "fox"),
        (DIARY, "Who did I see last weekend?", "dentist"),
        (DIARY, "What happened on 2 March 2026?", "office"),
        (DIARY, "What did I last see?", "dentist"),
        (DIARY, "What did I see first?", "fox"),
        (("My last name is Okoro.", "My pen name is Quill."), "What is my last name?", "Okoro"),
        (("||2026-02-01|I had pasta.", "||2026-03-03|I had curry."), "What did I have yesterday?", "curry"),
        (("a|||What is my size?", "a|||I don't know your size.", "b|||My size is 9."), "What is my size?", "9"),
        (LOCKER, "What is my locker number?", "1001"),
        (
            ("a|||I live in Leeds with my wife.", "a|||Do you like living there?", "a|||Yes."),
            "Where do I live?",
            "Leeds",
        ),
        (("a|||Which colour did you choose?", "a|||Sage green."), "Which colour did I choose?", "Sage"),
        (("The meaning of life is 42.", "SIGWINCH is sent on a resize."), "What does SIGWINCH mean?", "resize"),
        (("|Ann||I like tea.", "|Bob||I hate tea."), "Does Bob like tea?", "hate"),
    ],
)
def test_the_best_match_is_the_answer(turns, question, words):
    assert words in (best(turns, question) or "")


@pytest.mark.parametrize(
    ("turns", "question"),
    [
        (FAMILY, "What is Anna's phone number?"),
        (FAMILY[5:6], "what is anna's phone number"),
        (FAMILY, "What is my passport number?"),
        (FAMILY, "Where does my father live?"),
        (("Jo works at Boots.", "I drive a Fiat."), "Where do I work?"),
        (("Anna's birthday is 3 May.",), "When is my birthday?"),
        (("|Bob||Kim works at Tesco.",), "Where does Bob work?"),
        (FILMS, "Who directed Jaws?"),
        (FILMS, "Who composed Alien?"),
        (FILMS[:2], "Where did the director of Alien study?"),
        (BOSS, "Where does my boss live?"),
        (BOSS, "How old is my boss?"),
        (BOSS, "How old is Omar Reed?"),
        (("chat|||My car is red.", "chat|||My car is a Ford.", *BOSS), "What colour is my car?"),
        (BOSS, "What car does Omar Reed drive?"),
        (BOSS, "When was Omar Reed born?"),
        (BOSS, "Does Omar Reed smoke?"),
        (BOSS[3:], "What is Omar Reed's salary?"),
        (FAMILY[2:3], "Who is Anna's boss?"),
        (FAMILY, "Where does my manager live?"),
        (FAMILY, "Where does my sister work?"),
        (("I see the dentist on Friday.",), "What is my dentist's name?"),
        (FILMS, "What is the capital of Peru?"),
        (DIARY, "What did I do today?"),
        (
            ('"You are quite right," cried the King.', "The light of the moon fell on him."),
            "What is the speed of light?",
        ),
    ],
)
def test_a_question_about_something_else_is_not_known(turns, question):
    assert ask(turns, question).confidence < LEAST_CONFIDENCE


@pytest.mark.parametrize("voice", ["", "chat|Ann||"])
@pytest.mark.parametrize(
    "later",
    [
        ["No wait, it's on Thursday."],
        ["Sorry, I meant Thursday."],
        ["chat|Bob||Noted.", "Actually it is Thursday, not Tuesday."],
        ["Make that Thursday at 3."],
        ["Oops, Thursday."],
        ["Thursday, I mean."],
        ["Sorry, not Tuesday, Thursday."],
        ["The meeting got cancelled."],
        ["It's been moved to 3 May."],
        ["It has been cancelled."],
        ["The meeting has been cancelled."],
        ["We called off the meeting."],
        ["Sorry, I meant Thursday.", "No wait, Friday."],
        ["Sorry, I meant Thursday.", "The meeting is on Monday."],
        ["The meeting is off.", "The meeting is on Monday."],
    ],
)
def test_an_everyday_correction_is_the_answer(voice, later):
    turns = [turn if "|" in turn else voice + turn for turn in (MEETING, *later)]
    assert best(turns, "When is the meeting?") == later[-1]
    assert next(each for each in ask(turns, "When is the meeting?").matches if each.slot == 0).replaced_by


@pytest.mark.parametrize(
    "later",
    [
        ["Actually, it's fine."],
        ["No wait, it's in Room 4."],
        ["Sorry, is it on Thursday?"],
        ["It's Thursday."],
        ["Oh, it's Thursday!"],
        ["Wait a second."],
        ["Sorry, I meant Tuesday."],
        ["|Bob||Sorry, I meant Thursday."],
        ["other|||Sorry, I meant Thursday."],
        ["The party is on Friday.", "Sorry, I meant Thursday."],
        ["The meeting has not been cancelled."],
        ["The meeting might be cancelled."],
    ],
)
def test_what_corrects_nothing_or_something_else_leaves_a_fact_standing(later):
    first = ask([MEETING, *later], "When is the meeting on?").matches[0]
    assert (first.slot, first.replaced_by) == (0, None)


def test_an_amount_finds_its_other_form_although_a_sentence_has_the_same():
    assert sorted(ask(["The rent is $1,250.00.", "Room 1250 is free."], "1250").slots) == [0, 1]


def test_a_chain_ends_in_the_answer_and_its_start_stands_beside_it():
    ranking = ask(FILMS, "Where was the director of Alien born?")
    assert ranking.slots[:2] == [1, 0]
    assert [(step.slot, step.name) for step in ranking.matches[0].chain] == [(0, "Ridley Scott")]
    assert not any(match.chain for match in ask(FILMS, "Where was the director of Alien born?", hops=1).matches)


def test_a_chain_goes_through_the_current_fact_and_only_through_allowed_ones():
    index = index_of(episodes_of(*FILMS, "Alien was directed by James Cameron."))
    question = "Where was the director of Alien born?"
    assert answer([Part(index)], question, 1).slots == [3]
    assert answer([Part(index, np.arange(8) != 7)], question, 1).slots == [1]
    assert not any(match.chain for match in answer([Part(index, np.arange(8) % 7 != 0)], question, 9).matches)


def test_a_chain_and_a_replacement_cross_memories():
    old, new = (
        episodes_of(FILMS[0], "||2020-01-01|My rent is 950."),
        episodes_of(FILMS[1], "||2026-01-01|My rent is 1300."),
    )
    parts = [Part(index_of(old)), Part(index_of(new))]
    first = answer(parts, "Where was the director of Alien born?", 1).matches[0]
    assert (first.node, first.chain[0][:2]) == ((1, 0), (0, 0))
    assert [(each.node, each.replaced_by) for each in answer(parts, "What is my rent?", 2).matches] == [
        ((1, 1), None),
        ((0, 1), (1, 1)),
    ]


def test_copies_count_as_one_however_many_there_are():
    turns = [*["The printer is upstairs."] * 500, "The printer needs toner.", "|Bob||The printer is upstairs."]
    assert sorted(ask(turns, "printer upstairs").slots) == [499, 500, 501]


def test_the_latest_of_very_many_is_found_by_time():
    turns = [f"||{2100 - number}-01-01|I ran route {number}." for number in range(120)]
    assert ask(turns, "What was my latest run?", 2).slots == [0, 1]
    assert ask(turns, "What was my first run?", 2).slots == [119, 118]


def test_a_long_history_gives_the_current_value():
    turns = [f"||{2100 - number}-01-01|My weight is {number}." for number in range(150)]
    assert ask(turns, "What is my weight?", 1).slots == [0]


_TURNS = [*FILMS, *FAMILY, *HOMES, *DIARY[:3], *LOCKER[:5], "Anna lives in Paris now.", "a|||He is a plumber."]
_TURNS += ["Sorry, I meant Rome."]
_QUESTIONS = [
    *("Where was the director of Alien born?", "Where does my sister live?", "Where did I live before?", "Anna"),
    *("What is my locker number?", "What did I last see?", "Where did Priya grow up?", "Where did I live in 2024?"),
]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.permutations(episodes_of(*_TURNS)), st.sets(st.integers(0, len(_TURNS) - 1)), st.sampled_from(_QUESTIONS))
def test_an_answer_adds_up_and_does_not_depend_on_history(stored, forgotten, question):
    def answered(index):
        ranking, place = answer([Part(index)], question, 6, today=TODAY), index.table.place.item
        assert ranking.scores == sorted(ranking.scores, reverse=True)
        assert [sum(part.charge for part in each.because()) for each in ranking.matches] == pytest.approx(
            ranking.scores
        )
        chains = [[place(step.slot) for step in each.chain] for each in ranking.matches]
        replacing = [each.replaced_by and place(each.replaced_by[1]) for each in ranking.matches]
        return list(map(place, ranking.slots)), ranking.scores, chains, replacing, ranking.confidence

    lived = index_of(stored[:10])
    answered(lived)
    lived.add(stored[10:])
    answered(lived)
    lived.remove(list(forgotten))
    left = sorted(
        (episode for slot, episode in enumerate(stored) if slot not in forgotten), key=lambda each: each.place
    )
    assert answered(lived) == answered(index_of(left))


@pytest.mark.parametrize("position", [0, 70, 199])
def test_a_chain_finds_the_one_sentence_of_a_long_document_that_is_asked_for(position):
    texts = [f"The college held event {number}." for number in range(200)]
    texts[position] = "The college was founded in 1832."
    document = [Episode(text, place, "college", titles=("Orwick College",)) for place, text in enumerate(texts, 1)]
    index = index_of([Episode("Anna Kowalski studied at Orwick College.", 0), *document])
    question = "When was the college where Anna Kowalski studied founded?"
    first = answer([Part(index)], question, 3).matches[0]
    assert (first.slot, [step.name for step in first.chain]) == (position + 1, ["Orwick College"])
    assert position + 1 not in answer([Part(index, np.arange(201) != position + 1)], question, 3).slots


def test_an_amendment_without_a_source_reaches_its_sentence_once_the_turn_between_is_forgotten():
    turns = ("A.", "B.", "The meeting is on Tuesday.", "I like tea.", "No wait, it's on Thursday.")
    index = index_of(episodes_of(*turns))
    assert answer([Part(index)], "When is the meeting?", 1).slots == [2]
    index.remove([3])
    assert answer([Part(index)], "When is the meeting?", 1).slots == [4]


@pytest.mark.parametrize("question", ["Who has a cat?", "What do I like?"])
def test_the_neighbours_of_a_sentence_that_a_filter_hides_are_no_answer(question):
    turns = episodes_of(
        "chat|Omar||Where do you work?",
        "chat|Lena||At a bakery.",
        "chat|Omar||I have two cats, Pip and Moth.",
        "chat|Lena||I moved to Linz last week.",
        "chat|Omar||Do you like coffee?",
        "chat|Lena||No.",
        "chat|Omar||I love coffee.",
        "chat|Lena||My sister Eva is a pilot.",
    )
    only_lena = np.array([turn.speaker == "Lena" for turn in turns])
    assert answer([Part(index_of(turns), only_lena)], question, 3).confidence < LEAST_CONFIDENCE


def test_the_answers_of_a_large_call_keep_only_their_own_charges():
    parts = [Part(index_of(episodes_of(*FILMS)))]
    questions = ["Where was the director of Alien born?", "Who is Ridley Scott?", "A zebra?"]
    many = answer_questions(parts, questions * 60, 1)
    for question, ranking in zip(questions * 2, many[:3] + many[-3:], strict=True):
        alone = answer(parts, question, 1)
        assert [match.because() for match in ranking.matches] == [match.because() for match in alone.matches]
    charges = {id(match.charges): match.charges for ranking in many for match in ranking.matches}
    assert sum(len(each.scores) for each in charges.values()) == 120
