"""Checking the graph of sentences against a recount from its episodes and the cells that hold them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise, starmap

import numpy as np

from .....dynamics.placement import CELL_BITS
from .....dynamics.synapses import Synapses, count_neurons, count_synapses
from .....dynamics.words import split_words
from ....engine.checking import compare, compare_links, every, in_parts
from ....engine.system_tables import Watermark
from ....stores.backend import Transaction
from ....stores.tables import PairRow
from ..tables import ASSOCIATES, CELL, EPISODE, HOLDS, IN_COLUMN, NEXT, PREDICTS, WORD, HoldsRow
from . import counting

_SYNAPSES_PER_PART = 50_000
_EPISODES_PER_READ = 1_000


def recount(tx: Transaction, key: str, mark: Watermark) -> Iterator[str]:
    """Yield each difference between the stored graph and the one that the woven episodes give."""
    stored_words = every(tx, WORD, key)
    words = {row.number: row.name for row in stored_words}
    if len({row.name for row in stored_words}) != len(words) or len(words) != mark.counters.get("words", 0):
        yield "Word: some are doubled, or the memory's count of them is wrong."
    if max(words, default=0) > mark.counters.get("lastWord", 0):
        yield "Word: some are numbered past the memory's last word."

    cells: list[list[int]] = []
    places: list[tuple[str, int, int]] = []
    misspelled = []
    for page in tx.pages(EPISODE, key, last=mark.woven, size=_EPISODES_PER_READ):
        holds = tx.find(HOLDS, key, "source", [row.serial for row in page])
        held, found = counting.held_cells(holds), set(holds)
        for row in page:
            sequence = [cell for cell in held.get(row.serial, ()) if cell >> CELL_BITS in words]
            in_order = all(HoldsRow(row.serial, cell, at) in found for at, cell in enumerate(sequence))
            if not in_order or [words[cell >> CELL_BITS] for cell in sequence] != split_words(row.name):
                misspelled.append(row.serial)
            cells.append(sequence)
        places += ((row.source, row.place, row.serial) for row in page if row.source)
    if misspelled:
        yield f"HOLDS: {len(misspelled):,} episodes are not spelled by their cells, the first at {misspelled[0]}."
    if (count := tx.count(HOLDS, key)) != sum(map(len, cells)):
        yield f"HOLDS: {count:,} are stored, but the episodes have {sum(map(len, cells)):,} words."

    yield from compare(WORD, stored_words, counting.word_rows(count_neurons(counting.words_of(cells)), words))
    yield from _recount_columns(tx, key, words, cells)
    chains = ([serial for *_, serial in chain] for _, chain in groupby(sorted(places), lambda place: place[0]))
    yield from compare_links(tx, NEXT, key, in_parts(PairRow(*pair) for chain in chains for pair in pairwise(chain)))


def _recount_columns(tx: Transaction, key: str, words: dict[int, str], cells: list[list[int]]) -> Iterator[str]:
    synapses = count_synapses(cells)
    adjacent = synapses.gaps[:, 0] > 0
    used = counting.with_successors(count_neurons(cells), synapses, adjacent)
    yield from compare(CELL, every(tx, CELL, key), counting.cell_rows(used, words))
    yield from compare_links(tx, IN_COLUMN, key, in_parts(counting.column_rows(used.numbers)))
    yield from compare_links(tx, PREDICTS, key, map(counting.cell_synapse_rows, _parts(synapses)))

    paths: defaultdict[counting.Pair, list[int]] = defaultdict(list)
    for pair, path in starmap(counting.path_of, counting.pairs_of(synapses, adjacent)):
        paths[pair].append(path)
    synapses = count_synapses(counting.words_of(cells))
    yield from compare_links(
        tx, ASSOCIATES, key, (counting.word_synapse_rows(part, paths) for part in _parts(synapses))
    )


def _parts(synapses: Synapses) -> Iterator[Synapses]:
    """Yield synapses a part at a time, never splitting those of one source."""
    cuts = np.unique(np.searchsorted(synapses.sources, synapses.sources[::_SYNAPSES_PER_PART])).tolist()
    for start, end in pairwise([*cuts, len(synapses.sources)]):
        yield Synapses(*(column[start:end] for column in synapses))
