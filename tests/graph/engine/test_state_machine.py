"""Any order of storing, updating, forgetting, consolidating, evicting and restarting, against a plain model."""

from collections import Counter
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from pulsemem.dynamics.motivation import Motivation, Outcome
from pulsemem.graph import ConflictError, NotFoundError, RecordInput, SentenceFilter, connect

from ..stored import word_graph

WORDS = ["red", "fox", "owl", "sleeps"]
TEXTS = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)
IDS = st.sampled_from("abcd")
SERVERS = st.sampled_from([0, 1])


class TwoServers(RuleBasedStateMachine):
    """Two connections to one memory. The model is two dictionaries, a list and an agent that is never stored."""

    def __init__(self, location, name):
        super().__init__()
        self.location, self.name = location, name
        self.stores = [connect(location), connect(location)]
        self.empty_the_model()

    def empty_the_model(self):
        self.sentences, self.records, self.steps, self.motivation = {}, {}, [], Motivation()

    def on(self, server):
        return self.stores[server].memory(self.name)

    def teardown(self):
        assert self.on(0).check() == []
        for store in self.stores:
            store.close()

    @rule(server=SERVERS, id=IDS, text=TEXTS)
    def store(self, server, id, text):
        if self.sentences.setdefault(id, text) == text:
            self.on(server).store_sentence(text, id=id, source="log")
        else:
            with pytest.raises(ConflictError):
                self.on(server).store_sentence(text, id=id, source="log")

    @rule(server=SERVERS, id=IDS, text=TEXTS)
    def update(self, server, id, text):
        if id in self.sentences:
            self.sentences[id] = self.on(server).update_sentence(id, text=text).text
        else:
            with pytest.raises(NotFoundError):
                self.on(server).update_sentence(id, text=text)

    @rule(server=SERVERS, id=IDS, by_filter=st.booleans())
    def forget(self, server, id, by_filter):
        where = SentenceFilter(source="log") if by_filter else None
        assert self.on(server).forget_sentences([id], where) == (self.sentences.pop(id, None) is not None)

    @rule(server=SERVERS, id=IDS, size=st.integers(0, 2))
    def store_update_or_forget_a_record(self, server, id, size):
        if id not in self.records:
            self.records[id] = self.on(server).store_records([RecordInput({"size": size}, id=id)])[0].values
        elif size:
            self.records[id] = self.on(server).update_record(id, {"size": size}).values
        else:
            assert self.on(server).forget_records([id]) == 1
            del self.records[id]

    @rule(server=SERVERS, level=st.integers(0, 2), concept=IDS)
    def observe_and_act(self, server, level, concept):
        if level or not self.steps:
            assert self.on(server).observe("pump", [{"level": level}])[0].step == len(self.steps)
            self.steps.append({"level": level})
        else:
            assert self.on(server).delete_stream("pump")
            self.steps = []
        self.motivation.apply(Outcome("hunger", "eat", concept, level / 2))
        self.on(server).record_outcome("hunger", "eat", concept, level / 2)

    @precondition(lambda self: self.sentences)
    @rule(server=SERVERS)
    def consolidate(self, server):
        assert self.on(server).consolidate().pending == 0
        activations = {word: counts[0] for word, counts in word_graph(self.stores[server], self.name)[0].items()}
        assert activations == Counter(" ".join(self.sentences.values()).split())

    @rule(server=SERVERS)
    def take_one_turn(self, server):
        self.stores[server].engine.consolidator.take_turn(self.name)

    @rule(server=SERVERS)
    def evict(self, server):
        self.stores[server].engine.cache.drop(self.name)
        assert not self.stores[server].engine.cache

    @rule(server=SERVERS)
    def restart(self, server):
        self.stores[server].engine.backend.close()  # As after a kill: its forgets are left unfinished.
        self.stores[server] = connect(self.location)

    @precondition(lambda self: len(self.sentences) + len(self.records) > 2)
    @rule(server=SERVERS)
    def delete(self, server):
        assert self.on(server).delete()
        self.empty_the_model()

    @rule(server=SERVERS, word=st.sampled_from(WORDS))
    def recall_only_what_is_stored(self, server, word):
        texts = [text.split() for text in self.sentences.values()]
        later = {each for words in texts if word in words for each in words[words.index(word) + 1 :]}
        assert {each.word for each in self.on(server).associations(word)} - {word} <= later

    @invariant()
    def both_servers_show_the_model(self):
        for memory in map(self.on, (0, 1)):
            assert [(each.id, each.text) for each in memory.sentences().items] == list(self.sentences.items())
            assert [(each.id, each.values) for each in memory.records().items] == list(self.records.items())
            assert [
                each.values for each in (memory.history("pump").items if memory.stream("pump") else ())
            ] == self.steps
            assert memory.suggest_goals("hunger") == self.motivation.suggest("hunger", None, 5)
        answer = self.on(0).ask("fox")
        assert answer == self.on(1).ask("fox")
        assert {id for id, text in self.sentences.items() if "fox" in text} <= {m.sentence.id for m in answer.matches}


@pytest.mark.parametrize(
    ("location", "examples"),
    [("sqlite", 4), *(pytest.param(*case, marks=pytest.mark.slow) for case in (("sqlite", 40), ("neo4j", 10)))],
    indirect=["location"],
)
def test_two_servers_follow_a_plain_model(location, name, examples):
    numbers = count()
    run_state_machine_as_test(
        lambda: TwoServers(location, f"{name}-{next(numbers)}"),
        settings=settings(max_examples=examples, stateful_step_count=30),
    )
