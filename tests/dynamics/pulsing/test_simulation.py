"""The neuron's equations, and the engine against a plain event queue."""

import random
from dataclasses import fields

import numpy as np
import pytest

from pulsemem.dynamics.pulsing import DEFAULT, PAPER, Axon, Mechanisms, NeuronState, Permeability, Word, recall_words
from pulsemem.dynamics.pulsing.network import Label, Layer
from pulsemem.dynamics.pulsing.neuron import Fatigue, relaxed
from pulsemem.dynamics.pulsing.simulation import Simulation

from ..event_queue import EventQueue
from ..monkeys import SENTENCES
from .learned_network import LearnedNetwork


def random_graph(chance):
    ids = chance.sample(range(1000), chance.randint(2, 9))
    words = {id: Word(id, f"{chance.random()}", chance.randint(1, 6), 0, chance.random() < 0.2) for id in ids}
    synapses = {id: {} for id in ids}
    for source in ids:
        for target in chance.sample(ids, chance.choice([0, 1, *[len(ids) - 1] * 4, len(ids)])):
            if any(gaps := chance.choices([0, 1, 2], [1, 3, 2], k=5)):
                synapses[source][target] = gaps
    return words, synapses


def axon(gaps):
    targets = sorted(gaps)
    return Axon(np.array(targets, np.int64), np.array([gaps[target] for target in targets], np.int64).reshape(-1, 5))


def test_the_engine_pulses_like_an_event_queue_on_random_graphs():
    free_pulses = 0
    for seed in range(500):
        chance = random.Random(seed)
        words, synapses = random_graph(chance)
        switches = {field.name: chance.random() < 0.5 for field in fields(Mechanisms) if field.type is bool}
        mechanisms = chance.choice([DEFAULT, PAPER, *[Mechanisms(chance.choice([*Permeability]), **switches)] * 4])
        cue = [*chance.choices([*words, None], k=chance.randint(0, 6)), chance.choice([*words])]
        repeats = chance.choice([1, 1, 2, 4])
        oracle = EventQueue(words, synapses, mechanisms)
        expected = oracle.recall(cue, repeats, steps=12)

        layer = Layer(
            lambda ids, words=words: [words[id] for id in ids],
            lambda ids, synapses=synapses: [axon(synapses[id]) for id in ids],
            lambda ids, words=words: [Label(words[id].name, None) for id in ids],
        )
        simulation, pulses = Simulation(layer, mechanisms), []
        for repeat in range(repeats):
            if repeat:
                simulation.pause()
            pulses += [pulse for pulse in zip(simulation.present(cue), cue, strict=True) if pulse[1] is not None]
        for _ in range(12):
            charged = simulation.charge()
            neuron = simulation.step()
            levels = dict(zip(charged.neurons.tolist(), charged.level.tolist(), strict=True))
            assert levels == pytest.approx(oracle.levels[simulation.now]), seed
            if neuron is None:
                break
            pulses.append((simulation.now, neuron))
            free_pulses += 1
        assert pulses == expected, seed
    assert free_pulses > 500


def test_a_weaker_charge_relaxes_sooner_and_none_outlasts_300_ms():
    assert relaxed(np.array([0.5, 1, 3]), 150) == pytest.approx([0, 0.5, 1.5])
    assert relaxed(np.array([0.5, 1, 3]), 300) == pytest.approx([0, 0, 0])


def test_sensitivity_falls_with_frequent_pulses_and_then_recovers_as_in_figure_3_6():
    fatigue, after = Fatigue(0.9, 0), {}
    for now in [305, 450, 750, 900, 1200, 1530, 1630, 1640, 3300, 5000, 5600, 12000, 15000, 20000]:
        fatigue = fatigue.after_pulse(now)
        after[now] = fatigue.sensitivity
    assert after[305] == pytest.approx(0.878, abs=0.001)
    burst = [after[now] for now in after if now <= 1640]
    assert burst == sorted(burst, reverse=True)
    assert 0.7 < after[5600] < after[12000] < after[15000] < after[20000] < 0.9
    assert fatigue.sensitivity_at(200_000) == pytest.approx(1, abs=0.001)


def test_traces_pass_through_all_six_states():
    recall = recall_words(LearnedNetwork(SENTENCES), ["it"], repeats=2, traces=50)
    traces = {trace.word: {sample.at_ms: sample for sample in trace.samples} for trace in recall.traces}
    assert list(traces)[:4] == recall.words == ["it", "is", "very", "lovely"]
    states = {0: "resting", 10: "charging", 40: "relaxing", 70: "charging", 80: "activation"}
    states |= {90: "absolute_refraction", 120: "relative_refraction", 140: "resting"}
    assert {now: traces["is"][now].state for now in states} == {now: NeuronState(name) for now, name in states.items()}
    assert traces["is"][20].activation == pytest.approx(5 / 8)
    assert traces["is"][10].activation == pytest.approx(5 / 8 * np.sin(np.pi / 4))
    assert traces["is"][110].activation == pytest.approx(-0.5)
    assert traces["likes"][20].activation == pytest.approx(5 / 9)
    assert all(trace.samples[-1].state is NeuronState.RESTING for trace in recall.traces)


def test_tracing_changes_no_pulse_and_keeps_to_its_limit():
    network = LearnedNetwork(SENTENCES)
    traced = recall_words(network, ["my", "monkey"], traces=6)
    assert traced.pulses == recall_words(network, ["my", "monkey"]).pulses
    assert len(traced.traces) == 6
