"""Many questions in one request, and single questions that are ranked together."""

import pytest

from pulsemem.graph import Memory, SentenceInput
from pulsemem.schema import InvalidQueryError, Request, ask_together
from pulsemem.schema.documents import Document, Documents

from ..examples import MONKEY

pytestmark = pytest.mark.parametrize("location", ["sqlite"], indirect=True)

FIELDS = "{ confidence best { passage } matches { score because { cue } sentence { text } } }"
ONE = f"query($m: String!, $q: String!) {{ askQuestion(memory: $m, question: $q, limit: 2) {FIELDS} }}"
MANY = f"query($m: String!, $q: [String!]!) {{ askQuestions(memory: $m, questions: $q, limit: 2) {FIELDS} }}"
PLAIN = """query($q: String!, $m: String! = "default", $n: Int! = 3, $w: SentenceFilter, $a: [String!]) {
  askQuestion(memory: $m, question: $q, limit: $n, where: $w, also: $a) { matches { score sentence { text } } } }"""


def test_each_of_many_questions_gets_its_own_answer(api, memory):
    memory.store_sentences(MONKEY)
    questions = ["Where does it sit?", "quokka", "Is the monkey small?"]
    assert api(MANY, q=questions) == [api(ONE, q=question) for question in questions]
    assert (api(MANY, q=[]), api(MANY, q="quokka")) == ([], [api(ONE, q="quokka")])
    assert api.error(MANY, q=["monkey", " "]) == ("BAD_INPUT", "questions[1] is empty.")


def test_each_question_and_each_of_its_matches_counts_towards_a_request_s_limits(api):
    def refusal(aliases, questions, limit):
        fields = " ".join(f"a{n}: askQuestions(questions: $q, limit: {limit}) {{ confidence }}" for n in range(aliases))
        return api.error(f"query($q: [String!]!) {{ {fields} }}", q=["fox"] * questions)

    assert "3,000 operations" in refusal(3, 1_000, 1)[1]
    assert "250,000 items" in refusal(5, 100, 500)[1]
    assert refusal(1, 1_001, 1)[0] == refusal(1, 100, 501)[0] == "TOO_LARGE"


def outcome(respond):
    try:
        return repr(respond())
    except InvalidQueryError as error:
        return [each.message for each in error.errors]


def test_questions_that_are_ranked_together_get_what_each_gets_alone(store, monkeypatch):
    tagged = [SentenceInput(text, metadata={"tag": [1, True][at % 2]}) for at, text in enumerate(MONKEY)]
    store.memory().store_sentences(tagged)
    store.memory("private").store_sentence("The monkey is hidden.")
    wide, narrow, revoked = (
        store.keys.create(name, read=[grant]) for name, grant in [("wide", "*"), ("narrow", "default"), ("old", "*")]
    )
    store.caller(revoked).confirm()
    store.keys.revoke("old")
    sent = [
        (wide, PLAIN, {"q": "small monkey"}),
        (narrow, PLAIN, {"q": "Where does it sit?"}),
        (wide, '{ mine: askQuestion(question: "clever", limit: 3) { context best { passage } } }', {}),
        (revoked, PLAIN, {"q": "monkey"}),
        (wide, PLAIN, {"q": " "}),
        (wide, PLAIN, {"q": "monkey", "n": 0}),
        (wide, PLAIN, {"q": "monkey", "n": True}),
        (wide, PLAIN, {"q": "monkey", "n": 1}),
        (wide, PLAIN, {"q": "monkey", "a": ["private"]}),
        (narrow, PLAIN, {"q": "monkey", "a": ["private"]}),
        (wide, PLAIN, {"q": "monkey", "a": "private"}),
        (narrow, PLAIN, {"q": "monkey", "a": "private"}),
        (wide, PLAIN, {"q": "it", "w": {"metadata": {"tag": 1}}}),
        (wide, PLAIN, {"q": "it", "w": {"metadata": {"tag": True}}}),
    ]
    documents, batches, ask_questions = Documents(), [], Memory.ask_questions

    def noting(memory, questions, **options):
        batches.append(questions)
        return ask_questions(memory, questions, **options)

    monkeypatch.setattr(Memory, "ask_questions", noting)
    for _ in ("new", "cached"):
        asked = [(Request(documents.read(query), variables, None), store.caller(key)) for key, query, variables in sent]
        together = list(map(outcome, ask_together(asked)))
        for found, (key, query, variables) in zip(together, sent, strict=True):
            request, caller = Request(Document(query), variables, None), store.caller(key)
            assert found == outcome(lambda request=request, caller=caller: request.run(caller))
    assert batches[0] == ["small monkey", "Where does it sit?", "clever"]
    assert ["hidden" in each for each in together[8:12]] == [True, False] * 2
