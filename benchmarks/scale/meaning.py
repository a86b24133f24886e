"""A question with meaning, beside bm25s fused with a flat FAISS index of the same vectors."""

from functools import partial
from statistics import fmean
from unittest.mock import patch

from pulsemem.dynamics.answering import vectors
from pulsemem.graph import Memory, connect
from pulsemem.graph.kinds.encoder import DEFAULT_ENCODER, load_encoder
from pulsemem.graph.kinds.sentences.tables import EPISODE
from pulsemem.graph.stores.backend import Mode

from ..hybrid import with_hybrid_search
from ..questions import DEPTH
from .corpus import cues
from .measuring import duration, row, table, take_turns, timed, times
from .rig import Rig
from .searchers import searchable

_ASKED = 300


def run(rig: Rig) -> None:
    size = rig.usual_size
    sentences, filled = rig.sentences(size), rig.filled("sqlite", size, meaning=True)
    sets = {
        "Real": [question.text for question in rig.corpus.questions(size)[:_ASKED]],
        "Cues": cues(sentences, _ASKED),
    }
    with connect(filled.location) as store:
        memory, key = store.memory(filled.name), store.engine.loader.head(filled.name).key
        stored = store.engine.backend.run(Mode.READ, lambda tx: tx.scan(EPISODE, key, 0, size))
        hybrid = with_hybrid_search(list(map(searchable, sentences)), [each.vector for each in stored])
        ours, encode = partial(_ask, memory), load_encoder(DEFAULT_ENCODER).encode
        ours("Loaded?")
        title = f"Questions to {size:,} sentences on SQLite, encoding included. The last column compares every vector."
        table(title, "Set", "pulsemem", "Hybrid search", "Ratio", "Encoding alone", f"The same best {DEPTH}, %")
        for name, questions in sets.items():
            seconds = take_turns({each: partial(timed, each) for each in (ours, hybrid, encode)}, questions)
            our_mean, peer_mean, encoding = map(fmean, seconds.values())
            with patch.object(vectors, "LEAST_CANDIDATES", size):
                exact = list(map(ours, questions))
            pairs = zip(map(ours, questions), exact, strict=True)
            same = fmean(len({*found} & {*best}) / len(best) for found, best in pairs if best)
            figures = duration(our_mean), duration(peer_mean), times(peer_mean / our_mean), duration(encoding)
            row(name, *figures, f"{100 * same:.1f}")


def _ask(memory: Memory, question: str) -> list[tuple[str, str]]:
    return [(match.sentence.id, match.sentence.text) for match in memory.ask(question, DEPTH).matches]
