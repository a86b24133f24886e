"""Which cells a cue activates: those in predictive mode, or else whole minicolumns (dissertation 5.2.2)."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..placement import CELL_BITS, INDEX_MASK
from ..synapses import WINDOW
from .network import Axon, Links, Network

MOST_PATHS = 64
"""At most this many cell paths start at a burst. As many are followed through a cue, or twice as many past slips."""

SLIP_COST = 2
"""The cost of a wrong, missing or extra word. Two in a row cost more than a burst."""

BURST_COST = 3
"""The cost of leaving one stored path for another."""

_NO_LINKS = Links(())


class CuePath(NamedTuple):
    """One way in which the minicolumns may have held a cue."""

    cost: int
    beats: tuple[int | None, ...]
    """The cell that fires at each beat. None stands for a word that no single cell holds."""
    word_beats: tuple[int, ...]
    """The beat of each word so far. An extra word shares the beat before it."""
    run: int
    """How many of the last beats lie on one stored path."""

    def then(self, cost: int, *beats: int | None, run: int | None = None) -> "CuePath":
        """Return the path one word further on."""
        return CuePath(
            self.cost + cost,
            self.beats + beats,
            (*self.word_beats, len(self.beats) + len(beats) - 1),
            self.run + len(beats) if run is None else run,
        )


_START = CuePath(0, (), (), 0)


def find_cue_paths(network: Network, words: Sequence[int | None]) -> list[CuePath]:
    """Return the best paths of a cue that begins and ends with known words; None is an unknown word.

    Each ends on a cell. Those that end on the cue's last word come first, then those that open a sentence, then those
    that can go on, then the most used.
    """
    search = _PathSearch(network, words)
    paths = search.exact() or search.loose()
    if len(paths) == 1:
        return paths
    ids = list({cell for path in paths for cell in path.beats if cell is not None})
    cells = dict(zip(ids, network.cells(ids), strict=True))

    def preference(path: CuePath) -> tuple[bool, bool, bool, int]:
        run = [cells[cell] for cell in path.beats[-path.run :] if cell is not None]
        ends_elsewhere, ended = run[-1].id >> CELL_BITS != words[-1], run[-1].ends == run[-1].activations
        return ends_elsewhere, not run[0].starts, ended, -min(cell.activations for cell in run)

    return sorted(paths, key=preference)


class _PathSearch:
    """Follows cell paths through a cue. The words' own synapses say which cells are worth loading."""

    def __init__(self, network: Network, words: Sequence[int | None]) -> None:
        self._network = network
        self._words = words
        self._axons: dict[int, Axon] = {}
        pairs = [(first, second) for first, second in pairwise(words) if first is not None and second is not None]
        found: dict[tuple[int | None, int | None], Links] = dict(zip(pairs, network.links(pairs), strict=True))
        self._links = [found.get(pair, _NO_LINKS) for pair in pairwise(words)]

    def exact(self) -> list[CuePath]:
        """Return the paths in which every cell is predicted by all those before it."""
        leads = self._leads(0, len(self._words))
        if len(leads) < len(self._words):
            return []
        paths = [_START.then(0, cell) for cell in self._burst(0, leads)]
        for word, links, onward in zip(self._words[1:], self._links, leads[1:], strict=True):
            assert word is not None
            self._load([path.beats[-2] for path in paths if path.run > 1])
            paths = [
                path.then(0, cell)
                for path in paths
                for index in sorted(onward.intersection(links.targets[(path.beats[-1] or 0) & INDEX_MASK]))
                if self._agreeing(path, cell := word << CELL_BITS | index, 1) == path.run
            ][:MOST_PATHS]
        return paths

    def loose(self) -> list[CuePath]:
        """Return the cheapest paths that allow for slips and bursts."""
        paths = [_START]
        for position, word in enumerate(self._words):
            self._load([cell for path in paths for cell in path.beats[-2:]])
            best = paths[0]
            found = [step for path in paths for step in self._steps(path, word)]
            cost = BURST_COST if position else 0
            last = position == len(self._words) - 1
            if last:
                found = [path for path in found if path.beats[-1] is not None]
            if word is not None and all(path.cost >= best.cost + SLIP_COST for path in found):
                leads = self._leads(position, WINDOW + 1)
                if len(leads) > 1 or (last and not found):
                    found += [best.then(cost, cell, run=1) for cell in self._burst(position, leads)]
            distinct: dict[tuple[int | None, ...], CuePath] = {}
            for path in sorted(found, key=lambda path: (path.cost, -path.run)):
                distinct.setdefault(path.beats[-min(path.run, WINDOW) :], path)
            paths = list(distinct.values())[: 2 * MOST_PATHS] or [best.then(cost, None, run=0)]
        return [path for path in paths if path.cost == paths[0].cost]

    def _steps(self, path: CuePath, word: int | None) -> Iterator[CuePath]:
        """Yield the ways in which a path can take in one more word without a burst."""
        if not path.run:
            return
        last = path.beats[-1]
        may_slip = last is not None and path.run > 1
        if word is not None:
            gap = 1 if last is not None else 2
            source = self._axons[path.beats[-gap] or 0]
            for cell in source.cells_reached(word, gap):
                agreeing = self._agreeing(path, cell, 1)
                yield path.then(0 if agreeing == path.run else BURST_COST, cell, run=agreeing + 1)
            if may_slip:
                for cell in source.cells_reached(word, 2):
                    if self._agreeing(path, cell, 2) == path.run:
                        yield path.then(SLIP_COST, None, cell)
        if may_slip:
            yield path.then(SLIP_COST, None)
            yield path.then(SLIP_COST)

    def _agreeing(self, path: CuePath, cell: int, distance: int) -> int:
        """Count the run's last beats that reach a cell `distance` beats on. The last is known to."""
        for back in range(2, min(path.run, WINDOW + 1 - distance) + 1):
            source = path.beats[-back]
            if source is not None and not self._axons[source].reaches(cell, back + distance - 1):
                return back - 1
        return path.run

    def _leads(self, start: int, length: int) -> list[set[int]]:
        """For each word of the longest gap-1 path from `start`, return the indices of the cells on such paths."""
        steps = self._links[start : start + length - 1]
        leads = [set(steps[0].targets) if steps else set()]
        for links in steps:
            if not (reached := _linked(links.targets, leads[-1])):
                break
            leads.append(reached)
        for step in range(len(leads) - 2, -1, -1):
            leads[step] &= _linked(steps[step].sources, leads[step + 1])
        return leads

    def _burst(self, position: int, leads: list[set[int]]) -> list[int]:
        """Return the cells of a bursting column that lead furthest into the cue, or else its most used."""
        word = self._words[position]
        assert word is not None
        if leads[0]:
            return [word << CELL_BITS | index for index in sorted(leads[0])[:MOST_PATHS]]
        column = sorted(self._network.column(word), key=lambda cell: (-cell.starts, -cell.activations, cell.id))
        return [cell.id for cell in column[:MOST_PATHS]]

    def _load(self, cells: list[int | None]) -> None:
        missing = [cell for cell in dict.fromkeys(cells) if cell is not None and cell not in self._axons]
        if missing:
            self._axons.update(zip(missing, self._network.cell_axons(missing), strict=True))


def _linked(links: dict[int, list[int]], cells: set[int]) -> set[int]:
    return set().union(*map(links.__getitem__, links.keys() & cells))
