"""Chains: charge spreads from an episode, through the names in it, to the episodes about those names.

A chain starts at an episode that has an *anchor*, a name of the question. It gains for each later episode that adds a
word of the question. An episode that adds none is *blind*: it can only be saying one of the question's relations in
other words, so a chain may have about as many of those as it leaves phrases unexplained.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import groupby, islice, repeat
from operator import attrgetter, or_
from typing import NamedTuple

from .language import NAMING_WORDS, TIME_MARKERS
from .links import WEAKEST_LINK, Link, Links, Route, Targets
from .ranking import WHOLE_QUESTION, Found, Step
from .recency import Recency
from .relations import read_relations
from .search import Node, find_scores
from .shapes import Word, Words, read_stored

MOST_HOPS = 4
"""The most episodes in a chain."""

# Each of these is a share of the question's whole drive.
ANCHOR_GAIN = 0.12
TITLE_GAIN = 0.5
"""For a first episode whose document is about the anchor, in place of the gain above."""
DEFINITION_GAIN = 0.3
TELLING_GAIN = 0.5
"""For a hop that adds a word of the question."""
PHRASE_GAIN = 0.15
"""For each phrase of the question that a hop is the first to have a word of."""
REWORDING_GAIN = 0.3
"""For ending on a blind episode while a relation is unexplained."""
IDLE_COST = 0.2
"""For each blind episode that no unexplained phrase accounts for."""
WEAK_LINK_COST = 0.5
ASIDE_COST = 0.2
"""For a hop to another document that the question does not call for."""
MEANING_GAIN = 0.6
"""For a blind episode, times how much nearer than `USUAL_NEARNESS` it is in meaning to an unexplained phrase."""
USUAL_NEARNESS = 0.3
REWORDED = 0.15
"""From this much above that, a blind episode is taken to say the phrase in other words."""
REWORDED_SHARE = 0.7
"""The most that a blind start may have of the score of a start that holds every phrase."""
MOST_FRAMES = 24
"""The most episodes whose words are encoded for one question."""

COMMON_ANCHOR = 0.5
"""What an anchor counts for if it is not capitalised."""
DOCUMENT_SHARE = 0.6
"""What a cue counts for if only another sentence of the document holds it."""
MOST_ANCHORS, MOST_SEEDS, BEAM, PER_NAME, PER_DOCUMENT = 8, 40, 4, 8, 3
LEAST_START = 0.5
"""Only a match that has this share of the best score starts a chain."""
_ABLE = 0.4
"""Names are looked up only if such a match passes on this much of its charge."""
_NO_RELATIONS = TIME_MARKERS | NAMING_WORDS
_TRIFLE = 0.01
"""Keeps a hop that adds nothing below the chain that it extends."""


class Anchor(NamedTuple):
    key: str
    text: str
    cues: int
    proper: bool
    targets: Targets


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
    owed: tuple[int, ...] = ()
    """A cue for each time that the question says it once more, as in "the manager of Ann's manager"."""
    standing: float = 0.0
    """The part of the score that holds only if it stops here."""


class _Hop(NamedTuple):
    """Episodes to which a chain may go on, and that are alike in all that counts for that."""

    nodes: list[Node]
    gain: float
    standing: float
    """The part of the gain that holds only if the chain stops there."""
    held: int
    blind: bool
    titled: bool


_GAIN = attrgetter("gain")


class Chains:
    """The chains of one question."""

    def __init__(self, recency: Recency, read: Words, matches: list[Found], hops: int) -> None:
        """Find the anchors of a question, given its words and its matches by themselves."""
        self.search = search = recency.search
        self.recency, self.read, self.matches, self._hops = recency, read, matches, hops
        self._links, self._unit = Links(search), search.stimulus.ideal
        labels = search.stimulus.cues[search.stimulus.topic_end : search.stimulus.speaker_end]
        self._speakers = {cue.word.removesuffix("'s") for cue in labels}
        self._named: set[int] = set()
        """The positions of the words that name an anchor or a speaker."""
        self.origins: dict[Node, str] = {}
        """The key of the anchor from which each match was reached."""
        self._through_pronoun: dict[Node, str] = {}
        self._phrases: list[int] = []
        """The cues of each phrase."""
        self._asked = 0
        """The cues of all phrases."""
        self._phrase_texts: list[str] = []
        self._held: dict[Node, tuple[int, int]] = {}
        """The cues that an episode holds itself, and those that it holds twice, for each that a hop has reached."""
        self._frames: set[str] = set()
        self._relations, self._asks_kind = 0, False
        self.anchors = self._find_anchors() if self._may_start() else []
        self.other_starts: list[Found] = []
        """The anchors' episodes that are not among the matches. `add_other_starts` scores them."""

    def extend(self) -> list[Found]:
        """Favour the matches that have an anchor, and add the ends of the chains that start at them."""
        matches = self.matches
        if not self.anchors:
            return matches
        best = {match.node: match for match in (*matches, *self.other_starts)}
        if not (wave := [chain for match in best.values() if (chain := self._start(match))]):
            return matches
        skipped = {at for at, word in enumerate(self.read.words) if word.key in _NO_RELATIONS}
        phrases, facts, self._asks_kind = read_relations(self.read, self._named, skipped)
        if not phrases:
            self._favour_definitions(wave)
        self._phrases = [self._cues(phrase) for phrase in phrases]
        self._asked = reduce(or_, self._phrases, 0)
        # "My manager" may take a fact of its own.
        self._relations = facts + (bool(phrases) and not all(anchor.proper for anchor in self.anchors))
        if any(self.search.meanings):
            self._phrase_texts = [" ".join(word.text for word in phrase) for phrase in phrases]
            self._weigh_rewordings(wave)
        if repeated := tuple(cues for at, cues in enumerate(self._phrases) if cues and cues in self._phrases[:at]):
            wave = [chain._replace(owed=_spend(chain.end, repeated, chain.end.held or 0)) for chain in wave]
        # A sentence that has the whole question leaves nothing for a chain to add.
        complete = (chain for chain in wave if not self._lacks(chain.end) and not self.recency.is_outdated(chain.end))
        hops = 1 if len(self.anchors) == 1 and any(complete) else self._hops
        least = LEAST_START * matches[0].score
        for _ in range(hops - 1):
            if not (beam := self._beam([chain for chain in wave if chain.end.score >= least])):
                break
            wave = self._hop(beam)
            for chain in wave:
                end = chain.end
                if end.score > (best[end.node].score if end.node in best else 0):
                    best[end.node], self.origins[end.node] = end, chain.origin
        return sorted(best.values(), key=Found.merit)

    def add_antecedents(self, matches: list[Found]) -> None:
        """Begin each match's chain with the episode that names whom its first pronoun stands for."""
        for match in matches if self._through_pronoun else ():
            part, slot = match.chain[0][:2] if match.chain else match.node
            if (name := self._through_pronoun.get((part, slot))) and len(match.chain) + 1 < self._hops:
                index, allowed, *_ = self.search.parts[part]
                if (antecedent := index.links.antecedent(slot)) is not None and (
                    allowed is None or allowed[antecedent]
                ):
                    match.chain = (Step(part, antecedent, name), *match.chain)

    def is_blind(self, match: Found) -> bool:
        """Return whether a match was reached by a name alone, and has no other word of the question."""
        if match.node not in self.origins:
            return False
        return not (self._own_cues(match.node) if match.chain else self.search.held_by(match)) & self._asked

    def goes_astray(self, match: Found) -> bool:
        """Return whether a chain passes a fact that the question does not call for, as by a husband for "my sister"."""
        if len(match.chain) < 2 or self._lacks(match) or not self._phrases:
            return False
        passed = (step[:2] for step in match.chain[1:])
        return any(not self._own_cues(node) & self._asked and not self._links.only_says_who(node) for node in passed)

    def is_near_in_meaning(self, match: Found) -> bool:
        """Return whether a match means about the same as a phrase of the question that it lacks."""
        self._frames.clear()
        return self._rewording(match.node, self.search.held_by(match)) >= REWORDED

    @property
    def joins_facts(self) -> bool:
        return len(self._phrases) > 1 + self._asks_kind

    def _may_start(self) -> bool:
        """Return whether one of the better matches can pass charge on, and has a word that may be an anchor.

        Most plain questions about prose end here, before any name is looked up.
        """
        least, share = LEAST_START * self.matches[0].score if self.matches else 0, self._links.share
        held = 0
        for match in self.matches:
            if match.score < least:
                break
            if share(match.node) >= _ABLE:
                held |= self.search.held_by(match)
        if not held:
            return False
        shape, words = self.read
        names = [word for word in words[1:] if word.letter in "WV" and word.key not in self._speakers]
        if not names and self._speakers:  # Only "Ann's doctor" can then be an anchor.
            names = [words[at + 1] for at, letter in enumerate(shape[:-1]) if letter in "sm"]
        return bool(held & self._cues(names if names or self._speakers else words))

    def _find_anchors(self) -> list[Anchor]:
        shape, words = self.read
        speakers = self._speakers
        self._named.update(at for at, word in enumerate(words) if word.key in speakers)
        spans = [
            (key, start, end, end > 1 and not shape[max(start, 1) : end].islower() and words[start].key not in speakers)
            for key, start, end in self._links.known_names(self.read, capitalised=False)
            if key not in speakers
        ]
        if any(proper for *_, proper in spans):
            spans = [span for span in spans if span[-1]]
        elif speakers:
            spans = [span for span in spans if words[span[1]].key in speakers or shape[span[1] - 1] in "sm"]
        anchors = []
        for key, start, end, proper in spans[:MOST_ANCHORS]:
            if targets := self._links.targets(key, whole=True):
                text = " ".join(word.text for word in words[start:end] if word.letter != ",").replace(" '", "'")
                anchors.append(Anchor(key, text, self._cues(words[start:end]), proper, targets))
                self._named.update(range(start, end))
        return anchors

    def _start(self, match: Found) -> Chain | None:
        search, node = self.search, match.node
        if not (anchors := [anchor for anchor in self.anchors if node in anchor.targets]):
            return None
        gain, anchor = max(((self._anchor_gain(each, node), each) for each in anchors), key=lambda pair: pair[0])
        match.add(anchor.text, "name", gain * self._unit)
        self.origins[node] = anchor.key
        held = search.held_by(match)
        if lacking := anchor.cues & ~held:  # A sentence that begins with "she" does not hold the name it is about.
            match.held = held | lacking
            if search.indexes[match.part].links.continues(match.slot) and not anchor.targets[node].titled:
                self._through_pronoun[node] = anchor.text
            charged = match.charged()
            for at, cue in enumerate(search.topic):
                if lacking >> at & 1:
                    match.add(cue.word, "pronoun", max(cue.drive - charged[at], 0))
        blind = anchor.proper and not held & ~anchor.cues
        return Chain(match, anchor.key, frozenset(each.key for each in anchors), 1, blind)

    def _anchor_gain(self, anchor: Anchor, node: Node) -> float:
        target, share = anchor.targets[node], (self._drive(anchor.cues) / (self._unit or 1)) ** 0.5
        if not anchor.proper:
            return ANCHOR_GAIN * COMMON_ANCHOR * share * target.strength
        return (TITLE_GAIN if target.titled else ANCHOR_GAIN) * share * target.strength

    def _favour_definitions(self, wave: list[Chain]) -> None:
        """Answer a question that is only a name with the sentences that say who or what that is."""
        for chain in sorted(wave, key=lambda chain: chain.end.merit())[:PER_NAME]:
            if self._links.defines(chain.end.node, chain.origin):
                chain.end.add(WHOLE_QUESTION, "says what it is", DEFINITION_GAIN * self._unit)

    def _weigh_rewordings(self, wave: list[Chain]) -> None:
        """Favour the blind starts that mean what is asked, but keep them below one in the question's own words."""
        literal = max([chain.end.score for chain in wave if not chain.blind and not self._lacks(chain.end)], default=0)
        for chain in sorted(wave, key=lambda chain: chain.end.merit())[:PER_NAME]:
            end = chain.end
            if chain.blind and not self.search.indexes[end.part].links.titled[end.slot]:
                gain = MEANING_GAIN * self._rewording(end.node, end.held or 0) * self._unit
                end.add(WHOLE_QUESTION, "meaning", min(gain, REWORDED_SHARE * literal - end.score) if literal else gain)

    def _lacks(self, match: Found) -> bool:
        """Return whether a match lacks a word of some phrase."""
        return not all(self._phrases) or bool(self._asked & ~(match.held or 0))

    def _beam(self, wave: list[Chain]) -> list[Chain]:
        """Return the best chains of each anchor that may go on. One that ends in a replaced fact does not."""
        beam: list[Chain] = []
        wave.sort(key=lambda chain: (chain.origin, chain.end.merit()))
        for _, chains in groupby(wave, key=lambda chain: chain.origin):
            beam += islice(filter(self._may_go_on, chains), BEAM)
        return beam

    def _may_go_on(self, chain: Chain) -> bool:
        end = chain.end
        titled = self.search.indexes[end.part].links.titled[end.slot]
        # Plain facts may go further than the grammar suggests. A document has too many names to risk that.
        most = max(self._relations, 2) if titled else self._relations + 1 + (self._relations > 1)
        if chain.facts >= most or not self._lacks(end):
            return False
        if self._relations == 1 and not titled:
            kind_lacking = self._asks_kind and not self._phrases[0] & (end.held or 0)
            if not (self._links.only_says_who(end.node) if chain.blind or end.chain else kind_lacking):
                return False
        return self._links.share(end.node) >= WEAKEST_LINK and not self.recency.is_outdated(end)

    def _hop(self, beam: list[Chain]) -> list[Chain]:
        asked = {word.key for word in self.read.words}
        links = [(chain, link) for chain in beam for link in self._links.leaving(chain.end.node, chain.used, asked)]
        self._count_cues(
            [node for node in {node: None for _, link in links for node in link.targets} if node not in self._held]
        )
        return [longer for chain, link in links for longer in self._follow(chain, link)]

    def _count_cues(self, nodes: list[Node]) -> None:
        for part in range(len(self.search.parts)):
            if slots := [slot for holder, slot in nodes if holder == part]:
                self._held.update(zip(zip(repeat(part), slots), self.search.held(part, slots), strict=True))

    def _own_cues(self, node: Node) -> int:
        if node not in self._held:
            self._count_cues([node])
        return self._held[node][0]

    def _follow(self, chain: Chain, link: Link) -> list[Chain]:
        """Return the best chains that go on through one name."""
        last, before = chain.end, chain.end.held or 0
        # The "States" of "United States" does not explain the "state" of a question.
        in_name = self._cues(read_stored(link.name.text).words)
        passed = {last.node, *(step[:2] for step in last.chain)}
        alike: defaultdict[tuple[int, Route], list[Node]] = defaultdict(list)
        for node, route in link.targets.items():
            if node not in passed:
                once, twice = self._held[node]
                alike[once & ~in_name | twice, route].append(node)
        in_documents = [held for held, route in alike if route.titled]
        in_document, share = reduce(or_, in_documents, 0), self._links.share(last.node)
        facts, blind = chain.facts + 1, chain.blind
        if link.says_who and (chain.blind or last.chain):
            facts, blind = facts - 1, max(blind - 1, 0)
        hops: list[_Hop] = []
        for (held, (strength, titled, only_mentions)), nodes in alike.items():
            added = held & (in_name | ~before)
            if only_mentions and (not added or facts > self._relations):
                continue
            around = in_document if titled else None
            if weighed := self._weigh(before, added, around, strength * share, facts, blind + (not added)):
                hops.append(_Hop(nodes, sum(weighed), weighed[1], held, not added, titled))
        if self._phrase_texts:
            hops = self._with_meaning(hops, before)
        steps, used = (*last.chain, Step(*last.node, link.name.text)), chain.used | {link.name.key}
        chains = []
        for order, node, hop in self._best(hops, bool(in_documents)):
            end = last.at(node, order)
            end.chain, end.held = steps, before | hop.held
            end.add(link.name.text, "chain", hop.gain * self._unit)
            if chain.standing:
                end.add(WHOLE_QUESTION, "chain", -chain.standing * self._unit)
            owed = chain.owed and _spend(end, chain.owed, hop.held)
            chains.append(Chain(end, chain.origin, used, facts, blind + hop.blind, owed, hop.standing))
        return chains

    def _with_meaning(self, hops: list[_Hop], before: int) -> list[_Hop]:
        """Give each blind episode outside a document a hop of its own, which gains by what it means."""
        kept = [hop for hop in hops if hop.titled or not hop.blind]
        # Only so many are compared, and the order of the slots must not choose them.
        for _, node, hop in sorted(self._episodes_of([hop for hop in hops if hop.blind and not hop.titled])):
            kept.append(hop._replace(nodes=[node], gain=hop.gain + MEANING_GAIN * self._rewording(node, before)))
        return kept

    def _best(self, hops: list[_Hop], in_document: bool) -> list[tuple[tuple[int, int], Node, _Hop]]:
        """Choose the episodes that gain most. A tie goes to the newer, or in a document to the earlier sentence."""
        best, most = [], PER_DOCUMENT if in_document else PER_NAME
        for _, tied in groupby(sorted(hops, key=_GAIN, reverse=True), _GAIN):
            best += sorted(self._episodes_of(tied), reverse=not in_document)
            if len(best) >= most:
                break
        return best[:most]

    def _episodes_of(self, hops: Iterable[_Hop]) -> list[tuple[tuple[int, int], Node, _Hop]]:
        indexes = self.search.indexes
        return [(indexes[node[0]].timeline.order(node[1]), node, hop) for hop in hops for node in hop.nodes]

    def _weigh(
        self, before: int, added: int, in_document: int | None, link: float, facts: int, blind: int
    ) -> tuple[float, float] | None:
        """Return what a hop gains for good, and what if the chain stops there; or None if it may not be made."""
        held, needed = before | added, facts <= self._relations
        explained = sum([bool(phrase & added) and not phrase & before for phrase in self._phrases])
        # A question of one fact leads on only to the kind of thing that it asks for.
        if not needed and self._relations <= 1 and (blind or not explained or not added & self._phrases[0]):
            return None if in_document is None else (link * self._drive(added) / self._unit / 10, -ASIDE_COST / link)
        unexplained = sum([not phrase & held for phrase in self._phrases])
        drive = self._drive(added) + DOCUMENT_SHARE * self._drive((in_document or 0) & ~held)
        telling = bool(self._asked & added)
        gain = link * (drive / self._unit + TELLING_GAIN * telling + PHRASE_GAIN * explained)
        standing = link * REWORDING_GAIN * (needed and not added and unexplained > 0)
        return gain - WEAK_LINK_COST * (1 - link), standing - IDLE_COST * max(blind - unexplained, 0) - _TRIFLE

    def _rewording(self, node: Node, held: int) -> float:
        """Return how near in meaning an episode's words, without its names, are to a phrase that is unexplained."""
        meaning = self.search.meanings[node[0]]
        if not (meaning and meaning.compare) or len(self._frames) >= MOST_FRAMES:
            return 0.0
        unexplained = [text for text, cues in zip(self._phrase_texts, self._phrases, strict=True) if not cues & held]
        if not unexplained:
            return 0.0
        words = read_stored(self.search.indexes[node[0]].table.texts[node[1]]).words
        if not (frame := " ".join(word.text for word in words if word.letter in "wvcrj")):
            return 0.0
        self._frames.add(frame)
        return meaning.trust * (max(meaning.compare(text, frame) for text in unexplained[:MOST_HOPS]) - USUAL_NEARNESS)

    def _cues(self, words: list[Word]) -> int:
        return self.search.cues_of({form for word in words for form in (word.key, word.stem)})

    def _drive(self, cues: int) -> float:
        drive, topic = 0.0, self.search.topic
        while cues:
            lowest = cues & -cues
            drive += topic[lowest.bit_length() - 1].drive
            cues ^= lowest
        return drive


def add_other_starts(questions: Sequence[Chains]) -> None:
    """Score the episodes of each question's anchors that are not among its matches, unless an anchor has very many."""
    requests: defaultdict[int, dict[Chains, list[int]]] = defaultdict(dict)
    for chains in questions:
        if few := [anchor.targets for anchor in chains.anchors if len(anchor.targets) <= MOST_SEEDS]:
            for part, slot in set[Node]().union(*few).difference([match.node for match in chains.matches]):
                requests[part].setdefault(chains, []).append(slot)
    for part, wanted in sorted(requests.items()):
        scored = find_scores([(chains.search, slots) for chains, slots in wanted.items()], part)
        for chains, starts in zip(wanted, scored, strict=True):
            chains.other_starts += starts


def _spend(end: Found, owed: tuple[int, ...], held: int) -> tuple[int, ...]:
    """Count an episode's cues against those that are owed, which stay open for a later hop. Return the rest."""
    left = list(owed)
    for cues in dict.fromkeys(owed):
        if cues & held:
            left.remove(cues)
            end.held = (end.held or 0) & ~cues
    return tuple(left)
