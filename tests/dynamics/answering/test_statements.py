"""Which sentences take the place of which."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.answering import Episode, EpisodeIndex
from pulsemem.dynamics.answering.statements import rival_statements

RIVALS = [
    ("My rent is 950.", "My rent is now 1300."),
    ("My rent is $950 a month.", "My rent went up to $1,300."),
    ("My rent is 950.", "Bad news! My rent is 1300 from now on."),
    ("The meeting is on Tuesday.", "Correction: the meeting is on Thursday."),
    ("The meeting is on Tuesday at 3pm.", "Actually, the meeting is on Thursday."),
    ("The meeting is on Tuesday.", "The meeting has been moved to Thursday."),
    ("The meeting is at 3pm.", "Sorry, the meeting is at 4:30pm."),
    ("The meeting is on Tuesday.", "The meeting is on Thursday, not Tuesday."),
    ("The deadline is 3 March.", "The deadline is 3 April."),
    ("The deadline is March 3.", "The deadline is now 10 April."),
    ("I drink coffee.", "I no longer drink coffee."),
    ("I drink coffee every morning.", "I don't drink coffee anymore."),
    ("I drink coffee.", "I stopped drinking coffee."),
    ("I don't eat meat.", "I eat meat again."),
    ("I smoke.", "I quit smoking."),
    ("I'm vegetarian.", "I am not vegetarian any more."),
    ("I live in Leeds with my wife.", "I live in York now."),
    ("I live in New York.", "I'm living in New Delhi these days."),
    ("I moved to Leeds.", "I moved to York."),
    ("I work at Acme.", "I now work at Globex."),
    ("I work at Acme as a designer.", "I no longer work at Acme."),
    ("I am 34.", "I'm 35 now."),
    ("I have 2 cats.", "I have three cats."),
    ("I drive a Honda Civic.", "I drive a Tesla."),
    ("Anna is a nurse.", "Anna is a doctor now."),
    ("Anna lives in Leeds.", "Anna lives in York."),
    ("My sister Anna lives in Leeds.", "Anna lives in York."),
    ("Anna's phone number is 555-0143.", "Anna's new phone number is 555-0199."),
    ("My favourite colour is blue.", "My favourite colour is green."),
    ("My email is ann@old.example.", "My email is ann@new.example."),
    ("The wifi password is hunter2.", "The wifi password is now tulip77."),
    ("My manager is Priya Shah.", "My new manager is Tom."),
    ("The train leaves at 9.", "The train leaves at 10."),
    ("The owner of the Red Lion is Ann Lee.", "The owner of the Red Lion is Ann Ray."),
    ("my dentist is dr patel", "my dentist is dr wong"),
    ("Priya is my manager.", "Tom is now my manager."),
    ("My dentist is Dr Lee.", "Dr Lee is no longer my dentist."),
    ("The party is at Tom's place.", "No wait, the party is at Anna's place."),
    ("Standup is at 9:30.", "Standup has moved to 10:00."),
    ("Our office is on the third floor.", "Our office is on the fifth floor."),
    ("My deadline is 30 June.", "Good news, my deadline has been moved to 15 September."),
    ("My rent is 950.", "Just so you know, my rent is 1300 from this month."),
    ("Meine Miete ist 950.", "Meine Miete ist 1300."),
    ("I use Vim.", "I use Emacs now."),
    ("The meeting is on Tuesday.", "The meeting has been cancelled."),
    ("Our trip is in May.", "We cancelled our trip."),
]
COMPATIBLE = [
    ("I speak French.", "I speak German."),
    ("My light is blue.", "My light is off."),
    ("I know Python.", "I know Rust."),
    ("Anna speaks French.", "Anna speaks German."),
    ("I play the cello.", "I play the piano."),
    ("I like green tea.", "I like black tea."),
    ("I need a pen.", "I need a stamp."),
    ("I work with Anna.", "I work with Tom."),
    ("The meeting is on Tuesday.", "The party has been cancelled."),
    ("My office is in Leeds.", "My office is off the main road."),
    ("My rent is 950.", "My rent is 950."),
    ("My rent is 950.", "My rent is due on Friday."),
    ("My rent is 950.", "My rent is too high."),
    ("My rent is 950.", "Is my rent 1300?"),
    ("My rent is 950.", "My rent is 1300?"),
    ("My rent is 950.", "Your rent is 1300."),
    ("My rent is 1300.", "My rent was 950."),
    ("My rent is 950.", "My rent might be 1300."),
    ("I live in York.", "I used to live in Leeds."),
    ("I live in York.", "I lived in Leeds."),
    ("I live in York.", "I would live in Rome."),
    ("My locker number is 1001.", "My phone number is 5550143."),
    ("Anna's phone number is 555-0143.", "Tom's phone number is 555-0199."),
    ("My sister lives in Leeds.", "Her sister lives in York."),
    ("I work at Acme.", "I work in Leeds."),
    ("I have 2 cats.", "I have 3 dogs."),
    ("I have a cat.", "I have a dog."),
    ("I am vegetarian.", "I am tired."),
    ("I speak French.", "I also speak German."),
    ("I visited Paris.", "I visited Rome."),
    ("I drink tea.", "I no longer drink coffee."),
    ("I don't like olives.", "I don't like anchovies."),
    ("I play tennis on Mondays.", "I play chess on Fridays."),
    ("Anna is a nurse.", "Anna is in Leeds."),
    ("Anna is pregnant.", "Anna is happy."),
    ("My dog is Biscuit.", "My dog is sick."),
    ("The meeting is on Tuesday.", "The meeting is in Room 4."),
    ("The capital of France is Paris.", "The capital of Spain is Madrid."),
    ("Order 1001 is shipped.", "Order 1002 is cancelled."),
    ("She lives in Leeds.", "She lives in York."),
    ("I'm allergic to peanuts.", "I'm allergic to cats."),
    ("Joe is my friend.", "Sam is my friend."),
    ("Alien was directed by Ridley Scott.", "Aliens was directed by James Cameron."),
    ("'I live in the wood,' said the fox.", "'I live in the castle,' said the king."),
    ("The king was angry.", "The king was pleased."),
    ("I take 10 mg of lisinopril.", "I take 500 mg of metformin."),
    ("I'm allergic to Penicillin.", "I'm allergic to Aspirin."),
    ("I read Dune.", "I read Emma."),
    ("That is great.", "That is awful."),
]


def replaces(newer, older):
    index = EpisodeIndex()
    index.add([Episode(older, 0), Episode(newer, 1)])
    assert index.timeline.successor(1) is None
    return index.timeline.rival(index.table.episode(0), None) == 1 and index.timeline.contested[0]


@pytest.mark.parametrize(("older", "newer"), RIVALS)
def test_another_value_or_a_denial_replaces_a_statement(older, newer):
    assert replaces(newer, older)


@pytest.mark.parametrize(("older", "newer"), COMPATIBLE)
def test_statements_that_can_both_hold_replace_nothing(older, newer):
    assert not replaces(newer, older)


_WORDS = "I My the rent Anna Anna's of is not now moved to in 950 Leeds lives a , . ? went up May 小猫 't"
texts = st.lists(st.sampled_from(_WORDS.split()), max_size=8).map(" ".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(texts, texts)
def test_rivals_differ_and_the_index_finds_every_pair(older, newer):
    assert not replaces(older, older)
    assert replaces(newer, older) == (rival_statements(newer, older) is not None)
