"""Looking up names and their connections, and the names in the stored graph."""

import secrets
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.answering import timeline
from pulsemem.graph import BadInputError, SentenceInput, TooLargeError
from pulsemem.graph.kinds.sentences.kind import SENTENCES
from pulsemem.graph.kinds.sentences.tables import ABOUT, EPISODE, MENTIONS, NAME, REPLACES, TOPIC
from pulsemem.graph.kinds.sentences.weaving import recount, rivals
from pulsemem.graph.kinds.sentences.weaving.parsed import number_of
from pulsemem.graph.stores.backend import Mode

from ...stored import counts, key_of, rows


def dated(text, year, **fields):
    return SentenceInput(text, time=datetime(year, 1, 1, tzinfo=UTC), **fields)


PEOPLE = [
    dated("Anna Kowalski lives in Glasgow.", 2026, id="glasgow"),
    dated("Anna Kowalski lives in Leeds.", 2024, id="leeds"),
    dated("Tom married Anna Kowalski.", 2025, id="married", source="chat"),
    dated("He works at Acme.", 2025, id="works", source="chat"),
    dated("Acme is based in Zürich.", 2020, id="based"),
]


def linked(store, memory, link):
    ids = {row.serial: row.id for row in rows(store, memory.name, EPISODE)}
    names = {row.number: row.name for row in rows(store, memory.name, NAME)}
    return {(ids[source], (ids | names)[target]) for source, target in rows(store, memory.name, link)}


def test_names_are_listed_by_use_or_by_the_start_of_a_word_without_weaving(memory):
    memory.configure(weave=False)
    memory.store_sentences(PEOPLE)
    assert [(each.name, each.sentence_count) for each in memory.names(limit=2)] == [("Anna Kowalski", 3), ("Acme", 2)]
    for prefix in ("an", "KOW", "anna k"):
        assert [each.name for each in memory.names(prefix)] == ["Anna Kowalski"]
    assert ([each.name for each in memory.names("zur")], memory.names("?")) == (["Zürich"], [])


def test_a_name_has_its_sentences_in_order_of_time_with_the_current_ones_marked(memory):
    memory.store_sentences(PEOPLE)
    anna = memory.name_info("anna kowalski")
    facts = [(fact.sentence.id, fact.about, fact.current) for fact in anna.facts]
    assert facts == [("leeds", True, False), ("married", False, True), ("glasgow", True, True)]
    assert anna.facts[0].replaced_by.id == "glasgow"
    assert [each.name for each in anna.linked] == ["Glasgow", "Leeds", "Tom"]
    assert [fact.sentence.id for fact in memory.name_info("Kowalski", limit=1).facts] == ["glasgow"]
    assert [fact.sentence.id for fact in memory.name_info("Tom").facts] == ["married", "works"]


def test_part_of_a_name_stands_for_it_only_while_that_is_unambiguous(memory):
    memory.store_sentences([*PEOPLE, "Anna Smith lives in York."])
    assert memory.name_info("Anna") is None
    memory.store_sentence("I met Anna.")
    assert [each.name for each in memory.name_info("Anna").similar] == ["Anna Kowalski", "Anna Smith"]


def test_a_connection_is_the_shortest_chain_of_sentences(memory):
    memory.store_sentences(PEOPLE)
    (chain,) = memory.connection("Glasgow", "zurich")
    assert chain.names == ["Glasgow", "Anna Kowalski", "Tom", "Acme", "Zürich"]
    assert [each.id for each in chain.sentences] == ["glasgow", "married", "works", "based"]
    assert memory.connection("Glasgow", "Zürich", hops=3) == memory.connection("Tom", "Tom") == []
    memory.forget_sentences(["married"])
    assert memory.connection("Glasgow", "Zürich") == memory.connection("Glasgow", "Nobody") == []


def test_a_superseded_sentence_connects_nothing(memory):
    for town in ("Rome", "Oslo"):
        memory.store_sentence(f"Anna lives in {town}.", key="home")
    assert [len(memory.connection("Anna", town)) for town in ("Rome", "Oslo")] == [0, 1]
    assert [fact.current for fact in memory.name_info("Anna").facts] == [False, True]


def test_an_absent_memory_has_no_names_and_bad_input_is_refused(memory):
    assert (memory.names(), memory.name_info("Anna"), memory.connection("Anna", "Tom")) == ([], None, [])
    for call in (lambda: memory.names(3), lambda: memory.name_info(" "), lambda: memory.connection("A", "B", hops=0)):
        with pytest.raises(BadInputError):
            call()
    with pytest.raises(TooLargeError):
        memory.connection("Anna", "Tom", limit=101)


