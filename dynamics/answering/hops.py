"""One hop of a chain: from its last episode, through a name, to the episodes that gain most.

A chain gains for each episode that adds a word of the question. An episode that adds none is *blind*: it can only be
saying one of the question's relations in other words, so a chain may have about as many of those as it leaves phrases
unexplained.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from itertools import groupby, repeat
from operator import attrgetter, or_
from typing import NamedTuple

from .links import Link, Links, Route
from .phrases import MEANING_GAIN, Phrases, cues_of_words, share_of_drive
from .ranking import WHOLE_QUESTION, Found, Step
from .search import Node, Search
from .shapes import Words, read_stored

# Each of these is a share of the question's whole drive.
NEW_WORD_GAIN = 0.5
"""For a hop that adds a word of a phrase."""
PHRASE_GAIN = 0.15
"""For each phrase of the question that a hop is the first to have a word of."""
REWORDING_GAIN = 0.3
"""For ending on a blind episode while a phrase is unexplained."""
BLIND_COST = 0.2
"""For each blind episode that no unexplained phrase accounts for."""
WEAK_LINK_COST = 0.5
UNASKED_COST = 0.2
"""For a hop to another document that the question does not call for."""
HOP_COST = 0.01
"""Keeps a hop that adds nothing below the chain that it extends."""

DOCUMENT_SHARE = 0.6
"""What a cue counts for if only another sentence of the document holds it."""
PER_NAME, PER_DOCUMENT = 8, 3
"""The most chains that go on through one name, and through one that is a document's title."""


class Chain(NamedTuple):
    end: Found
    """Its last episode, with the score of the whole."""
    origin: str
    """The key of its anchor."""
    used: frozenset[str]
    """The keys of the names that it has passed."""
    facts: int
    """Its length, without the episodes that only say who someone is."""
    blind: int
    repeated: tuple[int, ...] = ()
    """The phrases that the question says more often than the chain has had them."""
    ending_gain: float = 0.0
    """The part of the score that holds only if it stops here."""


class _Hop(NamedTuple):
    """Episodes to which a chain may go on, and that gain the same."""

    nodes: list[Node]
    gain: float
    ending_gain: float
    held: int
    blind: bool
    titled: bool


_Choice = tuple[tuple[int, int], Node, _Hop]
"""An episode's order in time, the episode, and the hop to it."""
_GAIN = attrgetter("gain")


