"""A view that is loaded or caught up in many pages holds what one made in a single page does."""

import pytest

from pulsemem.graph import SentenceInput, connect
from pulsemem.graph.engine import loading


def story(numbers):
    return [SentenceInput(f"Monkey {number} sits on branch {number % 7}.", source="tree") for number in numbers]


def shown(memory):
    matches = memory.ask("Which monkey sits on branch 3?", 50).matches
    return memory.sentences(first=100).items, [(match.sentence, match.score) for match in matches]


@pytest.mark.parametrize("erased", [False, True])
def test_many_pages_give_the_same_view(location, memory, monkeypatch, erased):
    first = memory.store_sentences(story(range(10)))
    memory.ask("monkey")
    later = memory.store_sentences(story(range(10, 40)))
    memory.forget_sentences([each.id for each in (first[3], *later[4:14])])
    if erased:
        memory.consolidate()
    with connect(location) as whole, connect(location) as paged:
        expected = shown(whole.memory(memory.name))
        monkeypatch.setattr(loading, "PAGE", 4)
        assert len(expected[0]) == 29
        assert shown(memory) == shown(paged.memory(memory.name)) == expected
