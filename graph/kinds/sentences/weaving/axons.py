"""The synapses that leave each word and cell, packed into bytes.

New counts are appended to the `axon` of the neuron's own node. When that is full they move to a part, which is a node
of its own. Parts merge as the bits of a binary counter carry, so a neuron has few of them, and a batch rewrites
about as much as it adds, however common its words are.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .....dynamics.placement import CELL_BITS
from .....dynamics.synapses import GapCounts
from ....engine.kind import Batch
from ....stores.backend import Transaction
from ....stores.tables import Label
from ..tables import CELL, CELL_AXON, WORD, WORD_AXON, AxonPartRow

PackedAxon = tuple[int, bytes]
"""A neuron's `parts` and `axon`."""

AXON_BYTES = 800
"""The most that a neuron's own node holds. SQLite gives a row of more than 1,000 bytes a page to itself."""

_POSITION_BITS = 6


class AxonRow(NamedTuple):
    """As much of a word or a cell as holds its synapses."""

    number: int
    parts: int
    axon: bytes


class AxonTables(NamedTuple):
    """Where the synapses of the words, or of the cells, are stored."""

    neurons: Label[Any]
    parts: Label[AxonPartRow]
    index_bits: int
    own: Label[AxonRow]

    def read(self, tx: Transaction, key: str, numbers: Sequence[int]) -> GapCounts:
        """Return the summed counts that leave some distinct neurons."""
        return self.counts(tx, key, {number: (parts, axon) for number, parts, axon in tx.get(self.own, key, numbers)})

    def counts(self, tx: Transaction, key: str, axons: Mapping[int, PackedAxon]) -> GapCounts:
        """Return the summed counts of neurons whose own nodes have been read."""
        wanted = [part for number, (parts, _) in axons.items() if parts for part in _part_numbers(number, parts)]
        rows = tx.get(self.parts, key, wanted) if wanted else []
        if len(rows) < len(wanted):
            raise LookupError(f"{self.parts.name} nodes are missing from the store; run `pulsemem repair`.")
        sources = [*(row.number >> _POSITION_BITS for row in rows), *axons]
        packed = [*(row.synapses for row in rows), *(axon for _, axon in axons.values())]
        return GapCounts.unpack(sources, packed, self.index_bits).summed()

    def add(self, batch: Batch, numbers: list[int], old: Sequence[PackedAxon], counted: GapCounts) -> list[PackedAxon]:
        """Plan the parts of some neurons, given in order, with counts added. Return what their own nodes then hold."""
        added = counted.pack(numbers, self.index_bits)
        new = [(parts, axon + more) for (parts, axon), more in zip(old, added, strict=True)]
        full = [at for at, (_, axon) in enumerate(new) if len(axon) > AXON_BYTES]
        # Adding one to `parts` clears its lowest set bits and sets the next. Those parts merge into that one.
        merged = {numbers[at]: (new[at][0] & ~(new[at][0] + 1), new[at][1]) for at in full}
        packed = self.counts(batch.tx, batch.key, merged).pack(list(merged), self.index_bits)
        for at, (number, (cleared, _)), synapses in zip(full, merged.items(), packed, strict=True):
            batch.edits.deleted[self.parts] += _part_numbers(number, cleared)
            batch.edits.created[self.parts] += ((part, synapses) for part in _part_numbers(number, cleared + 1))
            new[at] = new[at][0] + 1, b""
        return new

    def subtract(
        self, batch: Batch, numbers: list[int], old: Sequence[PackedAxon], counted: GapCounts
    ) -> tuple[list[PackedAxon], GapCounts]:
        """Like `add`, but also return the counts that are left. All parts are rewritten, so that no trace stays."""
        left = self.counts(batch.tx, batch.key, dict(zip(numbers, old, strict=True))).minus(counted)
        if (left.counts < 0).any():
            raise LookupError(f"{self.neurons.name} nodes lack synapses that they should have; run `pulsemem repair`.")
        new: list[PackedAxon] = []
        for number, (parts, _), synapses in zip(numbers, old, left.pack(numbers, self.index_bits), strict=True):
            if not parts:
                new.append((0, synapses))
                continue
            stale = list(_part_numbers(number, parts))
            if len(synapses) > AXON_BYTES:
                batch.edits.updated[self.parts].append((stale.pop(), synapses))
                new.append((1 << parts.bit_length() - 1, b""))
            else:
                new.append((0, synapses))
            batch.edits.deleted[self.parts] += stale
        return new, left


def _part_numbers(neuron: int, parts: int) -> Iterator[int]:
    return (neuron << _POSITION_BITS | position for position in range(parts.bit_length()) if parts >> position & 1)


WORD_AXONS = AxonTables(WORD, WORD_AXON, 0, WORD.narrowed(AxonRow))
CELL_AXONS = AxonTables(CELL, CELL_AXON, CELL_BITS, CELL.narrowed(AxonRow))
