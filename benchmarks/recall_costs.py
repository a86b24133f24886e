"""Recall through a real store: its quality there, its cold and warm times, and how much of the graph it loads."""

import random
from collections.abc import Callable
from statistics import fmean, median

from pulsemem.graph import Memory, Network, Preset, Store
from pulsemem.graph.stores.backend import Mode
from tests.graph.counting_reads import GRAPH, counting_reads

from .recall_quality import CUE, LENGTH, Sentences, sample, score
from .scale.measuring import timed
from .tables import print_table

MEMORY = "recall-benchmark"
COLD_CUES = 30

Call = Callable[[list[str]], object]


def fill(store: Store, sentences: Sentences) -> Memory:
    """Store and weave the sentences, unless an earlier run has."""
    memory, texts = store.memory(MEMORY), [" ".join(words) for words in sentences]
    held, after = [], None
    while (page := memory.sentences(first=10_000, after=after)).items:
        held += [sentence.text for sentence in page.items]
        if not (after := page.next):
            break
    if held != texts:
        memory.delete()
        for start in range(0, len(texts), 10_000):
            memory.store_sentences(texts[start : start + 10_000])
    memory.configure(preset=Preset.DEFAULT)
    memory.consolidate()
    return memory


def recaller(memory: Memory, network: Network) -> Callable[[list[str]], list[str]]:
    return lambda cue: memory.recall(" ".join(cue), network, max_words=LENGTH).words


def slips(asked: Sentences) -> dict[str, Sentences]:
    """Return the cues as they are, and with one inner word wrong or missing."""
    chance = random.Random(0)
    cues: dict[str, Sentences] = {"stored": [], "a wrong word": [], "a missing word": []}
    for words in asked:
        at = chance.randrange(1, CUE - 1)
        cues["stored"].append(words[:CUE])
        cues["a wrong word"].append([*words[:at], chance.choice(chance.choice(asked)), *words[at + 1 : CUE]])
        cues["a missing word"].append([*words[:at], *words[at + 1 : CUE]])
    return cues


def report_store(store: Store, sentences: Sentences, count: int) -> None:
    memory = fill(store, sentences)
    key = store.engine.loader.head(MEMORY).key
    size = store.engine.backend.run(Mode.READ, lambda tx: sum(tx.count(table, key) for table in GRAPH.values()))
    print(f"{type(store.engine.backend).__name__}: {len(sentences):,} sentences, {size:,} nodes and links of neurons\n")

    def cold(recall: Call, cues: Sentences) -> list[str]:
        runs = []
        for cue in cues:
            store.engine.cache.drop(key)
            with counting_reads(store) as reads:
                runs.append((1000 * timed(recall, cue), len(reads), sum(reads)))
        taken, calls, rows = map(median, zip(*runs, strict=True))
        return [f"{taken:.1f}", f"{calls:.0f}", f"{rows:,.0f}", f"{rows / size:.2%}"]

    def warm(recall: Call, cues: Sentences) -> list[str]:
        """Time each cue as a recall and as a question in turn. The best of three leaves out other load."""
        calls = recall, lambda cue: memory.ask(" ".join(cue))
        runs = [[min(1000 * timed(call, cue) for _ in range(3)) for call in calls] for cue in cues]
        taken, question = map(median, zip(*runs, strict=True))
        return [f"{taken:.2f}", f"{question:.2f}", f"{taken / question:.1f}"]

    asked = sample(sentences, count)
    cues, rows = slips(asked), []
    for preset in reversed(Preset):
        memory.configure(preset=preset)
        for network in Network:
            recall = recaller(memory, network)
            for name in cues if network is Network.MINICOLUMNS and preset is Preset.DEFAULT else ["stored"]:
                # An episode's recall loads what a question does: all episodes, and no synapse.
                loads = [""] * 4 if network is Network.EPISODES else cold(recall, cues[name][:COLD_CUES])
                recalled = [recall(cue) for cue in cues[name]]
                right = fmean(
                    " ".join(words[CUE:]) in " ".join(end) for words, end in zip(asked, recalled, strict=True)
                )
                rows.append([preset.name, network.name, name, f"{right:.0%}", *warm(recall, cues[name]), *loads])
    times = ["Warm ms", "Question ms", "Ratio", "Cold ms"]
    print_table(
        ["Preset", "Network", "Cue", "Right", *times, "Reads", "Rows", "Of the graph"],
        sorted(rows, key=lambda row: row[0]),
    )
    distance, position = score(recaller(memory, Network.MINICOLUMNS), sample(sentences, 10 * count))
    print(f"MINICOLUMNS through this store: Levenshtein {distance:.3f}, RWP {position:.3f}\n", flush=True)
