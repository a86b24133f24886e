"""Finding sentences by meaning, with the real encoder."""

import shutil
import sys
from pathlib import Path

import pytest

from pulsemem.graph import BadInputError, SentenceFilter, TextFormat, UnavailableError, connect
from pulsemem.graph.kinds.encoder import Encoder
from pulsemem.graph.kinds.sentences.tables import EPISODE

from ...stored import rows
from .test_sentences import answers
from .test_shared import summary

CAR, TOYOTA = "What car do I drive?", "I own a Toyota Corolla."
FACTS = [TOYOTA, "I am allergic to peanuts.", "The hedge wants cutting.", "My wife is called Priya."]

pytestmark = pytest.mark.usefixtures("encoder_folder")


@pytest.fixture
def encoded(monkeypatch):
    """The texts that the encoder is run on."""
    texts, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, text: texts.append(text) or encode(self, text))
    return texts


def test_a_rewording_is_found_at_once_and_explained(memory):
    memory.configure(meaning=True)
    for fact in FACTS:
        memory.store_sentence(fact)
    answer = memory.ask(CAR)
    assert (answer.best.sentence.text, answer.best.because[0].via) == (TOYOTA, "meaning")
    assert sum(part.charge for part in answer.best.because) == pytest.approx(answer.best.score)
    assert 1 > answer.confidence > memory.ask("Who is my lawyer?").confidence
    assert memory.ask("How do volcanoes form?").best is None
    assert answers(memory, "automobile") == [TOYOTA]
    assert answers(memory, "automobile", where=SentenceFilter(source="elsewhere")) == []
    memory.configure(meaning=False)
    assert answers(memory, CAR) == []


def test_a_rewording_stays_ahead_of_a_statement_that_only_shares_the_known_word(memory):
    memory.configure(meaning=True)
    beagle = "We adopted a beagle called Biscuit."
    memory.store_sentences([*FACTS, beagle, "I forgot the name of that restaurant."])
    assert answers(memory, "What is my dog's name?")[0] == beagle


@pytest.mark.parametrize("weave", [True, False])
def test_switching_on_fills_in_what_is_stored_and_a_restart_encodes_none_again(memory, other, weave, encoded):
    memory.configure(weave=weave)
    memory.store_sentences(FACTS)
    memory.consolidate()
    assert memory.configure(meaning=True).pending == len(FACTS)
    assert answers(memory, CAR) == []
    assert other.memory(memory.name).consolidate().pending == 0
    encoded.clear()
    assert answers(memory, CAR)[0] == TOYOTA
    assert summary(other.memory(memory.name).ask(CAR)) == summary(memory.ask(CAR))
    assert (set(encoded), memory.check()) == ({CAR}, [])


def test_a_large_write_is_encoded_later_and_scores_as_if_stored_singly(store, memory, monkeypatch):
    monkeypatch.setattr("pulsemem.graph.kinds.sentences.vectors._CHARACTERS_PER_BATCH", 1000)
    singly, sentences = store.memory(f"{memory.name}-singly"), FACTS * 9
    for each in (memory, singly):
        each.configure(meaning=True, weave=False)
    memory.store_sentences(sentences)
    singly.store_sentences(sentences[:20])
    singly.store_sentences(sentences[20:])
    assert (answers(memory, CAR), memory.info().pending) == ([], 36)
    memory.consolidate()
    assert summary(memory.ask(CAR)) == summary(singly.ask(CAR))


def test_a_vector_follows_its_sentence_and_goes_with_it(store, memory, encoded):
    memory.configure(meaning=True)
    fact = memory.store_sentence(FACTS[1], key="car")
    memory.update_sentence(fact.id, text=TOYOTA)
    assert (answers(memory, CAR), answers(memory, "Which foods should I avoid?")) == ([TOYOTA], [])
    newer = memory.store_sentence("I own a Ford Fiesta.", key="car")
    assert answers(memory, CAR) == [newer.text]
    memory.forget_sentences([fact.id, newer.id])
    assert answers(memory, CAR, where=SentenceFilter(include_superseded=True)) == []
    memory.consolidate()
    assert rows(store, memory.name, EPISODE) == []

    memory.store_text("# Mine\n\nOne. Two.", format=TextFormat.MARKDOWN, source="page", replace=True)
    encoded.clear()
    memory.store_text("# Mine\n\nZero. One. Two.", format=TextFormat.MARKDOWN, source="page", replace=True)
    memory.consolidate()
    assert encoded == ["Mine\nZero."]


def test_forgotten_vectors_leave_no_mark_on_confidence(memory, other):
    memory.configure(meaning=True, weave=False)
    fact = memory.store_sentence(TOYOTA)
    assert answers(memory, CAR) == [TOYOTA]
    memory.forget_sentences([fact.id])
    memory.store_sentences(FACTS * 9)
    assert summary(memory.ask("Who is my wife?")) == summary(other.memory(memory.name).ask("Who is my wife?"))


