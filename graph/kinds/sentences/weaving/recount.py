"""Checking the graph of sentences against a recount from its episodes and the cells that hold them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise, starmap
from typing import Any

import numpy as np

from .....dynamics.answering import NEAREST_RIVALS
from .....dynamics.answering.name_index import LONGEST_CONTINUATION
from .....dynamics.placement import CELL_BITS, INDEX_MASK, Column, Pair, pack_paths, path_of
from .....dynamics.synapses import GapCounts, Neurons, count_sequences
from ....engine.checking import compare, compare_links, every, in_parts
from ....engine.system_tables import Watermark
from ....stores.backend import Transaction
from ..tables import (
    ABOUT,
    ASSOCIATES,
    CELL,
    EPISODE,
    HOLDS,
    IN_COLUMN,
    MENTIONS,
    NAME,
    NEXT,
    PREDICTS,
    REPLACES,
    TOPIC,
    WORD,
    HoldsRow,
    WordRow,
)
from .axons import CELL_AXONS, WORD_AXONS, AxonTables
from .names import Spellings, count_spellings, links_of, name_rows
from .neurons import adjacent
from .parsed import Parsed, parse
from .rivals import Order, first_replacing, order_of, replacements, topic_row
from .spelling import held_cells, words_of, woven_words

_NEURONS_PER_READ = 2_000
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
    parsed: dict[int, Parsed] = {}
    misspelled = []
    for page in tx.pages(EPISODE, key, last=mark.woven, size=_EPISODES_PER_READ):
        holds = tx.find(HOLDS, key, "source", [row.serial for row in page])
        held, found = held_cells(holds), set(holds)
        for row in page:
            sequence = [cell for cell in held.get(row.serial, ()) if cell >> CELL_BITS in words]
            in_order = all(HoldsRow(row.serial, cell, at) in found for at, cell in enumerate(sequence))
            if not in_order or [words[cell >> CELL_BITS] for cell in sequence] != woven_words(row):
                misspelled.append(row.serial)
            cells.append(sequence)
        try:
            parsed.update((row.serial, parse(row)) for row in page)
        except (ValueError, TypeError, AttributeError):
            yield f"Episode: the names of one at or after {page[0].serial} cannot be read."
            return
    if misspelled:
        yield f"HOLDS: {len(misspelled):,} episodes are not spelled by their cells, the first at {misspelled[0]}."
    if (count := tx.count(HOLDS, key)) != sum(map(len, cells)):
        yield f"HOLDS: {count:,} are stored, but the episodes have {sum(map(len, cells)):,} words."

    yield from _recount_neurons(tx, key, stored_words, cells)
    chains: defaultdict[str | None, list[Parsed]] = defaultdict(list)
    for each in sorted(parsed.values(), key=lambda each: each.place):
        chains[each.source].append(each)
    following = ((a.serial, b.serial) for source, chain in chains.items() if source for a, b in pairwise(chain))
    yield from compare_links(tx, NEXT, key, in_parts(following))
    yield from _recount_names(tx, key, parsed, chains)
    yield from _recount_rivals(tx, key, parsed)


def _recount_names(
    tx: Transaction, key: str, parsed: dict[int, Parsed], chains: dict[str | None, list[Parsed]]
) -> Iterator[str]:
    spellings: Spellings = defaultdict(Counter)
    links = []
    for source, chain in chains.items():
        for at, each in enumerate(chain):
            count_spellings(spellings, each, 1)
            by_serial = (parsed.get(each.serial - back) for back in range(1, LONGEST_CONTINUATION + 1))
            links.append(links_of(each, chain[max(at - LONGEST_CONTINUATION, 0) : at][::-1] if source else by_serial))
    yield from compare(NAME, every(tx, NAME, key), name_rows(spellings))
    for role, link in enumerate((ABOUT, MENTIONS)):
        yield from compare_links(tx, link, key, in_parts(pair for pairs in links for pair in pairs[role]))


def _recount_rivals(tx: Transaction, key: str, parsed: dict[int, Parsed]) -> Iterator[str]:
    members: defaultdict[int, list[Order]] = defaultdict(list)
    for each in sorted(parsed.values(), key=order_of):
        for number in each.topics:
            members[number].append(order_of(each))
    topics = {
        number: {
            order: first_replacing(parsed, order[2], (rival[2] for rival in orders[at : at + NEAREST_RIVALS]))
            for at, order in enumerate(orders, 1)
        }
        for number, orders in members.items()
    }
    yield from compare(TOPIC, every(tx, TOPIC, key), starmap(topic_row, topics.items()))
    yield from compare_links(tx, REPLACES, key, in_parts(replacements(topics.values())))


def _recount_neurons(tx: Transaction, key: str, stored_words: list[WordRow], held: list[list[int]]) -> Iterator[str]:
    names = {row.number: row.name for row in stored_words}
    cells, counted = count_sequences(held)
    columns, paths = defaultdict[int, Column](Column), defaultdict[Pair, list[int]](list)
    joined, _ = adjacent(counted)
    for source, target in joined:
        pair, path = path_of(source, target)
        paths[pair].append(path)
    successors, expected = Counter(source for source, _ in joined), []
    for cell, counts in _counts(cells):
        word, index = cell >> CELL_BITS, cell & INDEX_MASK
        columns[word].change(index, counts[0], successors[cell])
        expected.append((cell, names[word], *counts, index, successors[cell]))
    stored_cells = every(tx, CELL, key)
    yield from compare(CELL, map(_without_axon, stored_cells), expected)
    yield from _compare_axons(tx, key, CELL_AXONS, stored_cells, counted)
    yield from compare_links(tx, IN_COLUMN, key, in_parts((row[0], row[0] >> CELL_BITS) for row in expected))
    yield from compare_links(tx, PREDICTS, key, in_parts(joined))

    words, counted = count_sequences(words_of(held))
    expected = [(word, names[word], *counts, bytes(columns[word])) for word, counts in _counts(words)]
    yield from compare(WORD, map(_without_axon, stored_words), expected)
    yield from _compare_axons(tx, key, WORD_AXONS, stored_words, counted)
    pairs = zip(*adjacent(counted), strict=True)
    rows = ((*pair, [count], count, pack_paths(sorted(paths[pair]))) for pair, count in pairs)
    yield from compare_links(tx, ASSOCIATES, key, in_parts(rows))


def _counts(neurons: Neurons) -> Iterator[tuple[int, list[int]]]:
    return zip(neurons.numbers.tolist(), neurons.counts.tolist(), strict=True)


def _without_axon(row: Any) -> tuple[Any, ...]:
    """How an axon's counts are divided among its parts depends on the batches, so only their sum is compared."""
    return row[: row._fields.index("parts")] + row[row._fields.index("axon") + 1 :]


def _compare_axons(tx: Transaction, key: str, tables: AxonTables, rows: list[Any], counted: GapCounts) -> Iterator[str]:
    wrong: list[int] = []
    for start in range(0, len(rows), _NEURONS_PER_READ):
        some = rows[start : start + _NEURONS_PER_READ]
        first, last = counted.sources.searchsorted([some[0].number, some[-1].number + 1])
        try:
            stored = tables.counts(tx, key, {row.number: (row.parts, row.axon) for row in some})
            wrong += np.unique(stored.minus(counted.where(slice(first, last))).sources).tolist()
        except (LookupError, ValueError, TypeError):
            yield f"{tables.neurons.name}: the synapses of one at or after {some[0].number} cannot be read."
            return
    if wrong:
        yield f"{tables.neurons.name}: {len(wrong):,} have other synapses than the recount, the first at {wrong[0]}."
    if (count := tx.count(tables.parts, key)) != (used := sum(row.parts.bit_count() for row in rows)):
        yield f"{tables.parts.name}: {count:,} are stored, but {used:,} are in use."
