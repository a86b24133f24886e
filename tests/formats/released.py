"""A program for the release that wrote format 1. It fills a store, prints what is in it, and stays connected.

It runs as a script on that release's source, so it uses only what both versions have.
"""

import json
import os
import random
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pulsemem.graph import ExportFile, PainReport, SentenceFilter, SentenceInput, StepInput, connect, limits

START = datetime(2026, 3, 1, tzinfo=UTC)
NOUNS = ["miller", "fox", "queen", "boat", "garden", "lamp", "river", "tower", "baker", "wolf", "key", "storm"]


def story(count, seed):
    chance = random.Random(seed)
    verbs = ["sees", "follows", "finds", "leaves", "paints"]
    return [
        f"The {chance.choice(NOUNS)} {chance.choice(verbs)} the {chance.choice(NOUNS)} on day {number}."
        for number in range(count)
    ]


def fill(store, count):
    store.keys.create("app", read=["company"], write=["ada"])
    ada, book, gone = map(store.memory, ("ada", "book", "gone"))
    told = [SentenceInput(text, speaker="Ada", time=START) for text in story(count, 0)]
    for start in range(0, count, limits.CALL_ITEMS):
        ada.store_sentences(told[start : start + limits.CALL_ITEMS])
    ada.store_sentence("Quokkas guard the vault.", id="secret", source="notes", metadata={"tag": "x"})
    ada.store_sentence("I live in Oslo.", key="home", time=START)
    ada.store_records([{"fruit": name, "grams": grams} for grams, name in enumerate(NOUNS)], "fruit")
    steps = [StepInput({"level": at % 4}, "calm", START + timedelta(minutes=at)) for at in range(60)]
    ada.observe("pump", steps[:40])
    ada.report_pains([PainReport("hunger", 0.8)])
    ada.record_outcome("hunger", "eat", "food", 0.5)
    gone.store_sentence("Quokkas again.")
    limits.CALL_ITEMS = 10  # So that a small source is kept in parts, and an edit spills from one to the next.
    book.learn_sentences("tale", map(SentenceInput, story(25, 1)))
    book.learn_sentences("tale", map(SentenceInput, ["A new start.", "Another one.", *story(25, 1)]))
    limits.CALL_ITEMS = 50_000
    for memory in (ada, book, gone):
        memory.consolidate()
    ada.store_sentence("I live in Bergen.", key="home", time=START + timedelta(days=1))
    ada.observe("pump", steps[40:])
    ada.record_outcome("hunger", "kick", "stone", 0.0)
    ada.forget_sentences(["secret"])
    gone.delete()


def contents(memory):
    """Return all that a memory holds, as JSON values."""
    sentences, after = [], None
    while True:
        page = memory.sentences(SentenceFilter(include_superseded=True), first=10_000, after=after)
        fields = "id", "text", "speaker", "time", "stored_at", "key", "superseded", "metadata"
        sentences += ([getattr(each, name) for name in fields] for each in page.items)
        if (after := page.next) is None:
            break
    found = {
        "sentences": sorted(sentences),
        "records": [(each.id, each.values, each.source) for each in memory.records().items],
        "steps": [(each.step, each.values, each.time, each.alarm) for each in memory.history("pump", first=100).items],
        "goals": sorted(goal[:3] for goal in memory.suggest_goals("hunger")),
    }
    return json.loads(json.dumps(found, default=str))


def writes_that_pass(store, export):
    """Try every sort of write, and return the names of those that went through."""
    ada = store.memory("ada")
    writes = {
        "store": lambda: ada.store_sentence("Too late."),
        "observe": lambda: ada.observe("pump", [{"level": 1}]),
        "forget": lambda: ada.forget_source("fruit"),
        "consolidate": ada.consolidate,
        "create": lambda: store.memory("late").store_sentence("Too late."),
        "import": lambda: store.import_memories(ExportFile(export), {"ada": "copy"}),
        "delete": store.memory("book").delete,
    }
    passed = []
    for name, write in writes.items():
        try:
            write()
        except Exception:
            continue
        passed.append(name)
    return passed


def main(location, count, export):
    store = connect(location)
    fill(store, int(count))
    if export:  # This erases what was forgotten, which is otherwise left for the upgrade.
        store.export_memories(export)
    print(json.dumps(contents(store.memory("ada"))), flush=True)
    sys.stdin.readline()
    print(json.dumps(writes_that_pass(store, Path(__file__).with_name("format-1.jsonl"))), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
