"""The names by which a question or an episode leads to other episodes, and how strongly."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

from .arrays import Integers, Mask
from .link_index import LinkIndex
from .names import LONGEST_NAME, Name, Names
from .search import Node, Search
from .shapes import Words, read_stored

MENTION_SHARE = 0.5
"""The strength of a link to an episode that only mentions the name."""
HALVING_SUBJECTS = 12
"""A link is half as strong if this many other documents or episodes are about its name."""
OTHER_FORM_SHARE = 0.7
"""The strength of a link from "Anna" to "Anna Kowalski", or back."""
WEAKEST_LINK = 0.1
_SHORT_DOCUMENT = 40
_FIRST_SENTENCES = 8
"""More than a hop takes from one document, even if the chain has passed through some of them."""

_DEFINITION = re.compile(r"A?[WVwvjd]+(?:,[^,]*,)?b[am]")
_EQUATION = re.compile(r"A?[WVjJa]+bz?a?[WV][WVjJ]*\.?")
"""One name is said to be another."""


class Route(NamedTuple):
    """How a name leads to an episode."""

    strength: float
    titled: bool
    """Whether the name is the title of the episode's document."""
    only_mentions: bool


Targets = dict[Node, Route]
"""The episodes that have a name."""


class Link(NamedTuple):
    name: Name
    targets: Targets
    says_who: bool
    """Whether the episode that it leaves only says who the name is, as "Anna is my sister" does."""


class Links:
    """The links among the episodes that may answer one question."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._targets: dict[str, Targets] = {}
        self._responding: dict[int, Mask] = {}

    def known_names(self, read: Words, capitalised: bool) -> Iterator[tuple[str, int, int]]:
        """Yield the key and the span of each longest run of words that is a name in the memory."""
        places = [at for at, word in enumerate(read.words) if word.key]
        keys = [read.words[at].key for at in places]
        memories = [index.links for index in self._search.indexes]
        at = 0
        while at < len(keys):
            size = 0
            if not capitalised or read.shape[places[at]].isupper():
                for names in memories:
                    size = max(size, names.longest(keys[at : at + LONGEST_NAME]))
            if size:
                yield " ".join(keys[at : at + size]), places[at], places[at + size - 1] + 1
            at += size or 1

    def targets(self, key: str, whole: bool = False) -> Targets:
        """Return the allowed episodes that have a name.

        Unless `whole` is set, a long document gives only the sentences that a hop could choose.
        """
        if not whole and key in self._targets:
            return self._targets[key]
        found: Targets = {}
        for other in sorted({form for index in self._search.indexes if (form := index.links.other_form(key))})[::-1]:
            self._add_holders(found, other, OTHER_FORM_SHARE, whole)
        self._add_holders(found, key, 1, whole)
        if not whole:
            self._targets[key] = found
        return found

    def share(self, node: Node) -> float:
        return passing_share(self._search.indexes[node[0]].links, node[1])

    def defines(self, node: Node, key: str) -> bool:
        """Return whether an episode says who or what a name is."""
        read, own = self._read(node)
        if own.continues or key not in [name.key for name in own.about]:
            return False
        return _says_who(own) or _DEFINITION.match(read.shape) is not None

    def only_says_who(self, node: Node) -> bool:
        read, own = self._read(node)
        return _EQUATION.fullmatch(read.shape) is not None or _says_who(own)

    def leaving(self, node: Node, used: frozenset[str], asked: set[str]) -> Iterator[Link]:
        """Yield the links through an episode's names, other than those `used` and those made of `asked` words."""
        read, own = self._read(node)
        used |= {name.key for name in own.about if name.title}
        # A document's common nouns are too many to mean the same thing each time.
        if self._search.indexes[node[0]].links.titled[node[1]]:
            used |= {name.key for name in own.about if not name.proper and not name.owned}
        names = {name.key: name for name in (*own.about, *own.mentions)}
        for key, start, end in self.known_names(read, capitalised=True):  # A title may span commas and small words.
            if key not in names and " " in key:
                names[key] = Name(key, " ".join(word.text for word in read.words[start:end]), proper=True)
        leading = {
            key: targets
            for key in names
            if key not in used and not asked.issuperset(key.split())
            if len(targets := self.targets(key)) > (node in targets)
        }
        # Part of a name leads nowhere if the whole does, and "sister" is not every speaker's sister.
        wholes = [key for key, name in names.items() if key in used or key in leading or name.owned]
        separate = {name.key for name in (*own.about, *own.mentions) if name.proper and not name.owned}
        equates = _EQUATION.fullmatch(read.shape) is not None
        for key, targets in leading.items():
            within = [whole for whole in wholes if whole != key and f" {key} " in f" {whole} "]
            if not within or separate.issuperset((key, *within)):
                yield Link(names[key], targets, equates or (_says_who(own) and names[key] in own.about))

    def _read(self, node: Node) -> tuple[Words, Names]:
        index = self._search.indexes[node[0]]
        return read_stored(index.table.texts[node[1]]), index.links.of(node[1])

    def _add_holders(self, found: Targets, key: str, share: float, whole: bool) -> None:
        parts = self._search.parts
        holdings = [part.episodes.links.holding(key) for part in parts]
        strength = share / (1 + max(sum([holding.subjects for holding in holdings]) - 1, 0) / HALVING_SUBJECTS)
        for part, holding in enumerate(holdings if strength >= WEAKEST_LINK else ()):
            share_of, allowed = parts[part].episodes.links.share, parts[part].allowed
            for slots, only_mentions in ((holding.mentioning, True), (holding.about, False)):
                most = strength * MENTION_SHARE if only_mentions else strength
                for slot in slots:
                    if (link := most * share_of(slot)) >= WEAKEST_LINK and (allowed is None or allowed[slot]):
                        found[part, slot] = Route(link, False, only_mentions)
            if len(titled := holding.titled):
                titled = titled if allowed is None else titled[allowed[titled]]
                slots = (
                    titled.tolist()
                    if whole or len(titled) <= _SHORT_DOCUMENT
                    else self._first_of_each_kind(part, titled)
                )
                found.update(dict.fromkeys(zip(repeat(part), slots), Route(strength, True, False)))

    def _first_of_each_kind(self, part: int, slots: Integers) -> list[int]:
        """Return the first few sentences for each set of topic cues that some of them hold."""
        if part not in self._responding:
            self._responding[part] = self._search.responding(part)
        responds = self._responding[part][slots]
        kinds: defaultdict[tuple[int, int], list[int]] = defaultdict(
            list, {(0, 0): slots[~responds][:_FIRST_SENTENCES].tolist()}
        )
        if holders := slots[responds].tolist():
            for slot, held in zip(holders, self._search.held(part, holders), strict=True):
                kinds[held].append(slot)
        return [slot for kind in kinds.values() for slot in kind[:_FIRST_SENTENCES]]


def passing_share(links: LinkIndex, slot: int) -> float:
    """Return how much of its charge an episode passes on through each name."""
    return 1 if links.titled.item(slot) else links.share(slot)


def _says_who(names: Names) -> bool:
    return any(name.owned and name.proper for name in names.about)
