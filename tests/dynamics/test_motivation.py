"""Goals are learned from outcomes, and shortages of what they use become pains."""

import json
import time
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.motivation import (
    GoalInputError,
    Motivation,
    MotivationRows,
    Outcome,
    PainReport,
    ResourceReport,
)


def remembering(*events):
    memory = Motivation()
    for event in events:
        memory.apply(event)
    return memory


def test_relief_strengthens_and_its_absence_weakens():
    untried = Motivation().goal("hunger", "eat", "stone").weight
    weights = [
        remembering(Outcome("hunger", "eat", "stone", relief)).goal("hunger", "eat", "stone").weight
        for relief in (-1, 0, 0.01, 1)
    ]
    assert 0 < weights[0] < weights[1] < untried < weights[2] < weights[3] < 1


def test_goals_are_ranked_by_expected_relief_and_count_their_tries():
    memory = remembering(
        *[Outcome("hunger", "eat", "crumb", 0.02)] * 30,
        Outcome("hunger", "eat", "meal", 0.9),
        *(Outcome("hunger", "hunt", "deer", relief) for relief in (1, 0, 0.2)),
        Outcome("hunger", "eat", "soap", -5),
    )
    assert [(goal.concept, round(goal.expected_relief, 3), goal.tries) for goal in memory.suggest("hunger")] == [
        ("meal", 0.9, 1),
        ("deer", 0.4, 3),
        ("crumb", 0.02, 30),
        ("soap", -1, 1),
    ]
    assert memory.goal("hunger", "eat", "pear").tries == 0


def test_many_actions_on_many_concepts_are_ranked_without_listing_every_pair():
    memory = remembering(*(Outcome("hunger", f"action {n}", "food", 1 / (1 + n)) for n in range(5_000)))
    began = time.process_time()
    goals = memory.suggest("hunger", [f"thing {n:05}" for n in range(10_000)], limit=3)
    assert time.process_time() - began < 1
    assert [goal[1:3] for goal in goals] == [("action 0", f"thing {n:05}") for n in range(3)]


@pytest.mark.parametrize("name", ["{}", "{}" + "語" * 190])
def test_nbytes_covers_what_is_held(name):
    tracemalloc.start()
    memory = remembering(*(Outcome(*(name.format(3 * n + part) for part in range(3)), 1) for n in range(500)))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held <= memory.nbytes < 2 * held


def test_suggestions_rank_what_is_at_hand():
    memory = remembering(
        Outcome("hunger", "eat", "banana", 1),
        Outcome("hunger", "eat", "apple", 0.2),
        Outcome("hunger", "eat", "mattress", 0),
        Outcome("tiredness", "lie on", "mattress", 1),
    )
    assert [goal.concept for goal in memory.suggest("hunger")] == ["banana", "apple", "mattress"]
    assert [goal.concept for goal in memory.suggest("hunger", ["mattress", "pear", "apple"])] == [
        "apple",
        "pear",
        "mattress",
    ]
    assert memory.suggest("hunger", []) == memory.suggest("boredom") == []
    memory.apply(ResourceReport("banana", 0))
    assert [goal.concept for goal in memory.suggest("hunger", limit=1)] == ["apple"]


def test_two_pains_that_share_an_action_keep_their_own_concepts():
    memory = remembering(*[Outcome("cold", "fetch", "coat", 1), Outcome("thirst", "fetch", "water", 1)] * 5)
    assert [memory.suggest(pain)[0].concept for pain in ("cold", "thirst")] == ["coat", "water"]


def test_a_goal_that_stops_working_is_soon_overtaken():
    memory = remembering(*[Outcome("hunger", "eat", "bread", 1)] * 100, Outcome("hunger", "eat", "rice", 0.5))
    for _ in range(3):
        memory.apply(Outcome("hunger", "eat", "bread", 0))
    assert memory.suggest("hunger")[0].concept == "rice"