def test_names_are_woven_and_forgotten_exactly(store, memory):
    memory.store_sentences([*PEOPLE, SentenceInput("I like GLASGOW.", id="loud")])
    memory.consolidate()
    assert {("married", "Tom"), ("works", "Tom"), ("leeds", "Anna Kowalski")} <= linked(store, memory, ABOUT)
    assert ("married", "Anna Kowalski") in linked(store, memory, MENTIONS)
    assert linked(store, memory, REPLACES) == {("glasgow", "leeds")}
    memory.forget_sentences(["married", "glasgow", "loud"])
    memory.consolidate()
    assert {text for row in rows(store, memory.name, NAME) for text in row.spellings} == {
        *("Anna Kowalski", "Leeds", "Acme", "Zürich")
    }
    assert (linked(store, memory, REPLACES), memory.check()) == (set(), [])


def test_the_names_layer_follows_links_in_both_directions(memory):
    memory.store_sentences([*PEOPLE, "The sky is grey."])
    near = memory.subgraph("names", ["acme"], depth=2)
    assert [node.name for node in near.nodes if node.label == "Name"] == ["Acme", "Tom", "Zürich"]
    first = memory.subgraph("names", limit=4)
    assert ({edge.type for edge in first.edges}, first.truncated) == ({"ABOUT", "MENTIONS", "REPLACES"}, True)
    assert len(memory.to_networkx("names")) == len(memory.subgraph("names").nodes) == 11


@pytest.mark.parametrize("table", [NAME, TOPIC, ABOUT, MENTIONS, REPLACES])
def test_check_finds_damage_to_names(store, memory, table):
    memory.store_sentences(PEOPLE)
    memory.consolidate()
    key, first = key_of(store, memory.name), rows(store, memory.name, table)[0]
    store.engine.backend.run(Mode.WRITE, lambda tx: tx.delete(key, {table: [table.key_of(first)]}))
    assert any(fault.startswith(table.name) for fault in memory.check())


TEXTS = [
    *(f"{who} lives in {town}." for who in ("Anna", "She") for town in ("Rome", "Oslo", "York")),
    *("Anna lives in Rome. My rent is 950.", "My rent is 1300.", "Tom met Anna.", "It rains."),
]
STORE = st.tuples(st.sampled_from(TEXTS), st.integers(2020, 2022), st.sampled_from(["a", "a", "b"]))


def test_after_any_history_the_graph_has_the_links_that_questions_use(store, name, location, monkeypatch):
    for module in (rivals, recount, timeline):
        monkeypatch.setattr(module, "NEAREST_RIVALS", 2)

    @settings(max_examples=20 if location.endswith(".db") else 2, derandomize=True, deadline=None)
    @given(st.lists(st.tuples(st.lists(STORE, max_size=5), st.integers(0, 9), st.booleans()), min_size=2, max_size=5))
    def check(steps):
        memory, ids = store.memory(name + secrets.token_hex(4)), []
        for stored, chosen, forgetting in steps:
            given = [dated(text, year, source=source) for text, year, source in stored]
            ids += (each.id for each in memory.store_sentences([*given, dated("He sings.", 2020, source="a")]))
            memory.consolidate()
            if forgetting:
                memory.forget_sentences([ids.pop(chosen % len(ids))])
            else:
                memory.update_sentence(ids[chosen % len(ids)], text=TEXTS[chosen])
        memory.consolidate()
        assert memory.check() == []
        with store.engine.loader.lend(store.engine.loader.head(memory.name), SENTENCES) as seen:
            index, serials = (
                seen.view.index,
                {slot: seen.view.at(slot).serial for slot in seen.view.live().nonzero()[0].tolist()},
            )
            # The graph counts a sentence's later copies among its nearest rivals, and a question does not.
            last_copies = {index.table.texts[slot]: slot for slot in sorted(serials, key=index.timeline.order)}
            rival_of = {slot: index.timeline.rival(index.table.episode(slot), None) for slot in last_copies.values()}
            newer = {(serials[by], serials[slot]) for slot, by in rival_of.items() if by is not None}
            compared = {serials[slot] for slot in rival_of}
            about = {
                (serials[slot], number_of(each.key))
                for slot in serials
                for each in index.names.of(slot).about
                if each.proper
            }
            places = {serials[slot]: index.table.place.item(slot) for slot in serials}
            antecedents = {slot: index.names.antecedent(slot) for slot in serials}
            sources = {places[serials[slot]]: seen.view.at(slot).source for slot in serials}
        # The graph does not follow a pronoun past a sentence of another source.
        interrupted = {
            serials[slot]
            for slot, first in antecedents.items()
            if first is not None
            and len({sources[place] for place in range(places[serials[first]], places[serials[slot]] + 1)}) > 1
        }
        about = {pair for pair in about if pair[0] not in interrupted}
        replacing = {pair for pair in rows(store, memory.name, REPLACES) if pair[1] in compared}
        assert (replacing, set(rows(store, memory.name, ABOUT))) == (newer, about)
        memory.forget_sentences(ids)
        memory.consolidate()
        assert set(counts(store, key_of(store, memory.name))) == {"Change"}

    check()