class Hops:
    """The hops of one question's chains."""

    def __init__(self, search: Search, question: Words, phrases: Phrases, links: Links) -> None:
        self._search, self._question, self._phrases, self._links = search, question, phrases, links
        self._held: dict[Node, tuple[int, int]] = {}
        """The cues that an episode holds itself, and those that it holds twice."""

    def lengthen(self, chains: list[Chain]) -> list[Chain]:
        """Return the best chains that are one episode longer."""
        asked = {word.key for word in self._question.words}
        links = [(chain, link) for chain in chains for link in self._links.leaving(chain.end.node, chain.used, asked)]
        self._count_cues(set[Node]().union(*[link.targets for _, link in links]).difference(self._held))
        return [longer for chain, link in links for longer in self._follow(chain, link)]

    def own_cues(self, node: Node) -> int:
        """Return the topic cues that an episode holds itself."""
        if node not in self._held:
            self._count_cues({node})
        return self._held[node][0]

    def _count_cues(self, nodes: set[Node]) -> None:
        for part in range(len(self._search.parts)):
            if slots := [slot for holder, slot in nodes if holder == part]:
                self._held.update(zip(zip(repeat(part), slots), self._search.held(part, slots), strict=True))

    def _follow(self, chain: Chain, link: Link) -> list[Chain]:
        """Return the best chains that go on through one name."""
        last, unit = chain.end, self._search.stimulus.ideal
        # The "States" of "United States" does not explain the "state" of a question.
        in_name = cues_of_words(self._search, read_stored(link.name.text).words)
        alike = self._group(last, link, in_name)
        in_documents = [held for held, route in alike if route.titled]
        in_document, share = reduce(or_, in_documents, 0), self._links.share(last.node)
        facts, blind = chain.facts + 1, chain.blind
        if link.says_who and (chain.blind or last.chain):
            facts, blind = facts - 1, max(blind - 1, 0)
        hops: list[_Hop] = []
        for (held, (strength, titled, only_mentions)), nodes in alike.items():
            added = held & (in_name | ~last.held)
            if only_mentions and (not added or facts > self._phrases.facts):
                continue
            around = in_document if titled else None
            if gains := self._weigh(last.held, added, around, strength * share, facts, blind + (not added)):
                hops.append(_Hop(nodes, sum(gains), gains[1], held, not added, titled))
        if not hops:
            return []
        if any(self._search.meanings):
            hops = self._with_meaning(hops, last.held)
        steps, used = (*last.chain, Step(*last.node, link.name.text)), chain.used | {link.name.key}
        chains = []
        for order, node, hop in self._best(hops, bool(in_documents)):
            end = last.at(node, order)
            end.chain, end.held = steps, last.held | hop.held
            end.add(link.name.text, "chain", hop.gain * unit)
            if chain.ending_gain:
                end.add(WHOLE_QUESTION, "chain", -chain.ending_gain * unit)
            repeated = chain.repeated and reopen_repeated(end, chain.repeated, hop.held)
            chains.append(Chain(end, chain.origin, used, facts, blind + hop.blind, repeated, hop.ending_gain))
        return chains

    def _group(self, last: Found, link: Link, in_name: int) -> dict[tuple[int, Route], list[Node]]:
        """Group the episodes that a chain has not passed by their route, and by their cues outside the name."""
        passed = {last.node, *[step[:2] for step in last.chain]}
        groups: defaultdict[tuple[int, Route], list[Node]] = defaultdict(list)
        for node, route in link.targets.items():
            if node not in passed:
                once, twice = self._held[node]
                groups[once & ~in_name | twice, route].append(node)
        return groups

    def _weigh(
        self, before: int, added: int, in_document: int | None, link: float, facts: int, blind: int
    ) -> tuple[float, float] | None:
        """Return what a hop gains in any case, and what if the chain stops there; or None if it may not be made."""
        phrases, held, needed = self._phrases, before | added, facts <= self._phrases.facts
        explained = unexplained = 0
        for cues in phrases.cues:
            explained += bool(cues & added) and not cues & before
            unexplained += not cues & held
        drive = share_of_drive(self._search, added)
        # A question of one fact leads on only to the kind of thing that it asks for.
        if not needed and phrases.facts <= 1 and (blind or not explained or not added & phrases.cues[0]):
            return None if in_document is None else (link * drive / 10, -UNASKED_COST / link)
        if in_document:
            drive += DOCUMENT_SHARE * share_of_drive(self._search, in_document & ~held)
        gain = link * (drive + NEW_WORD_GAIN * bool(phrases.all_cues & added) + PHRASE_GAIN * explained)
        ending_gain = link * REWORDING_GAIN * (needed and not added and unexplained > 0)
        return gain - WEAK_LINK_COST * (1 - link), ending_gain - BLIND_COST * max(blind - unexplained, 0) - HOP_COST

    def _with_meaning(self, hops: list[_Hop], before: int) -> list[_Hop]:
        """Give each blind episode outside a document a hop of its own, which gains by what it means."""
        kept = [hop for hop in hops if hop.titled or not hop.blind]
        # Only so many are compared, and the order of the slots must not choose them.
        for _, node, hop in sorted(self._choices([hop for hop in hops if hop.blind and not hop.titled])):
            kept.append(hop._replace(nodes=[node], gain=hop.gain + MEANING_GAIN * self._phrases.nearness(node, before)))
        return kept

    def _best(self, hops: list[_Hop], in_document: bool) -> list[_Choice]:
        """Choose the episodes that gain most. A tie goes to the newer, or in a document to the earlier sentence."""
        best, most = [], PER_DOCUMENT if in_document else PER_NAME
        for _, tied in groupby(sorted(hops, key=_GAIN, reverse=True), _GAIN):
            best += sorted(self._choices(tied), reverse=not in_document)
            if len(best) >= most:
                break
        return best[:most]

    def _choices(self, hops: Iterable[_Hop]) -> list[_Choice]:
        indexes = self._search.indexes
        return [(indexes[node[0]].timeline.order(node[1]), node, hop) for hop in hops for node in hop.nodes]


def reopen_repeated(end: Found, repeated: tuple[int, ...], held: int) -> tuple[int, ...]:
    """Let a later hop gain again by each repeated phrase that an episode holds. Return the repeats that are left."""
    left = list(repeated)
    for cues in dict.fromkeys(repeated):
        if cues & held:
            left.remove(cues)
            end.held &= ~cues
    return tuple(left)
