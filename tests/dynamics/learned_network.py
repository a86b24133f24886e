"""A network learned from sentences and held in memory, which notes what recall reads from it."""

from collections import Counter, defaultdict

from pulsemem.dynamics.placement import CELL_BITS, Links, Wiring
from pulsemem.dynamics.pulsing import Axon, Cell, Word, WordSynapse
from pulsemem.dynamics.synapses import count_synapses


def _counts(sequences):
    return (
        Counter(neuron for sequence in sequences for neuron in sequence),
        Counter(sequence[0] for sequence in sequences),
        Counter(sequence[-1] for sequence in sequences),
    )


class LearnedNetwork:
    """Implements `Network` like a cache over a store. `calls` and `rows` count what a store would have served."""

    def __init__(self, sentences, cells_per_column=None, ids=None):
        self.ids = ids or {name: id for id, name in enumerate(dict.fromkeys(n for names in sentences for n in names))}
        self.spelled = [[self.ids[name] for name in names] for names in sentences]
        self.wiring = Wiring(defaultdict(dict), {}, cells_per_column)
        self.held = [self.wiring.place(words) for words in self.spelled]
        self.synapses = {"word": count_synapses(self.spelled), "cell": count_synapses(self.held)}
        counts = _counts(self.spelled)
        self._words = {id: Word(id, name, *(count[id] for count in counts)) for name, id in self.ids.items()}
        counts = _counts(self.held)
        self._cells = {id: Cell(id, *(count[id] for count in counts)) for id in counts[0]}
        self.size = len(self._words) + len(self._cells) + sum(len(found.gaps) for found in self.synapses.values())
        self.restart()

    def restart(self):
        """Empty the cache."""
        self.calls = self.rows = 0
        self._loaded = defaultdict(dict)

    def _load(self, kind, keys, read, rows=lambda _: 1):
        loaded = self._loaded[kind]
        try:
            return [loaded[key] for key in keys]
        except KeyError:
            self.calls += 1
            for key in set(keys) - loaded.keys():
                loaded[key] = read(key)
                self.rows += rows(loaded[key])
            return [loaded[key] for key in keys]

    def _leaving(self, layer, source):
        sources, targets, gaps = self.synapses[layer]
        first, last = sources.searchsorted([source, source + 1])
        return targets[first:last], gaps[first:last]

    def _axons(self, layer, ids):
        return self._load(layer, ids, lambda id: Axon(*self._leaving(layer, id)), lambda axon: len(axon.targets))

    def _word_synapse(self, pair):
        targets, gaps = self._leaving("word", pair[0])
        found = gaps[targets == pair[1]].tolist()
        return WordSynapse(found[0], Links(self.wiring.paths.get(pair, set()))) if found else None

    def words_named(self, names):
        words = self._load("names", names, lambda name: self._words.get(self.ids.get(name)))
        self._loaded["words"].update({word.id: word for word in words if word})
        return words

    def words(self, ids):
        return self._load("words", ids, self._words.__getitem__)

    def cells(self, ids):
        return self._load("cells", ids, self._cells.__getitem__)

    def column(self, word):
        def read(word):
            return [self._cells[word << CELL_BITS | index] for index in self.wiring.columns[word]]

        return self._load("columns", [word], read, len)[0]

    def word_axons(self, ids):
        return self._axons("word", ids)

    def cell_axons(self, ids):
        return self._axons("cell", ids)

    def word_synapses(self, pairs):
        return self._load("pairs", pairs, self._word_synapse)
