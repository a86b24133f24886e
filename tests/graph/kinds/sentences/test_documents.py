"""Documents: replacing, listing, headings and passages."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.graph import BadInputError, SentenceFilter, SentenceInput, Source, TextFormat

from ...text.test_markdown import ARTICLE
from .test_sentences import texts

PAGE = SentenceFilter(source="page")


def publish(memory, text, source="page", **fields):
    return memory.store_text(text, format=TextFormat.MARKDOWN, replace=True, source=source, **fields)


def test_the_same_document_again_changes_nothing(store, memory):
    first = publish(memory, ARTICLE, metadata={"a": 1})
    head = store.engine.loader.head(memory.name)
    assert publish(memory, ARTICLE, metadata={"a": 1}) == first
    assert store.engine.loader.head(memory.name) == head
    assert [each.id for each in publish(memory, ARTICLE, metadata={"a": 2})] == [each.id for each in first]
    assert memory.sentences(SentenceFilter(metadata={"a": 2})).total == len(first)


def test_an_edit_in_place_rewrites_only_that_sentence(memory):
    publish(memory, "One fish. Two fish. Red fish.")
    memory.consolidate()
    publish(memory, "One fish. Ten fish. Red fish.")
    assert memory.info().pending == 2


@settings(max_examples=8)
@given(st.lists(st.sampled_from(["Ant runs.", "Bee flies.", "Cat naps.", "Dog digs."]), min_size=1, max_size=6))
def test_each_edition_is_all_that_its_source_holds(memory, other, edition):
    before = {each.text: each.id for each in reversed(memory.sentences(PAGE).items)}
    stored = publish(memory, " ".join(edition))
    memory.store_sentence("Elsewhere.", source="other")
    assert [each.text for each in stored] == edition
    assert other.memory(memory.name).sentences(PAGE).items == stored
    assert all(stored[edition.index(text)].id == before[text] for text in before.keys() & edition)
    assert memory.ask(edition[0]).best.passage(9, 9) == " ".join(edition)
    assert [source.name for source in memory.sources().items] == ["page", "other"]


def test_the_graph_follows_insertions_moves_and_deletions(memory):
    for edition in ("Ant runs. Bee flies. Cat naps.", "Dog digs. Ant runs. Cat naps. Bee flies.", "Cat naps."):
        publish(memory, edition)
        memory.consolidate()
        assert memory.check() == []


def test_a_reader_sees_one_whole_edition_while_writers_race(memory, other):
    editions = [[f"Edition {name} line {line}." for line in range(5)] for name in "abc"]
    publish(memory, " ".join(editions[0]))
    with ThreadPoolExecutor(3) as pool:
        writes = [pool.submit(publish, memory, " ".join(edition)) for edition in editions * 4]
        while not all(write.done() for write in writes):
            assert texts(other.memory(memory.name)) in editions
    assert all(write.result() for write in writes)
    assert texts(memory) in editions


def test_a_refused_replacement_leaves_the_source(memory):
    publish(memory, "Kept.")
    with pytest.raises(BadInputError, match="no words"):
        publish(memory, "---")
    with pytest.raises(BadInputError, match="needs a source"):
        publish(memory, "New.", source=None)
    assert texts(memory) == ["Kept."]


def test_sources_are_listed_in_pages_until_they_are_empty(memory):
    memory.store_sentences([SentenceInput("x", source=source) for source in ("b", "a", None, "b", "gone", "c")])
    memory.forget_sentences(where=SentenceFilter(source="gone"))
    page = memory.sources(first=2)
    assert page.items == [Source("b", 2), Source("a", 1)]
    publish(memory, "New start. More.", source="a")
    assert memory.sources(after=page.next).items == [Source("c", 1)]


def test_a_heading_counts_in_ranking_and_is_named_as_the_cause(memory):
    publish(memory, "# Refunds\n\nIt takes five working days. Be patient.\n\n# Delivery\n\nIt takes two days.")
    best = memory.ask("How many days do refunds take?").best
    assert (best.sentence.text, best.sentence.heading) == ("It takes five working days.", "Refunds")
    assert ("refunds", "heading") in [part[:2] for part in best.because]
    assert memory.ask("refunds").best.sentence == best.sentence


def test_front_matter_and_pages_join_the_metadata_and_the_caller_s_own_wins(memory):
    stored = publish(memory, "---\ntitle: Bees\nfor: all\n---\n<!-- page 2 -->\n\nThey hum.", metadata={"for": "staff"})
    assert (stored[-1].text, stored[-1].metadata) == ("They hum.", {"title": "Bees", "for": "staff", "page": 2})


def test_html_and_a_lone_emoji_can_be_stored(memory):
    (stored,) = memory.store_text("<h1>Bees</h1><p>They <b>hum</b>.", format="html")
    assert (stored.text, stored.heading, memory.store_text("👍")[0].text) == ("They hum.", "Bees", "👍")


def test_a_passage_is_formatted_as_it_was_stored(memory):
    publish(memory, ARTICLE)
    match = memory.ask("pull gently").best
    assert match.passage() == "1. Open the tray. Pull gently.\n2. Close it.\n   - Listen for a click."
    assert (match.passage(0, 0), match.passage(99, 99)) == ("Pull gently.", ARTICLE)
    memory.store_text("Owls hoot. Bats\nsqueak.\n\nMice:\n- hide", source="plain")
    assert memory.ask("bats").best.passage() == "Owls hoot. Bats squeak.\n\nMice:\n- hide"
    memory.update_sentence(memory.ask("switch").best.sentence.id, text="Unplug it.")
    assert memory.ask("unplug").best.passage(0, 0).endswith("\n\nUnplug it.")
    with pytest.raises(BadInputError, match="before"):
        match.passage(-1)


def test_a_passage_shows_only_what_passes_the_filter(memory):
    lines = {"Hello": "all", "The code is 1234": "staff", "Ring the bell": "all", "Wait": "all"}
    memory.store_sentences([SentenceInput(text, source="door", metadata={"for": who}) for text, who in lines.items()])
    memory.store_sentence("A lone yak")
    assert (
        memory.ask("bell", where=SentenceFilter(metadata={"for": "all"})).best.passage() == "Hello\nRing the bell\nWait"
    )
    assert memory.ask("yak").best.passage() == "A lone yak"


def test_the_rest_of_a_paragraph_joins_no_other_block_once_its_start_is_forgotten(memory):
    stored = publish(memory, "```\nreboot\n```\n\nWait. Log in.\n\n# Care\n\nDust it. Keep it dry.")
    memory.forget_sentences([stored[1].id, stored[3].id])
    assert memory.ask("log").best.passage() == "```\nreboot\n```\n\nLog in.\n\nKeep it dry."
