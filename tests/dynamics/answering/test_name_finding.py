"""The names that a sentence is about and mentions."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.answering import Episode, EpisodeIndex, name_key, names_of


def proper(names):
    return [name.text for name in names if name.proper]


@pytest.mark.parametrize(
    ("text", "about", "mentions"),
    [
        ("Anna Kowalski lives in Glasgow.", ["Anna Kowalski"], ["Glasgow"]),
        ("The director of Alien is Ridley Scott.", ["Alien"], ["Ridley Scott"]),
        ("Anna and Tom study at the University of Leeds.", ["Anna", "Tom"], ["University of Leeds"]),
        ("In 2019, Anna moved to York.", ["Anna"], ["York"]),
        ("Yesterday I met Dr. Patel in Paris.", [], ["Dr. Patel", "Paris"]),
        ("My sister Anna is a nurse.", ["my sister", "Anna"], []),
        ("Biscuit is my dog.", ["Biscuit", "my dog"], []),
        ("My sister works at Acme.", [], ["Acme"]),
        ("Sounds great! Keep going. Nature is amazing. Bye!", [], []),
        ("The meeting is on Tuesday.", [], []),
        ("Call Tom about the rent.", ["Tom"], []),
        ("Met Sarah at the gym.", ["Sarah"], []),
        ("Emailed Xolani Friday.", ["Xolani"], []),
        ("Met the Smiths.", [], ["Smiths"]),
        ("Will Tom come?", [], ["Tom"]),
        ("Dear Tom, the rent is due.", [], ["Tom"]),
        ("On Monday Tom left.", ["Tom"], []),
        ("In March Tom left.", ["Tom"], []),
        ("Maybe Tom knows.", ["Tom"], []),
        ('The king cried, "Run away!" and said, "Come here. One is enough."', [], []),
        ("Drew Barrymore reads the Sunday Times.", ["Drew Barrymore"], ["Sunday Times"]),
        ("April Smith plays Call of Duty.", ["April Smith"], ["Call of Duty"]),
        ("Anna works at St. Mary's Hospital.", ["Anna"], ["St. Mary's Hospital"]),
        ("Tom went to King's College in Anna's Toyota.", ["Tom"], ["King's College", "Anna", "Toyota"]),
        ("Ludwig van Beethoven met Mies van der Rohe.", ["Ludwig van Beethoven"], ["Mies van der Rohe"]),
        ("Anna & Tom shop at Marks & Spencer.", ["Anna", "Tom"], ["Marks & Spencer"]),
        ("Hi Ann, I work at Acme.", [], ["Ann", "Acme"]),
        ("Ann, I work at Acme.", [], ["Ann", "Acme"]),
        ("Thanks, Noor! Tom works at Acme.", ["Tom"], ["Noor", "Acme"]),
        ("Actually, Anna, my sister, lives in York.", ["Anna", "my sister"], ["York"]),
    ],
)
def test_a_sentence_is_about_its_subject_and_mentions_the_rest(text, about, mentions):
    names = names_of(Episode(text, 0))
    assert (proper(names.about), proper(names.mentions)) == (about, mentions)


def test_a_document_is_about_its_title_and_mentions_what_it_links_to():
    names = names_of(Episode("It was directed by him.", 0, titles=("Alien (film)",), links=("Ridley Scott",)))
    assert (proper(names.about), proper(names.mentions)) == (["Alien"], ["Ridley Scott"])


def test_each_speaker_has_a_sister_of_their_own():
    keys = [names_of(Episode("My sister is Anna.", 0, speaker=speaker)).about[0].key for speaker in ("Tom", "Sue")]
    assert keys == [name_key("Tom's sister"), name_key("Sue's sister")]


def test_a_pronoun_stands_for_the_subject_before_it_until_that_is_forgotten():
    index = EpisodeIndex()
    texts = "Tom is a cook.", "Anna is a nurse.", "She lives in Glasgow.", "Her car is red."
    index.add([Episode(text, place, "note") for place, text in enumerate(texts)])
    assert (index.names.about("anna"), index.names.mentioning("glasgow")) == ([1, 2, 3], [2])
    index.remove([1])
    assert (index.names.about("anna"), index.names.about("tom")) == ([], [0])


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from([*"AIam sS'’.,-(1é猫", " of ", " is ", "My ", "The ", "Ann "])).map("".join))
def test_any_text_has_distinct_names_with_keys(text):
    names = names_of(Episode(text, 0))
    keys = [name.key for name in (*names.about, *names.mentions)]
    assert all(keys)
    assert len(keys) == len(set(keys))
