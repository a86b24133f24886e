"""The names by which a question or an episode leads to other episodes, and how strongly."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .names import LONGEST_NAME, Name, Names
from .search import Node, Search
from .shapes import Words, read_words

MENTION_SHARE = 0.5
"""The strength of a link to an episode that only mentions the name."""
HALVING_SUBJECTS = 12
"""A link is half as strong if this many other documents or episodes are about its name."""
OTHER_FORM_SHARE = 0.7
"""The strength of a link from "Anna" to "Anna Kowalski", or back."""
WEAKEST_LINK = 0.1

_DEFINITION = re.compile(r"A?[WVwvjd]+(?:,[^,]*,)?b[am]")
_EQUATION = re.compile(r"A?[WVjJa]+bz?a?[WV][WVjJ]*\.?")
"""One name is said to be another."""


class Target(NamedTuple):
    """An episode that has a name."""

    node: Node
    strength: float
    titled: bool
    """Whether the name is its document's title."""
    only_mentions: bool


class Link(NamedTuple):
    name: Name
    targets: list[Target]
    says_who: bool
    """Whether the episode that it leaves only says who the name is, as "Anna is my sister" does."""


class Links:
    """The links among the episodes that may answer one question."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._targets: dict[str, list[Target]] = {}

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

    def targets(self, key: str) -> list[Target]:
        """Return the allowed episodes that have a name, in order of time."""
        if key not in self._targets:
            found = {target.node: target for target in self._holders(key, 1)}
            for other in sorted({form for index in self._search.indexes if (form := index.links.other_form(key))}):
                found = {target.node: target for target in self._holders(other, OTHER_FORM_SHARE)} | found
            order = [index.timeline.order for index in self._search.indexes]
            self._targets[key] = sorted(found.values(), key=lambda target: order[target.node[0]](target.node[1]))
        return self._targets[key]

    def share(self, node: Node) -> float:
        """Return how much of its charge an episode passes on through each name."""
        links = self._search.indexes[node[0]].links
        return 1 if links.titled[node[1]] else links.share(node[1])

    def _holders(self, key: str, share: float) -> Iterator[Target]:
        parts = self._search.parts
        holdings = [part.episodes.links.holding(key) for part in parts]
        strength = share / (1 + max(sum([holding.subjects for holding in holdings]) - 1, 0) / HALVING_SUBJECTS)
        for part, holding in enumerate(holdings if strength >= WEAKEST_LINK else ()):
            share_of, allowed = parts[part].episodes.links.share, parts[part].allowed
            found = [(slot, strength * MENTION_SHARE * share_of(slot), False, True) for slot in holding.mentioning]
            found += [(slot, strength * share_of(slot), False, False) for slot in holding.about]
            found += [(slot, strength, True, False) for slot in holding.titled]
            for slot, link, titled, only_mentions in found:
                if link >= WEAKEST_LINK and (allowed is None or allowed[slot]):
                    yield Target((part, slot), link, titled, only_mentions)

    def defines(self, node: Node, key: str) -> bool:
        """Return whether an episode says who or what a name is."""
        index = self._search.indexes[node[0]]
        read = read_words(index.table.texts[node[1]])
        own = index.links.of(node[1], read)
        if own.continues or key not in [name.key for name in own.about]:
            return False
        return _says_who(own) or _DEFINITION.match(read.shape) is not None

    def only_says_who(self, node: Node) -> bool:
        index = self._search.indexes[node[0]]
        read = read_words(index.table.texts[node[1]])
        return _EQUATION.fullmatch(read.shape) is not None or _says_who(index.links.of(node[1], read))

    def leaving(self, node: Node, used: frozenset[str], asked: set[str]) -> Iterator[Link]:
        """Yield the links through an episode's names, other than those `used` and those made of `asked` words."""
        index = self._search.indexes[node[0]]
        read = read_words(index.table.texts[node[1]])
        own = index.links.of(node[1], read)
        used |= {name.key for name in own.about if name.title}
        if index.links.titled[node[1]]:  # A document's common nouns are too many to mean the same thing each time.
            used |= {name.key for name in own.about if not name.proper and not name.owned}
        names = {name.key: name for name in (*own.about, *own.mentions)}
        for key, start, end in self.known_names(read, capitalised=True):  # A title may span commas and small words.
            if key not in names and " " in key:
                names[key] = Name(key, " ".join(word.text for word in read.words[start:end]), proper=True)
        leading = {
            key: targets
            for key in names
            if key not in used and not asked.issuperset(key.split())
            if (targets := [target for target in self.targets(key) if target.node != node])
        }
        # Part of a name leads nowhere if the whole does, and "sister" is not every speaker's sister.
        wholes = [key for key, name in names.items() if key in used or key in leading or name.owned]
        separate = {name.key for name in (*own.about, *own.mentions) if name.proper and not name.owned}
        equates = _EQUATION.fullmatch(read.shape) is not None
        for key, targets in leading.items():
            within = [whole for whole in wholes if whole != key and f" {key} " in f" {whole} "]
            if not within or separate.issuperset((key, *within)):
                yield Link(names[key], targets, equates or (_says_who(own) and names[key] in own.about))


def _says_who(names: Names) -> bool:
    return any(name.owned and name.proper for name in names.about)
