"""A memory that holds every kind, and what it answers."""

from datetime import UTC, datetime

from pulsemem.dynamics.motivation import PainReport, ResourceReport
from pulsemem.graph import Network, RecordInput, SentenceFilter, SentenceInput, StepInput, TextFormat

from ..examples import MONKEY

FRUIT = [("cherry", "red", 7), ("cherry", "red", 9), ("melon", "green", 1400), ("melon", "green", 1650)]
NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def steps(start, stop):
    return [StepInput({"level": at % 4, "valve": "ab"[at % 2]}, "calm", NOON) for at in range(start, stop)]


def fill(memory):
    """Leave some of each kind consolidated, and some not."""
    memory.store_sentences([SentenceInput(text, id=f"m{at}", source="monkey") for at, text in enumerate(MONKEY)])
    memory.store_text("# Cats\n\n小猫睡在窗台上。 A *cat* purrs.", format=TextFormat.MARKDOWN, source="cats")
    memory.store_sentence("I live in Oslo.", id="old", key="home", speaker="Ada", time=NOON, metadata={"n": 2**63})
    memory.store_sentence("Quokkas guard the vault.", id="secret", source="monkey")
    rows = [{"fruit": fruit, "colour": colour, "grams": grams} for fruit, colour, grams in FRUIT]
    memory.store_records([RecordInput(row, id=f"r{at}") for at, row in enumerate([*rows, {"fruit": "quokkas"}])])
    memory.observe("pump", steps(0, 40), id="first")
    memory.observe("quokkas", [{"quokkas": "quokkas"}] * 3)
    memory.report_pains([PainReport("hunger", 0.8)])
    memory.record_outcome("hunger", "eat", "food", 0.5, id="meal")
    memory.consolidate()

    memory.forget_sentences(["secret"])
    memory.forget_records(["r4"])
    memory.delete_stream("quokkas")
    memory.store_sentence("I live in Bergen.", id="new", key="home")
    memory.observe("pump", steps(40, 50), id="second")
    memory.report_resources([ResourceReport("food", 1.0, 10.0)])
    memory.record_outcome("hunger", "kick", "stone", 0.0)


def answers(memory):
    """What every kind of read gives, without the memory's name."""
    found = [
        memory.sentences(SentenceFilter(include_superseded=True)),
        [
            (match.sentence, match.score, match.passage(1, 1))
            for match in memory.ask("Where does a monkey sit?").matches
        ],
        [memory.recall("my monkey", network).words for network in Network],
        memory.associations("monkey"),
        memory.predict_next("it likes"),
        memory.records(),
        [each.predictions for each in memory.classify([{"grams": 1500}], ["fruit"])],
        memory.streams(),
        memory.history("pump"),
        memory.name_cells("pump"),
        memory.pains(),
        memory.suggest_goals("hunger"),
    ]
    return [repr(each).replace(repr(memory.name), "") for each in found]