def test_shared_memories_score_as_one(store, memory):
    company, both = store.memory(f"{memory.name}-company"), store.memory(f"{memory.name}-both")
    for each, facts in ((company, FACTS[:2]), (memory, FACTS[2:]), (both, FACTS)):
        each.configure(meaning=True)
        each.store_sentences(facts)
    assert summary(memory.ask(CAR, also=[company.name])) == summary(both.ask(CAR))


def test_an_exact_code_beats_one_that_only_looks_like_it(memory):
    memory.configure(meaning=True)
    memory.store_sentences(
        ["Error 4012", "Error 4120", "The pump stops and shows 4021 when its filter is blocked.", *FACTS]
    )
    assert "4021" in answers(memory, "What is 4021?")[0]


def test_a_language_that_the_encoder_does_not_know_is_matched_by_words_alone(memory):
    memory.configure(meaning=True)
    memory.store_sentences(["Die Katze schläft auf dem Sofa.", "Morgen regnet es."])
    with_meaning = summary(memory.ask("Wo schläft die Katze?"))
    memory.configure(meaning=False)
    assert summary(memory.ask("Wo schläft die Katze?")) == with_meaning


def test_two_encoders_never_mix(location, store, memory, encoder_folder, tmp_path, monkeypatch):
    folder = Path(shutil.copytree(encoder_folder, tmp_path / "encoder"))
    tokenizer = folder / "tokenizer.json"
    tokenizer.write_bytes(tokenizer.read_bytes() + b" ")
    memory.configure(meaning=True)
    memory.store_sentences(FACTS)
    before = summary(memory.ask(CAR))
    with connect(location, encoder=folder) as second:
        assert summary(second.memory(memory.name).ask(CAR)) == before
        identity = second.memory(memory.name).configure(meaning=True).settings.encoder
    assert answers(memory, CAR) == []
    memory.consolidate()
    assert {f"{folder}@{row.encoder}" for row in rows(store, memory.name, EPISODE)} == {identity}
    assert summary(memory.ask(CAR)) == before

    tokenizer.write_bytes(tokenizer.read_bytes() + b" ")
    monkeypatch.setattr("pulsemem.graph.kinds.encoder._loaded", {})
    with pytest.raises(UnavailableError, match="not those that made"):
        memory.ask(CAR)


def test_a_missing_model_or_extra_says_what_to_install(tmp_path, monkeypatch):
    with connect(tmp_path / "test.db", encoder=tmp_path) as store:
        with pytest.raises(UnavailableError, match="hf download"):
            store.memory().configure(meaning=True)
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
        with pytest.raises(UnavailableError, match=r"pip install 'pulsemem\[meaning\]'"):
            store.memory().configure(meaning=True)
        with pytest.raises(BadInputError, match="no setting"):
            store.memory().configure(encoder="another")
        assert store.memory().info() is None


def test_a_move_to_a_firm_does_not_replace_a_home(memory):
    memory.configure(meaning=True)
    memory.store_sentences(["I live in Leeds.", "I moved to Globex."])
    assert memory.ask("Where do I live?").best.sentence.text == "I live in Leeds."
    assert not any(match.replaced_by for match in memory.ask("Where do I live?").matches)


def test_meaning_tells_which_property_or_relation_is_asked_for(memory):
    memory.configure(meaning=True)
    memory.store_sentences(["My car is red.", "My car is a Ford.", "Dune was written by Frank Herbert."])
    assert memory.ask("What colour is my car?").best.sentence.text == "My car is red."
    assert "Herbert" in memory.ask("Who is the author of Dune?").best.sentence.text


def test_a_fact_in_the_questions_own_words_comes_before_a_rewording(memory):
    memory.configure(meaning=True)
    for text in ("My sister Anna is a nurse.", "She lives in Glasgow.", "Anna is married to Tomasz."):
        memory.store_sentence(text, source="chat")
    assert memory.ask("Where does Anna live?").best.sentence.text == "She lives in Glasgow."


def test_a_move_replaces_a_home_and_a_reworded_relation_picks_its_chain(memory):
    memory.configure(meaning=True)
    memory.store_sentences(["I live in Leeds.", "I work at Acme.", "I moved to York."])
    memory.store_sentences(
        ["Anna is married to Tom.", "Anna reports to Raj.", "Tom works at Shell.", "Raj works at Boots."]
    )
    assert memory.ask("Where do I live?").best.sentence.text == "I moved to York."
    assert memory.ask("Where did I live before?").best.replaced_by.text == "I moved to York."
    assert memory.ask("Where do I work?").best.replaced_by is None
    assert memory.ask("Where does Anna's spouse work?").best.sentence.text == "Tom works at Shell."
