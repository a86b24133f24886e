"""Episodic recall: LTM cells compete for a cue, and the winner replays its episode (dissertation 4.3)."""

from collections.abc import Sequence
from difflib import get_close_matches
from itertools import chain, repeat

import numpy as np

from ..answering.terms import Analyser
from ..synapses import GAP_EFFICIENCY, WINDOW
from .network import Label
from .neuron import BEAT_MS, REFRACTION_MS, Fatigue, Floats, permeability, refraction, relaxed
from .recall import Pulse, Recall
from .settings import DEFAULT, Mechanisms
from .traces import History

_LIKENESS = 0.8
"""The share of their letters that two spellings of one word have in common."""


def compete(
    episodes: Sequence[Sequence[str]],
    cue: Sequence[str],
    mechanisms: Mechanisms = DEFAULT,
    history: History | None = None,
) -> Floats:
    """Pulse one LTM cell an episode, and return the level of its winning neuron at each beat: `[beat, cell]`.

    Each word has a secondary neuron, which its primary neuron fires and which charges the later ones of its cell.
    The weights always have fan-out (3-17), which is what makes the shorter of two like episodes lead.
    """
    # Neurons that never fire pad the cells apart, so that shifting the array crosses into no other cell.
    lengths = np.array([len(words) + WINDOW for words in episodes], np.int64)
    owner = np.repeat(np.arange(len(episodes)), lengths)
    codes = {word: code for code, word in enumerate(cue)}
    padded = chain.from_iterable((*words, *[""] * WINDOW) for words in episodes)
    primary = np.fromiter(map(codes.get, padded, repeat(-1)), np.int64)
    later = lengths.cumsum()[owner] - WINDOW - 1 - np.arange(len(primary))
    # Row n holds the weights of a neuron that n others follow.
    weights = np.tri(WINDOW + 1, WINDOW, -1) * permeability(mechanisms.permeability, 1, GAP_EFFICIENCY) ** 2
    weights[1:] /= np.sqrt(weights[1:].sum(axis=1, keepdims=True))

    held, held_since, lateral = np.zeros((3, len(primary)))
    fatigue: dict[int, Fatigue] = {}
    levels = np.zeros((len(cue), len(episodes)))
    for beat, code in enumerate(codes[word] for word in cue):
        start, end = (beat - 1) * BEAT_MS, beat * BEAT_MS
        fired = (primary == code).nonzero()[0]
        lateral[fired] += 1
        driven = lateral.nonzero()[0]
        left = relaxed(held[driven], start - held_since[driven])
        sensitivity, below_rest = np.ones(len(cue) + 1), np.zeros(len(cue) + 1)
        # All secondary neurons of one word fire together, so they share one fatigue. Code -1 never fires.
        for tired, state in fatigue.items():
            recovered = state.sensitivity_at(start) if mechanisms.fatigue else 1
            sensitivity[tired] = recovered if start - state.pulsed_at >= BEAT_MS else 0
            below_rest[tired] = refraction(start - state.pulsed_at)
        held[driven] = left + lateral[driven] * sensitivity[primary[driven]]
        held_since[driven] = end
        level = held[driven] + below_rest[primary[driven]]
        if history is not None:
            history.charged(end, driven, level, held[driven])
            for neuron in fired.tolist():
                history.pulsed(end, neuron)
        np.maximum.at(levels[beat], owner[fired], np.maximum(level[driven.searchsorted(fired)], 1))
        held[fired] = 0
        fatigue[code] = fatigue.get(code, Fatigue()).after_pulse(end)
        targets = fired[:, None] + np.arange(1, WINDOW + 1)
        lateral[driven] = 0
        np.add.at(lateral, targets, weights[np.minimum(later[fired], WINDOW)])
    return levels


def recall_episode(
    episodes: Sequence[Sequence[str]],
    cue: Sequence[str],
    mechanisms: Mechanisms = DEFAULT,
    *,
    max_words: int = 50,
    traces: int = 0,
) -> tuple[int | None, Recall]:
    """Return which of some shortlisted episodes, given best first, is most active over the cue, and its replay.

    A tie goes to the smaller cell, then to the one that holds a cue word sooner, then to the first. The replay
    starts once the cue's neurons have recovered. Traces show the winner's neurons.
    """
    cue = _respelled(cue, episodes)
    totals = compete(episodes, cue, mechanisms).sum(axis=0).round(9)
    if not totals.any():
        return None, Recall([], [])
    cued = set(cue)
    winner = min(
        map(int, (totals == totals.max()).nonzero()[0]),
        key=lambda cell: (len(episodes[cell]), [word in cued for word in episodes[cell]].index(True)),
    )
    words, start = episodes[winner], (len(cue) - 1) * BEAT_MS + REFRACTION_MS
    pulses = [Pulse(word, None, start + beat * BEAT_MS, word in cued) for beat, word in enumerate(words[:max_words])]
    if not traces:
        return winner, Recall(pulses, [])
    history = History()
    compete([words], cue, mechanisms, history)
    for position, pulse in enumerate(pulses):
        history.pulsed(pulse.at_ms, position)
    return winner, Recall(pulses, history.traces(traces, lambda ids: [Label(words[at], None) for at in ids]))


def _respelled(cue: Sequence[str], episodes: Sequence[Sequence[str]]) -> Sequence[str]:
    """Replace an unknown cue word by the first episode's word with the same stem, or nearly the same spelling."""
    unknown = set(cue).difference(*episodes)
    if not unknown or not episodes:
        return cue
    analyser, words = Analyser(), dict.fromkeys(episodes[0])

    def stem(word: str) -> tuple[str, ...]:
        return tuple(key for key, _, _ in analyser.terms(word))

    by_stem = {stem(word): word for word in words}
    nearest = {
        word: by_stem.get(stem(word)) or "".join(get_close_matches(word, words, 1, _LIKENESS)) for word in unknown
    }
    return [nearest.get(word) or word for word in cue]
