"""Recall on the word graph (ANAKG, dissertation 4.2) and on the minicolumns (LUMAKG, chapter 5)."""

from collections.abc import Sequence
from typing import NamedTuple

from ..placement import CELL_BITS, INDEX_MASK
from .cue_paths import find_cue_paths
from .network import Layer, Network, Word, cell_layer, word_layer
from .settings import DEFAULT, Mechanisms
from .simulation import Simulation
from .traces import History, Trace


class Pulse(NamedTuple):
    """A neuron firing. `cell` is its index in the minicolumn; None if there is none, or the whole column burst."""

    word: str
    cell: int | None
    at_ms: float
    cued: bool


class Recall(NamedTuple):
    """What fired, in order. A repeated cue appears once, with the times of its last presentation."""

    pulses: list[Pulse]
    traces: list[Trace]

    @property
    def words(self) -> list[str]:
        """The word of each pulse."""
        return [pulse.word for pulse in self.pulses]


def recall_words(
    network: Network,
    cue: Sequence[str],
    mechanisms: Mechanisms = DEFAULT,
    *,
    repeats: int = 1,
    max_words: int = 50,
    traces: int = 0,
) -> Recall:
    """Present a cue `repeats` times to the word graph, and let it pulse on. Trace up to `traces` neurons."""
    words = known_span(network, cue, max_words)
    cue_pulses = [(word.name, None, beat) for beat, word in enumerate(words) if word]
    return _pulse(word_layer(network), ids_of(words), cue_pulses, mechanisms, repeats, max_words, traces)


def recall_minicolumns(
    network: Network,
    cue: Sequence[str],
    mechanisms: Mechanisms = DEFAULT,
    *,
    repeats: int = 1,
    max_words: int = 50,
    traces: int = 0,
) -> Recall:
    """Like `recall_words`, on the cells that hold the cue. It may be from mid-sentence, and have slips."""
    words = known_span(network, cue, max_words)
    if not words:
        return Recall([], [])
    path = find_cue_paths(network, ids_of(words))[0]
    cue_pulses: list[tuple[str, int | None, int]] = []
    for word, beat in zip(words, path.word_beats, strict=True):
        if word:
            cell = path.beats[beat]
            cue_pulses.append(
                (word.name, cell & INDEX_MASK if cell is not None and cell >> CELL_BITS == word.id else None, beat)
            )
    return _pulse(cell_layer(network), path.beats, cue_pulses, mechanisms, repeats, max_words, traces)


def known_span(network: Network, names: Sequence[str], limit: int) -> list[Word | None]:
    """Return a cue's words from the first known one to the last, at most `limit` known ones. None is unknown."""
    words = list(network.words_named(names))
    known = [position for position, word in enumerate(words) if word][:limit]
    return words[known[0] : known[-1] + 1] if known else []


def ids_of(words: Sequence[Word | None]) -> list[int | None]:
    """Return the id of each known word."""
    return [word.id if word else None for word in words]


def _pulse(
    layer: Layer,
    beats: Sequence[int | None],
    cue_pulses: Sequence[tuple[str, int | None, int]],
    mechanisms: Mechanisms,
    repeats: int,
    max_words: int,
    traces: int,
) -> Recall:
    """Fire the cue's beats and run on until nothing fires. A cue pulse is a word, its cell and its beat."""
    if not cue_pulses:
        return Recall([], [])
    history = History() if traces else None
    simulation = Simulation(layer, mechanisms, history)
    times = simulation.present(beats)
    for _ in range(repeats - 1):
        simulation.pause()
        times = simulation.present(beats)
    pulses = [Pulse(name, cell, times[beat], True) for name, cell, beat in cue_pulses]
    fired: dict[float, int] = {}
    while len(pulses) + len(fired) < max_words and (neuron := simulation.step()) is not None:
        fired[simulation.now] = neuron
    pulses += [Pulse(*label, at_ms, False) for at_ms, label in zip(fired, layer.labels([*fired.values()]), strict=True)]
    return Recall(pulses, history.traces(traces, layer.labels) if history else [])
