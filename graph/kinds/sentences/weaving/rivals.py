"""The REPLACES links, and the Topic nodes through which a new episode finds those that it may replace."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from .....dynamics.answering import NEAREST_RIVALS, replaces
from ....engine.kind import Batch
from ....stores.tables import PairRow
from ..tables import REPLACES, TOPIC, TopicRow
from .parsed import Parsed, ParsedEpisodes

Order = tuple[int, int, int]
"""An episode's moment, place and serial."""

Topic = dict[Order, int]
"""The episodes on one topic in order, each with the serial of the first that replaces it there, or 0."""


def plan_rivals(batch: Batch, changed: Sequence[Parsed], sign: int, parsed: ParsedEpisodes) -> None:
    """Plan the topics of episodes that are added, or with a negative sign removed, and the links that then change."""
    members: defaultdict[int, set[Order]] = defaultdict(set)
    for each in changed:
        for number in each.topics:
            members[number].add(order_of(each))
    stored = batch.tx.get(TOPIC, batch.key, list(members))
    old: dict[int, Topic] = {number: {} for number in members} | {row.number: _unpacked(row) for row in stored}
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
    batch.edits.replace(TOPIC, stored, [topic_row(number, topic) for number, topic in new.items() if topic])

    # An episode has one link, to the earliest of those that replace it on any of its topics.
    moved = {order[2] for number in members for order, by in old[number].items() ^ new[number].items() if by}
    parsed.load(moved)
    others = {number for serial in moved for number in parsed[serial].topics} - members.keys()
    unchanged = [_unpacked(row) for row in batch.tx.get(TOPIC, batch.key, list(others))]
    before, after = (replacements([*topics.values(), *unchanged]) if moved else [] for topics in (old, new))
    batch.edits.replace(REPLACES, *([pair for pair in pairs if pair[1] in moved] for pairs in (before, after)))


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


def _unpacked(row: TopicRow) -> Topic:
    values = array("q", row.episodes)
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