def test_a_pronoun_without_a_source_follows_the_sentence_stored_before_it(store, memory):
    for number, text in enumerate(["Anna met Tom.", "She lives in Rome.", "She works at Acme."]):
        memory.store_sentence(text, id=str(number))
        memory.consolidate()
    assert linked(store, memory, ABOUT) == {("0", "Anna"), ("1", "Anna"), ("2", "Anna")}
    memory.forget_sentences(["1"])
    memory.consolidate()
    assert (linked(store, memory, ABOUT), memory.check()) == ({("0", "Anna")}, [])


def test_a_file_name_joins_its_sentences_only_if_nothing_else_does(memory):
    text = "Anna Kowalski lives in Glasgow. Tom married Anna Kowalski. Tom works at Acme. We flew to Rome."
    memory.store_text(text, source="notes.txt", metadata={"file": "notes.txt"})
    assert memory.connection("Glasgow", "Acme")[0].names == ["Glasgow", "Anna Kowalski", "Tom", "Acme"]
    assert memory.connection("Glasgow", "Rome")[0].names == ["Glasgow", "notes", "Rome"]
    assert [node.name for node in memory.subgraph("names", ["Anna"], depth=0).nodes] == ["Anna Kowalski"]


def test_forgetting_a_sentence_does_not_pass_its_pronoun_to_someone_else(store, memory):
    memory.store_text("Anna lives in Leeds. Beth lives in York. She works at Acme.", source="notes", id="s")
    memory.consolidate()
    assert memory.ask("Where does Beth work?").best.sentence.id == "s-3"
    memory.forget_sentences(["s-2"])
    memory.consolidate()
    best = memory.ask("Where does Anna work?").best
    assert best is None or best.sentence.id != "s-3"
    assert (linked(store, memory, ABOUT), memory.check()) == ({("s-1", "Anna")}, [])


def test_a_question_does_not_get_the_fact_of_someone_else(memory):
    memory.store_text("Anna met Tom at a party. He works at Acme.", source="notes", id="s")
    assert memory.ask("Where does Tom work?").best.sentence.id == "s-2"
    best = memory.ask("Where does Anna work?").best
    assert best is None or best.sentence.id != "s-2"


def test_a_connection_joins_a_given_name_to_the_only_full_name_and_lists_a_path_once(memory):
    memory.store_sentences(["Anna Kowalski lives in Leeds.", "Anna works at Acme.", "Anna likes Acme."])
    assert [each.names for each in memory.connection("Leeds", "Acme")] == [["Leeds", "Anna Kowalski", "Acme"]]
    assert len(memory.connection("Anna", "Leeds")) == 1
    memory.store_sentence("Anna Smith lives in York.")
    assert memory.connection("Leeds", "Acme") == []


def test_a_file_name_is_listed_after_the_names_that_are_written(memory):
    memory.store_text("Anna lives in Leeds. Anna sings. It rains.", metadata={"file": "notes.txt"})
    assert [each.name for each in memory.names()] == ["Anna", "Leeds", "notes"]


def test_a_speaker_is_a_name_and_whom_they_greet_is_only_mentioned(store, memory):
    turns = [("Bob", "Hi Ann, I work at Acme."), ("Ann", "Rome wins."), ("Ann", "Oslo wins."), ("user", "I sing.")]
    memory.store_sentences(SentenceInput(text, speaker=who, id=str(at)) for at, (who, text) in enumerate(turns))
    memory.consolidate()
    assert [[fact.about for fact in memory.name_info(who).facts] for who in ("Bob", "Ann")] == [[True], [False] * 3]
    assert (memory.name_info("user"), memory.connection("Bob", "Acme")[0].names) == (None, ["Bob", "Acme"])
    assert (linked(store, memory, ABOUT), memory.check()) == ({("0", "Bob"), ("1", "Rome"), ("2", "Oslo")}, [])
    memory.store_sentences(["Tom left Rome.", "Tom met Sue.", "Sue likes Oslo."])
    assert memory.connection("Rome", "Oslo")[0].names == ["Rome", "Tom", "Sue", "Oslo"]


def test_adding_to_a_long_topic_unpacks_only_its_end(store, memory, monkeypatch):
    memory.store_sentences(f"My rent is {number}." for number in range(300))
    memory.consolidate()
    sizes, unpacked = [], rivals._unpacked
    monkeypatch.setattr(rivals, "_unpacked", lambda packed: sizes.append(len(topic := unpacked(packed))) or topic)
    memory.store_sentence("My rent is 950.")
    memory.consolidate()
    assert max(sizes) == rivals.NEAREST_RIVALS
    assert (len(rows(store, memory.name, REPLACES)), memory.check()) == (300, [])