def test_only_a_shortage_of_something_useful_is_a_pain():
    memory = remembering(
        Outcome("hunger", "eat", "food", 1),
        Outcome("hunger", "eat", "stones", 0),
        *(ResourceReport(concept, 10) for concept in ("food", "stones")),
    )
    assert not any(pain.level for pain in memory.pains())
    for concept in ("food", "stones"):
        memory.apply(ResourceReport(concept, 1))
    [pain] = [pain for pain in memory.pains() if pain.level]
    assert (pain.name, pain.resource, pain.serves[:3]) == ("low food", "food", ("hunger", "eat", "food"))
    memory.apply(ResourceReport("food", 1, desired=1))
    assert not any(pain.level for pain in memory.pains())


def test_shortages_that_only_serve_each_other_are_no_pains():
    memory = remembering(
        Outcome("low eggs", "keep", "hens", 1),
        Outcome("low hens", "hatch", "eggs", 1),
        *(ResourceReport(concept, 0, desired=3) for concept in ("eggs", "hens")),
    )
    assert memory.pains() == []
    memory.apply(Outcome("hunger", "eat", "eggs", 1))
    assert [pain.name for pain in memory.pains()] == ["low hens", "low eggs", "hunger"]


def test_saccades_lead_from_a_concept_to_its_use_and_onwards():
    memory = remembering(
        Outcome("exposure", "build", "small rock", 1),
        ResourceReport("small rock", 0, desired=5, pain="lack of small rocks"),
        Outcome("lack of small rocks", "break", "medium rock", 1),
        Outcome("lack of small rocks", "kick", "medium rock", 0),
    )
    walk = memory.saccades("medium rock")
    assert [shift.name for shift in walk] == ["break", "lack of small rocks", "small rock", "build", "exposure"]
    assert (walk[1].kind, walk[1].origin) == ("PAIN", "break")
    assert memory.saccades("medium rock", limit=2) == walk[:2]
    assert memory.saccades("cloud") == []


@pytest.mark.parametrize(
    ("event", "named"),
    [
        (Outcome("hunger", " ", "food", 1), "action"),
        (Outcome(None, "eat", "food", 1), "pain"),
        (Outcome("hunger", "eat", "food", float("nan")), "relief"),
        (ResourceReport("food", -1), "amount"),
        (ResourceReport("food", 1, float("inf")), "desired"),
        (PainReport("hunger", 2), "level"),
    ],
)
def test_a_bad_event_is_named_and_changes_nothing(event, named):
    memory = Motivation()
    with pytest.raises(GoalInputError, match=named):
        memory.apply(event)
    assert not any(memory.export_rows())


NAMES, PAINS = st.sampled_from("abc"), st.sampled_from(["hunger", "low a", "low b", "lack"])
EVENTS = st.lists(
    st.builds(Outcome, PAINS, st.sampled_from("xy"), NAMES, st.sampled_from([-1, 0, 0.3, 1]))
    | st.builds(ResourceReport, NAMES, st.integers(0, 9), st.none() | st.integers(0, 9), st.none() | PAINS)
    | st.builds(PainReport, PAINS, st.floats(0, 1)),
    max_size=15,
)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(EVENTS, st.sets(st.sampled_from("abcd")))
def test_suggestions_equal_a_sort_of_every_candidate(events, available):
    memory = remembering(*events)
    goals = [memory.goal("hunger", action, concept) for action in "xy" for concept in "abcd"]
    helpful = {goal.action for goal in goals if goal.weight >= 0.25}
    candidates = [goal for goal in goals if goal.concept in available and (goal.tries or goal.action in helpful)]
    expected = sorted(candidates, key=lambda goal: (-goal.expected_relief, -goal.weight))
    assert memory.suggest("hunger", available, limit=8) == expected


@settings(derandomize=True, deadline=None, max_examples=50)
@given(EVENTS, EVENTS)
def test_a_restart_changes_no_answer(before, after):
    rows = json.loads(json.dumps(remembering(*before).export_rows(), allow_nan=False))
    restarted = Motivation.import_rows(MotivationRows(*(part[::-1] for part in rows)))
    for event in after:
        restarted.apply(event)
    answers = [
        (memory.export_rows(), memory.pains(), memory.suggest("hunger"), memory.saccades("a"), memory.nbytes)
        for memory in (restarted, remembering(*before, *after))
    ]
    assert answers[0] == answers[1]
