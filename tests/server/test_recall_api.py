"""Recall and its settings through GraphQL."""

import pytest

from ..examples import MONKEY

CONFIGURE = """mutation($m: String!, $s: MemorySettings!) {
    configureMemory(name: $m, settings: $s) { settings { preset permeability fanOut delays } } }"""
RECALL = """query($m: String!, $cue: String!, $on: Network! = MINICOLUMNS, $repeats: Int! = 1) {
    recall(memory: $m, cue: $cue, network: $on, repeats: $repeats) { text pending sentence { text } } }"""


@pytest.fixture
def monkeys(api, memory):
    memory.store_sentences(MONKEY)
    return api


def test_each_network_recalls(monkeys):
    assert monkeys(RECALL, cue="sit on") == {"text": "sit on my head", "pending": 0, "sentence": None}
    assert monkeys(RECALL, cue="It", on="WORDS", repeats=6)["text"] == "it is very lovely"
    assert monkeys(RECALL, cue="black", on="EPISODES")["sentence"] == {"text": "My daughter has a black cat."}


def test_pulses_and_traces_have_times(monkeys):
    found = monkeys("""query($m: String!) { recall(memory: $m, cue: "I have", maxWords: 3, traces: 4) {
        words pulses { word cell atMs cued } traces { word samples { atMs activation state } } } }""")
    assert found["words"] == ["i", "have", "a"]
    assert found["pulses"][1:] == [
        {"word": "have", "cell": 0, "atMs": 20, "cued": True},
        {"word": "a", "cell": 0, "atMs": 40, "cued": False},
    ]
    samples = found["traces"][2]["samples"]
    assert [sample["atMs"] for sample in samples if sample["state"] == "ACTIVATION"] == [40]


def test_prediction_associations_and_novelty(monkeys):
    found = monkeys.post("""query($m: String!) {
        predictNext(memory: $m, context: "It can jump very", limit: 1) { word }
        associations(memory: $m, word: "Black") { word weight }
        novelty(memory: $m, text: "Zebra") { score words { word weight } } }""")["data"]
    assert found["predictNext"] == [{"word": "quickly"}]
    assert [each["word"] for each in found["associations"]] == ["cat"]
    assert found["novelty"] == {"score": 1, "words": [{"word": "zebra", "weight": 1}]}


def test_settings_show_the_values_in_force(api):
    def configure(**changes):
        return list(api(CONFIGURE, s=changes)["settings"].values())

    assert configure() == ["DEFAULT", "LINEAR", False, True]
    assert configure(delays=True, permeability="POWER") == ["DEFAULT", "POWER", False, True]
    assert configure(preset="PAPER") == ["PAPER", "POWER", True, True]
    assert configure(delays=None, permeability=None) == ["PAPER", "LINEAR", True, False]
    assert api.error(CONFIGURE, s={"preset": None})[0] == "BAD_INPUT"
