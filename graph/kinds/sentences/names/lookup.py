"""Answering for names from a loaded view."""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from heapq import nsmallest

from .....dynamics.answering import name_key
from .....dynamics.connections import shortest_chains
from ..selection import read_filter
from ..types import Sentence
from ..view import SentenceView
from .types import Connection, Fact, NameCount, NameInfo

LINKING_SENTENCES = 2_000
"""A name's links are counted over this many of its latest sentences."""

_RARITY_WEIGHT = 4
"""Passing through a name that is twice as common costs as much as a sentence with this many more names."""
_REPLACED_COST = 10_000
"""More than any chain of current sentences costs."""


class NameLookup:
    """It serves one call, while the view is lent."""

    def __init__(self, memory: str, view: SentenceView) -> None:
        self._memory, self._view = memory, view
        self._names, self._timeline = view.index.names, view.index.timeline
        self._usable = view.answering(read_filter(None))
        self._only_spoken, self._only_titled = cache(self._names.only_spoken), cache(self._names.only_titled)
        self._forms = cache(self._find_forms)
        self._spelling, self._slots = cache(self._names.name), cache(self._find_slots)

    def most_used(self, prefix: str, limit: int) -> list[NameCount]:
        if not prefix.strip():
            return self._most_written(self._names.counts(lambda _: True), limit)
        # Keys leave out function words. With a letter added, an unfinished word such as "an" is not taken for one.
        starts = {f" {key}" for key in (name_key(prefix), name_key(prefix.rstrip() + "q")[:-1]) if key}
        return self._most_written(self._names.counts(lambda key: any(start in f" {key}" for start in starts)), limit)

    def describe(self, name: str, limit: int) -> NameInfo | None:
        if (key := self._resolve(name)) is None:
            return None
        slots, about = sorted(self._slots(key), key=self._timeline.order), set(self._names.about(key))
        linked = Counter(other for slot in slots[-LINKING_SENTENCES:] for other in self._keys(slot) if other != key)
        similar = self._names.counts(lambda other: other != key and (_within(key, other) or _within(other, key)))
        facts = [self._fact(slot, slot in about) for slot in slots[-limit:]]
        return NameInfo(self._text(key), len(slots), facts, self._ranked(linked, limit), self._ranked(similar, limit))

    def connect(self, start: str, end: str, hops: int, limit: int) -> list[Connection]:
        first, last = (key and self._forms(key)[0] for key in map(self._resolve, (start, end)))
        if first is None or last is None or first == last:
            return []

        def written(node: str | int) -> list[str | int]:
            found = self._neighbours(node, speakers=False)
            return [each for each in found if each in (first, last) or not self._is_bare_title(each)]

        chains: list[list[str | int]] = []
        for neighbours in (written, self._neighbours):
            chains = chains or shortest_chains(
                first, last, neighbours, self._cost, most_links=2 * hops, limit=limit, label=_name_or_none
            )
        return [
            Connection(
                [self._text(str(key)) for key in chain[::2]], [self._sentence(int(slot)) for slot in chain[1::2]]
            )
            for chain in chains
        ]

    def _resolve(self, name: str) -> str | None:
        """Return the key of a name as it was typed, or else of the only name that contains it."""
        keys = [key for key in (name_key(name), name_key(name.upper())) if key]  # "will" and "us" may be names.
        if exact := [key for key in keys if self._spelling(key)]:
            return exact[0]
        longer = self._names.counts(lambda other: _within(keys[0], other)) if keys else {}
        return next(iter(longer)) if len(longer) == 1 else None

    def _find_forms(self, key: str) -> list[str]:
        """Return the keys that a connection takes for one name, the longer first: "anna kowalski" and "anna"."""
        other = self._names.other_form(key)
        return sorted((key, other), key=len, reverse=True) if other else [key]

    def _neighbours(self, node: str | int, speakers: bool = True) -> list[str] | list[int]:
        """Names are keys and sentences are slots. A superseded sentence connects nothing.

        Without `speakers`, a sentence is not joined to someone who only said it.
        """
        if isinstance(node, int):
            keys = [key for key in self._keys(node) if speakers or node not in self._only_spoken(key)]
            return list(dict.fromkeys(self._forms(key)[0] for key in keys))
        slots = (
            slot
            for key in self._forms(node)
            for slot in self._slots(key)
            if (self._usable is None or self._usable[slot]) and (speakers or slot not in self._only_spoken(key))
        )
        return list(dict.fromkeys(slots))

    def _is_bare_title(self, node: str | int) -> bool:
        """Whether it is a title that no sentence writes, such as "notes", which only joins one file's sentences."""
        return isinstance(node, str) and all(
            self._only_titled(key) == len(self._slots(key)) for key in self._forms(node)
        )

    def _cost(self, node: str | int) -> tuple[int, str | tuple[int, int]]:
        """Prefer rare names, and sentences that are current, have few other names, and are new."""
        if isinstance(node, str):
            return _RARITY_WEIGHT * len(self._slots(node)).bit_length(), node
        moment, place = self._timeline.order(node)
        replaced = self._timeline.successor(node) is not None
        return _REPLACED_COST * replaced + len(self._keys(node)), (-moment, -place)

    def _find_slots(self, key: str) -> list[int]:
        return [*self._names.about(key), *self._names.mentioning(key)]

    def _keys(self, slot: int) -> list[str]:
        """Return a sentence's names, including a word that only other sentences show to be one."""
        return [key for key, proper in self._names.keys_of(slot).items() if proper or self._spelling(key)]

    def _fact(self, slot: int, about: bool) -> Fact:
        sentence, newer = self._sentence(slot), self._timeline.successor(slot)
        replacement = None if newer is None else self._sentence(newer)
        return Fact(sentence, about, replacement is None and not sentence.superseded, replacement)

    def _most_written(self, counts: Mapping[str, int], limit: int) -> list[NameCount]:
        """A title ranks by the sentences that write it, or else every file's name would come first."""
        keys = nsmallest(limit, counts, lambda key: (self._only_titled(key) - counts[key], -counts[key], key))
        return [NameCount(self._text(key), counts[key]) for key in keys]

    def _ranked(self, counts: Mapping[str, int], limit: int) -> list[NameCount]:
        keys = nsmallest(limit, counts, lambda key: (-counts[key], key))
        return [NameCount(self._text(key), counts[key]) for key in keys]

    def _text(self, key: str) -> str:
        name = self._spelling(key)
        return name.text if name else key

    def _sentence(self, slot: int) -> Sentence:
        return Sentence.from_row(self._memory, self._view.at(slot))


def _name_or_none(node: str | int) -> str | None:
    return node if isinstance(node, str) else None


def _within(part: str, whole: str) -> bool:
    return part in whole and f" {part} " in f" {whole} "
