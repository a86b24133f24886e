"""A slow, plain simulator of pulsing neurons: one event for every synapse that a pulse crosses."""

import heapq
import math
from collections import defaultdict

from pulsemem.dynamics.pulsing import Permeability

FORMULAS = {
    Permeability.LINEAR: lambda eta, delta: eta / (2 * eta - delta),
    Permeability.SQUARE_ROOT: lambda eta, delta: math.sqrt(eta * delta) / (math.sqrt(eta * delta) + eta - delta),
    Permeability.QUADRATIC: lambda eta, delta: eta * delta / (eta * delta + eta**2 - delta**2),
    Permeability.PROPORTIONAL: lambda eta, delta: delta / eta,
    Permeability.POWER: lambda eta, delta: (delta / eta) ** (1 / 2),
}
FORGET_CONTEXT, CHARGED, DECIDE, ARRIVE, START_CHARGING = range(5)


class EventQueue:
    """`words[id]` is a Word and `synapses[source][target]` its five gap counts."""

    def __init__(self, words, synapses, mechanisms):
        self.words, self.synapses, self.on = words, synapses, mechanisms
        self.queue, self.pulses, self.levels = [], [], {}
        self.held = defaultdict(lambda: (0, 0))
        self.fired = defaultdict(lambda: (1, -math.inf))
        self.arrived = defaultdict(float)
        self.serial, self.run = 0, []
        self.charged = {}

    def recall(self, cue, repeats, steps):
        """Return the (time, neuron) of every pulse."""
        now = 0
        for _ in range(repeats):
            self.post(now, FORGET_CONTEXT, None)
            for neuron in cue:
                self.post(now, DECIDE, -1 if neuron is None else neuron)
                now += 20
            now += 40
            self.post(now - 40, DECIDE, -1)
        self.queue = [event for event in self.queue if event[0] < now - 40]
        heapq.heapify(self.queue)
        self.post(now - 40, DECIDE, None)
        while self.queue:
            time, kind, _, detail = heapq.heappop(self.queue)
            if kind == ARRIVE:
                self.arrived[time, detail[0]] += detail[1]
            elif kind == START_CHARGING:
                self.start_charging(time, detail)
            elif kind == CHARGED:
                self.charged[detail[0]] = detail[1:]
            elif kind == DECIDE:
                self.decide(time, detail, steps)
                steps -= detail is None
            else:
                self.run, self.queue = [], sorted(event for event in self.queue if event[1] != ARRIVE)
        return self.pulses

    def post(self, time, kind, detail):
        self.serial += 1
        heapq.heappush(self.queue, (time, kind, self.serial, detail))

    def permeability(self, source, gaps):
        eta = self.words[source].activations
        delta = sum(count * (1 / (1 + 20 * gap / 300)) ** 4 for gap, count in enumerate(gaps))
        return FORMULAS[self.on.permeability](eta, min(delta, eta)) if delta else 0

    def weight(self, source, gaps):
        weight = self.permeability(source, gaps)
        if self.on.fan_out:
            return weight**2 / math.hypot(*(self.permeability(source, g) for g in self.synapses[source].values()))
        return weight

    def threshold(self, neuron):
        return 1 + 0.02 * math.log(self.words[neuron].activations) if self.on.threshold_growth else 1

    def sensitivity(self, neuron, now):
        sensitivity, then = self.fired[neuron]
        return 1 - (1 - sensitivity) * math.exp(-(now - then) / 20_000)

    def followed(self, neuron, now, then, source):
        """Whether the neuron ever came as long after the source as it would now."""
        return self.synapses[source].get(neuron, [0] * 5)[(now - then) // 20 - 1] > 0

    def pulse(self, now, neuron):
        self.pulses.append((now, neuron))
        self.fired[neuron] = 1 / (1 / self.sensitivity(neuron, now) + 0.03), now
        self.held[neuron] = 0, now
        run = [(now, neuron)]
        for then, source in self.run:
            if now - then > 100 or not self.followed(neuron, now, then, source):
                break
            run.append((then, source))
        self.run = run
        for target, gaps in self.synapses[neuron].items():
            if not self.on.delays:
                self.post(now, ARRIVE, (target, self.weight(neuron, gaps)))
                continue
            for gap, count in enumerate(gaps):
                self.post(now + 20 * gap, ARRIVE, (target, self.weight(neuron, [0] * gap + [count])))
        self.post(now, START_CHARGING, neuron)

    def start_charging(self, now, last):
        run = [(then, source) for then, source in self.run if now - then < 100]
        targets = [target for target, gaps in self.synapses[last].items() if gaps[0] or not self.on.delays]
        expected = [target for target in targets if all(self.followed(target, now + 20, *pulse) for pulse in run)]
        for target in targets:
            drive = self.arrived[now, target]
            for then, source in run if self.on.inhibition else []:
                known = (
                    self.followed(target, now + 20, then, source) if self.on.delays else target in self.synapses[source]
                )
                drive -= not known
            charge, since = self.held[target]
            duration = min(charge, 1) * 300
            left = charge / 2 * (1 + math.cos(math.pi * (now - since) / duration)) if now - since < duration else 0
            if self.on.multiplication and expected == [target]:
                drive = max(drive, self.threshold(target) - left)
            rested = now - self.fired[target][1]
            drive *= 0 if rested < 20 else self.sensitivity(target, now) if self.on.fatigue else 1
            level = left + drive - ((1 + math.cos(math.pi * rested / 60)) / 2 if rested < 60 else 0)
            if self.on.sentence_ends and self.words[last].ends:
                may_fire = target in expected
            else:
                may_fire = self.synapses[last][target][0] or not self.on.threshold_growth
            self.post(now + 20, CHARGED, (target, left + drive, level, may_fire))

    def decide(self, now, winner, steps):
        """End a beat. The winner is given by the cue, or -1 for no pulse, or None for the neurons to settle."""
        charged, self.charged = self.charged, {}
        if winner is None:
            if not steps:
                return
            self.levels[now] = {neuron: level for neuron, (_, level, _) in charged.items()}
            excess = {n: level / self.threshold(n) for n, (_, level, may_fire) in charged.items() if may_fire}
            tied = [neuron for neuron in excess if excess[neuron] >= max(1, *excess.values()) - 1e-9]
            winner = min(tied, key=lambda neuron: self.words[neuron].name, default=-1)
            if tied:
                self.post(now + 20, DECIDE, None)
        for neuron, (charge, _, _) in charged.items():
            self.held[neuron] = 0 if winner >= 0 and self.on.lateral_inhibition else max(charge, 0), now
        if winner >= 0:
            self.pulse(now, winner)
