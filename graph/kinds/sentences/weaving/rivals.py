"""The REPLACES links, and the Topic nodes through which a new episode finds those that it may replace."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from .....dynamics.answering import NEAREST_RIVALS, replaces
from ....engine.kind import Batch
from ....stores.tables import PairRow
from ..tables import REPLACES, TOPIC, TopicRow
from .parsed import Parsed, ParsedEpisodes

Order = tuple[int, int, int]
"""An episode's moment, place and serial."""

Topic = dict[Order, int]
"""The episodes on one topic in order, each with the serial of the first that replaces it there, or 0."""

_ENTRY_BYTES = 32


def plan_rivals(batch: Batch, changed: Sequence[Parsed], sign: int, parsed: ParsedEpisodes) -> None:
    """Plan the topics of episodes that are added, or with a negative sign removed, and the links that then change."""
    members: defaultdict[int, set[Order]] = defaultdict(set)
    for each in changed:
        for number in each.topics:
            members[number].add(order_of(each))
    stored = batch.tx.get(TOPIC, batch.key, list(members))
    packed = dict.fromkeys(members, b"") | {row.number: row.episodes for row in stored}
    # Only the end of a topic is unpacked, so that adding to a long one costs little more than adding to a short one.
    starts = {number: _first_affected(packed[number], min(orders)) for number, orders in members.items()}
    old = {number: _unpacked(packed[number][start:]) for number, start in starts.items()}
    new: dict[int, Topic] = {}
    open_rivals: list[tuple[Topic, Order, list[int]]] = []
    for number, orders in members.items():
        was = old[number]
        kept = sorted(was.keys() | orders if sign > 0 else was.keys() - orders)
        topic = new[number] = {order: was.get(order, 0) for order in kept}
        open_rivals += ((topic, *each) for each in _untested(was, topic, orders))

    parsed.load(chain.from_iterable((order[2], *rivals) for _, order, rivals in open_rivals if rivals))
    for topic, order, rivals in open_rivals:
        topic[order] = first_replacing(parsed, order[2], rivals)
    repacked = {each: packed[each][: starts[each]] + topic_row(each, topic).episodes for each, topic in new.items()}
    batch.edits.replace(TOPIC, stored, [TopicRow(*each) for each in repacked.items() if each[1]])

    # An episode has one link, to the earliest of those that replace it on any of its topics.
    moved = {order[2] for number in members for order, by in old[number].items() ^ new[number].items() if by}
    parsed.load(moved)
    others = {number for serial in moved for number in parsed[serial].topics} - members.keys()
    unchanged = [row.episodes for row in batch.tx.get(TOPIC, batch.key, list(others))]
    before, after = (
        replacements(_entries_of(moved, each) for each in (*topics.values(), *unchanged)) if moved else []
        for topics in (packed, repacked)
    )
    batch.edits.replace(REPLACES, before, after)


def order_of(parsed: Parsed) -> Order:
    return parsed.episode.moment, parsed.place, parsed.serial


def first_replacing(parsed: Mapping[int, Parsed], serial: int, rivals: Iterable[int]) -> int:
    return next((rival for rival in rivals if replaces(parsed[rival].episode, parsed[serial].episode)), 0)


def replacements(topics: Iterable[Topic]) -> list[PairRow]:
    """Return the serials of each replacing episode and the one that it replaces."""
    earliest: dict[int, Order] = {}
    for topic in topics:
        orders = {order[2]: order for order in topic}
        for (_, _, serial), by in topic.items():
            if by:
                earliest[serial] = min(orders[by], earliest.get(serial, orders[by]))
    return [PairRow(order[2], serial) for serial, order in earliest.items()]


def topic_row(number: int, topic: Topic) -> TopicRow:
    return TopicRow(number, array("q", [value for order, by in topic.items() for value in (*order, by)]).tobytes())


def _first_affected(packed: bytes, changed: Order) -> int:
    """Return the offset of the first episode in a packed topic that may have a changed one among its rivals."""
    values = memoryview(packed).cast("q")
    position = bisect_left(range(0, len(values), 4), changed, key=lambda at: tuple(values[at : at + 3]))
    return _ENTRY_BYTES * max(position - NEAREST_RIVALS, 0)


def _entries_of(serials: set[int], packed: bytes) -> Topic:
    """Return some episodes of a packed topic, and with a 0 the others that replace them."""
    if len(packed) > _ENTRY_BYTES * len(serials):
        entries = np.frombuffer(packed, np.int64).reshape(-1, 4)
        chosen = np.isin(entries[:, 2], list(serials))
        packed = entries[chosen | np.isin(entries[:, 2], entries[chosen, 3])].tobytes()
    return {order: by if order[2] in serials else 0 for order, by in _unpacked(packed).items()}


def _unpacked(packed: bytes) -> Topic:
    values = array("q", packed)
    return dict(zip(zip(values[::4], values[1::4], values[2::4], strict=True), values[3::4], strict=True))


def _untested(old: Topic, new: Topic, changed: set[Order]) -> Iterable[tuple[Order, list[int]]]:
    """Yield each episode whose nearest rivals may have changed, and those of them that are not known to fail."""
    old_serials, serials = [order[2] for order in old], [order[2] for order in new]
    old_positions = {serial: at for at, serial in enumerate(old_serials)}
    for at, order in enumerate(new):
        rivals = serials[at + 1 : at + 1 + NEAREST_RIVALS]
        if order in changed:
            yield order, rivals
            continue
        start = old_positions[order[2]] + 1
        if (tested := old_serials[start : start + NEAREST_RIVALS]) != rivals:
            failed = set(tested[: tested.index(by)] if (by := old[order]) else tested)
            if (rivals := [rival for rival in rivals if rival not in failed])[:1] != ([by] if by else []):
                yield order, rivals
