"""Chains: charge spreads from an episode that has an anchor, through the names in it, to the episodes about those."""

from itertools import groupby, islice
from operator import attrgetter

from .anchors import LEAST_START, Anchor, Anchors
from .hops import PER_NAME, Chain, Hops, reopen_repeated
from .links import WEAKEST_LINK
from .phrases import MEANING_GAIN, Phrases, share_of_drive
from .ranking import WHOLE_QUESTION, Found, Step
from .recency import Recency
from .search import Node, Search
from .shapes import Words

MOST_HOPS = 4
"""The most episodes in a chain."""
BEAM = 4
"""The most chains of one anchor that go on after each hop."""

# Each of these is a share of the question's whole drive.
ANCHOR_GAIN = 0.12
TITLE_GAIN = 0.5
"""For a first episode whose document is about the anchor, in place of the gain above."""
COMMON_ANCHOR_GAIN = 0.06
"""For a first episode whose anchor is not capitalised, in place of both."""
DEFINITION_GAIN = 0.3

REWORDED = 0.15
"""From this `Phrases.nearness` up, a blind episode is taken to say the phrase in other words."""
REWORDED_SHARE = 0.7
"""The most that a blind start may have of the score of a start that holds every phrase."""


class Chains:
    """The chains of one question."""

    def __init__(self, search: Search, question: Words, anchors: Anchors, recency: Recency, hops: int) -> None:
        self._search, self._anchors, self._recency, self._most_hops = search, anchors, recency, hops
        self._links, self._unit = anchors.links, search.stimulus.ideal
        self.proper_anchors = sum([anchor.proper for anchor in anchors.found])
        self._phrases = Phrases(search, question, anchors.positions, self.proper_anchors < len(anchors.found))
        self._hops = Hops(search, question, self._phrases, self._links)
        self.origins: dict[Node, str] = {}
        """The key of the anchor from which each match was reached."""
        self._through_pronoun: dict[Node, str] = {}
        """The anchor's text, for each start that has it only through a pronoun."""

    def extend(self) -> list[Found]:
        """Favour the matches that have an anchor, and add the ends of the chains that start at them."""
        matches, lacks, is_outdated = self._anchors.matches, self._phrases.lacked_by, self._recency.is_outdated
        best = {match.node: match for match in (*matches, *self._anchors.other_starts)}
        if not (chains := self._starts(best)):
            return matches
        # A sentence that has the whole question leaves nothing for a chain to add.
        complete = (chain for chain in chains if not lacks(chain.end) and not is_outdated(chain.end))
        hops = 1 if len(self._anchors.found) == 1 and any(complete) else self._most_hops
        least = LEAST_START * matches[0].score
        for _ in range(hops - 1):
            if not (beam := self._beam([chain for chain in chains if chain.end.score >= least])):
                break
            chains = self._hops.lengthen(beam)
            for chain in chains:
                end, node = chain.end, chain.end.node
                if end.score > (best[node].score if node in best else 0):
                    best[node], self.origins[node] = end, chain.origin
        return sorted(best.values(), key=Found.merit)

    def add_antecedents(self, matches: list[Found]) -> None:
        """Begin each match's chain with the episode that names whom its first pronoun stands for."""
        for match in matches if self._through_pronoun else ():
            part, slot = match.chain[0][:2] if match.chain else match.node
            if (name := self._through_pronoun.get((part, slot))) and len(match.chain) + 1 < self._most_hops:
                index, allowed, *_ = self._search.parts[part]
                antecedent = index.links.antecedent(slot)
                if antecedent is not None and (allowed is None or allowed[antecedent]):
                    match.chain = (Step(part, antecedent, name), *match.chain)

    def is_blind(self, match: Found) -> bool:
        """Return whether a match was reached by a name alone, and has no other word of the question."""
        if match.node not in self.origins:
            return False
        return not (self._hops.own_cues(match.node) if match.chain else match.held) & self._phrases.all_cues

    def passes_unasked_fact(self, match: Found) -> bool:
        """Return whether a chain passes a fact that the question does not call for, as a husband for "my sister"."""
        if len(match.chain) < 2 or self._phrases.lacked_by(match) or not (asked := self._phrases.all_cues):
            return False
        passed = (step[:2] for step in match.chain[1:])
        return any(not self._hops.own_cues(node) & asked and not self._links.only_says_who(node) for node in passed)

    def is_near_in_meaning(self, match: Found) -> bool:
        """Return whether a match means about the same as a phrase of the question that it lacks."""
        self._phrases.encoded.clear()
        return self._phrases.nearness(match.node, match.held) >= REWORDED

    @property
    def joins_facts(self) -> bool:
        return len(self._phrases.cues) > 1 + self._phrases.asks_kind

    def _starts(self, matches: dict[Node, Found]) -> list[Chain]:
        """Return a chain of one episode for each match that has an anchor."""
        weights = {each.key: share_of_drive(self._search, each.cues) ** 0.5 for each in self._anchors.found}
        chains: list[Chain] = []
        for node, match in matches.items():
            if anchors := [anchor for anchor in self._anchors.found if node in anchor.targets]:
                gains = [_anchor_gain(anchor, node) * weights[anchor.key] for anchor in anchors]
                anchor = anchors[gains.index(gain := max(gains))]
                match.add(anchor.text, "name", gain * self._unit)
                self.origins[node], blind = anchor.key, anchor.proper and not match.held & ~anchor.cues
                if anchor.cues & ~match.held:
                    self._lend_name(match, anchor)
                chains.append(Chain(match, anchor.key, frozenset([each.key for each in anchors]), 1, blind))
        if not self._phrases.cues:
            self._favour_definitions(chains)
        if any(self._search.meanings):
            self._weigh_rewordings(chains)
        if repeated := self._phrases.repeated():
            return [chain._replace(repeated=reopen_repeated(chain.end, repeated, chain.end.held)) for chain in chains]
        return chains

    def _lend_name(self, match: Found, anchor: Anchor) -> None:
        """Give a match the words of its anchor that it lacks, as one that begins with "she" does."""
        lacking, charged = anchor.cues & ~match.held, match.charged()
        match.held |= lacking
        if self._search.indexes[match.part].links.continues(match.slot) and not anchor.targets[match.node].titled:
            self._through_pronoun[match.node] = anchor.text
        for at, cue in enumerate(self._search.topic):
            if lacking >> at & 1:
                match.add(cue.word, "pronoun", max(cue.drive - charged[at], 0))

    def _favour_definitions(self, chains: list[Chain]) -> None:
        """Answer a question that is only a name with the sentences that say who or what that is."""
        for chain in sorted(chains, key=_merit)[:PER_NAME]:
            if self._links.defines(chain.end.node, chain.origin):
                chain.end.add(WHOLE_QUESTION, "says what it is", DEFINITION_GAIN * self._unit)

    def _weigh_rewordings(self, chains: list[Chain]) -> None:
        """Favour the blind starts that mean what is asked, but keep them below one in the question's own words."""
        phrases = self._phrases
        literal = max([each.end.score for each in chains if not (each.blind or phrases.lacked_by(each.end))], default=0)
        for chain in sorted(chains, key=_merit)[:PER_NAME]:
            end = chain.end
            if chain.blind and not self._search.indexes[end.part].links.titled[end.slot]:
                gain = MEANING_GAIN * phrases.nearness(end.node, end.held) * self._unit
                end.add(WHOLE_QUESTION, "meaning", min(gain, REWORDED_SHARE * literal - end.score) if literal else gain)

    def _beam(self, chains: list[Chain]) -> list[Chain]:
        """Return the best chains of each anchor that may go on. One that ends in a replaced fact does not."""
        beam: list[Chain] = []
        chains.sort(key=lambda chain: (chain.origin, chain.end.merit()))
        for _, of_anchor in groupby(chains, key=attrgetter("origin")):
            beam += islice(filter(self._may_go_on, of_anchor), BEAM)
        return beam

    def _may_go_on(self, chain: Chain) -> bool:
        end, phrases = chain.end, self._phrases
        titled = self._search.indexes[end.part].links.titled.item(end.slot)
        # Plain facts may go further than the grammar suggests. A document has too many names to risk that.
        most = max(phrases.facts, 2) if titled else phrases.facts + 1 + (phrases.facts > 1)
        if chain.facts >= most or not phrases.lacked_by(end) or self._links.share(end.node) < WEAKEST_LINK:
            return False
        if phrases.facts == 1 and not titled:
            kind_lacking = phrases.asks_kind and not phrases.cues[0] & end.held
            if not (self._links.only_says_who(end.node) if chain.blind or end.chain else kind_lacking):
                return False
        return not self._recency.is_outdated(end)


def _anchor_gain(anchor: Anchor, node: Node) -> float:
    strength, titled, _ = anchor.targets[node]
    return strength * (COMMON_ANCHOR_GAIN if not anchor.proper else TITLE_GAIN if titled else ANCHOR_GAIN)


def _merit(chain: Chain) -> tuple[float, int, int]:
    return chain.end.merit()
