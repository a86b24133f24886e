"""Chains: charge spreads from an episode, through the names in it, to the episodes about those names.

A question has *anchors*, the names in it that the memory knows, and *phrases*, the runs of its other content words.
A chain starts at an episode that has an anchor, and gains the drive of each cue that a later episode adds. An episode
that adds none is taken to say a phrase in other words, so a chain may have as many of those as it leaves phrases
unexplained.
"""

from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from .names import LONGEST_NAME, Name
from .ranking import WHOLE_QUESTION, Found, Step
from .recency import Recency
from .relations import read_relations
from .search import Node, Search
from .shapes import Words, read_words

MOST_HOPS = 4
"""The most episodes in a chain."""

# Each of these is a share of the question's whole drive.
ANCHOR_GAIN = 0.8
HOP_COST = 0.05
WEAK_LINK_COST = 0.25
NEEDED_GAIN = 0.15
SURPLUS_COST = 0.1
IDLE_COST = 0.3
COMMON_ANCHOR = 0.5
FOCUS_GAIN = 0.1
REPLACED_COST = 0.3

MENTION_SHARE = 0.1
"""The strength of a link to an episode that only mentions the name."""
MENTION_ANCHOR = 0.3
DOCUMENT_SHARE = 0.6
"""What a cue counts for if only another sentence of the document holds it."""
HALVING_SUBJECTS = 8
"""A link is half as strong if this many other documents or episodes are about its name."""
FULL_LENGTH = 20
"""Without a title, a longer episode than this, in terms, shares its charge among more names and so links weakly."""
WEAKEST_LINK = 0.05
MOST_ANCHORS, MOST_SEEDS, BEAM, PER_DOCUMENT = 8, 40, 6, 3


class Anchor(NamedTuple):
    key: str
    text: str
    cues: int
    proper: bool
    strengths: dict[Node, float]
    """The episodes that have it, each with how well it can begin a chain."""


class Chain(NamedTuple):
    end: Found
    """Its last episode, with the score of the whole."""
    origin: str
    """The key of its anchor."""
    used: frozenset[str]
    """The keys of the names that it has passed."""
    length: int
    """How many facts it has. An episode that only says who someone is does not count."""
    blind: int
    """How many of its episodes add no cue."""
    standing: float
    """The part of the score that depends on where it stops."""


class Chains:
    """The chains of one question."""

    def __init__(self, search: Search, recency: Recency) -> None:
        self._search, self._recency = search, recency
        self._read = read_words(search.text)
        self._unit = search.stimulus.ideal
        self._anchor_words: set[int] = set()
        self.anchors = self._find_anchors()
        self._phrases: list[int] = []
        self._focus = self._least = self._most = 0
        self._asked = {word.key for word in self._read.words}
        self.origins: dict[Node, str] = {}
        """The anchor from which each match was reached."""

    def seeds(self) -> list[Node]:
        """Return the episodes that must be scored whether the shortlist has them or not."""
        return [node for anchor in self.anchors if len(anchor.strengths) <= MOST_SEEDS for node in anchor.strengths]

    def extend(self, matches: list[Found], hops: int) -> list[Found]:
        """Favour the matches that have an anchor, and add the ends of the chains that start at them."""
        starts = [chain for match in matches if (chain := self._start(match))]
        if not starts or hops == 1:
            return matches
        self._read_relations()
        wave = [self._stopped(chain, chain.end.held or 0) for chain in starts]
        best = {match.node: match for match in matches}
        for _ in range(hops - 1):
            wave = self._hop(self._beam(wave))
            for chain in wave:
                end = chain.end
                if end.score > 0 and (end.node not in best or end.score > best[end.node].score):
                    best[end.node], self.origins[end.node] = end, chain.origin
        return list(best.values())

    def _find_anchors(self) -> list[Anchor]:
        search, (shape, words) = self._search, self._read
        speakers = {cue.word for cue in search.stimulus.cues[search.stimulus.topic_end : search.stimulus.speaker_end]}
        found: list[tuple[Anchor, range]] = []
        for key, start, end in self._known_names(self._read, capitalised=False):
            if key in speakers or f"{key}'s" in speakers:
                continue
            cues = search.cues_of({form for word in words[start:end] for form in (word.key, word.stem)})
            proper = not shape[max(start, 1) : end].islower() if end > 1 else False
            text = " ".join(word.text for word in words[start:end] if word.letter not in "s,")
            found.append((Anchor(key, text, cues, proper, {}), range(start, end)))
        if any(anchor.proper for anchor, _ in found):
            found = [each for each in found if each[0].proper]
        for anchor, span in found[:MOST_ANCHORS]:
            share = (self._drive(anchor.cues) / (self._unit or 1)) ** 0.5
            share *= 1 if anchor.proper else COMMON_ANCHOR
            for node, link, _ in self._holders(anchor.key, as_anchor=True):
                anchor.strengths[node] = share * link
            if anchor.strengths:
                self._anchor_words.update(span)
        return [anchor for anchor, _ in found if anchor.strengths]

    def _known_names(self, read: Words, capitalised: bool) -> Iterator[tuple[str, int, int]]:
        """Yield the longest runs of words that are a name in the memory, each with its span."""
        places = [at for at, word in enumerate(read.words) if word.key]
        keys = [read.words[at].key for at in places]
        indexes = self._search.indexes
        at = 0
        while at < len(keys):
            size = 0
            if not capitalised or read.shape[places[at]].isupper():
                key = ""
                for count, word in enumerate(keys[at : at + LONGEST_NAME], 1):
                    key = f"{key} {word}" if key else word
                    if any(key in index.names and index.names.holding(key).count for index in indexes):
                        size = count
            if size:
                yield " ".join(keys[at : at + size]), places[at], places[at + size - 1] + 1
            at += size or 1

    def _holders(self, key: str, as_anchor: bool = False) -> Iterator[tuple[Node, float, str]]:
        """Yield the allowed episodes that have a name, each with the strength of its link and its role."""
        parts = self._search.parts
        holdings = [part.episodes.names.holding(key) if key in part.episodes.names else None for part in parts]
        subjects = sum([holding.subjects for holding in holdings if holding])
        strength = 1 / (1 + max(subjects - 1, 0) / HALVING_SUBJECTS)
        strength, mention_share = (strength**0.25, MENTION_ANCHOR) if as_anchor else (strength, MENTION_SHARE)
        for part, holding in enumerate(holdings):
            if holding is None:
                continue
            allowed, length = parts[part].allowed, parts[part].episodes.table.heading_start
            for role, slots in zip(holding._fields[:3], holding[:3], strict=True):
                for slot in slots:  # pyright: ignore[reportGeneralTypeIssues]
                    if allowed is None or allowed[slot]:
                        link = strength if role == "titled" else strength * _fan(length.item(slot))
                        yield (part, slot), link * mention_share if role == "mentioning" else link, role

    def _start(self, match: Found) -> Chain | None:
        node = match.node
        anchors = [anchor for anchor in self.anchors if node in anchor.strengths]
        if not anchors:
            return None
        anchor = max(anchors, key=lambda each: each.strengths[node])
        match.add(anchor.text, "name", ANCHOR_GAIN * self._unit * anchor.strengths[node])
        self.origins[node] = anchor.key
        # A sentence that begins with "she" does not hold the name that it is about.
        if lacking := anchor.cues & ~self._search.held_by(match):
            match.held = self._search.held_by(match) | lacking
            self._inherit(match, lacking)
        blind = anchor.proper and not self._search.held_by(match) & ~anchor.cues
        return Chain(match, anchor.key, frozenset(each.key for each in anchors), 1, blind, 0.0)

    def _inherit(self, match: Found, cues: int) -> None:
        for at, cue in enumerate(self._search.topic):
            if cues >> at & 1:
                match.add(cue.word, "pronoun", max(cue.drive - match.charges.parts.item(at, match.column), 0))

    def _read_relations(self) -> None:
        search = self._search
        labels = {cue.word.removesuffix("'s") for cue in search.stimulus.cues[search.stimulus.topic_end :]}
        names = self._anchor_words | {at for at, word in enumerate(self._read.words) if word.key and word.key in labels}
        phrases, self._least = read_relations(self._read, names)
        # "My manager" may take a fact of its own, or none.
        self._most = max(self._least + sum([not anchor.proper for anchor in self.anchors]), 1)
        self._phrases = [search.cues_of({form for word in each for form in (word.key, word.stem)}) for each in phrases]
        self._focus = self._phrases[0] if self._phrases else 0

    def _stopped(self, chain: Chain, own: int) -> Chain:
        """Add to a chain's score what depends on its length and on its last episode, which holds the cues `own`."""
        end = chain.end
        unexplained = sum([not phrase & (end.held or 0) for phrase in self._phrases])
        needed = min(chain.length, self._most)
        standing = NEEDED_GAIN * (needed - 1) - SURPLUS_COST * (chain.length - needed)
        if end.chain:
            standing -= IDLE_COST * max(chain.blind - unexplained, 0)
        standing += FOCUS_GAIN * bool(own & self._focus) * (self._least > 1)
        end.add(WHOLE_QUESTION, "chain", (standing - chain.standing) * self._unit)
        return chain._replace(standing=standing)

    def _beam(self, wave: list[Chain]) -> list[Chain]:
        """Return the best chains of each anchor that may go on. One that ends in a replaced fact does not."""
        beam: list[Chain] = []
        wave.sort(key=lambda chain: (chain.origin, chain.end.merit()))
        for _, chains in groupby(wave, key=lambda chain: chain.origin):
            open_ended = (chain for chain in chains if self._may_go_on(chain))
            beam += islice(open_ended, BEAM)
        return beam

    def _may_go_on(self, chain: Chain) -> bool:
        held = chain.end.held or 0
        if chain.length > self._most or all(phrase & held for phrase in self._phrases):
            return False
        return not self._recency.is_outdated(chain.end)

    def _hop(self, beam: list[Chain]) -> list[Chain]:
        search = self._search
        links = [(chain, *link) for chain in beam for link in self._links(chain)]
        held: dict[Node, int] = {}
        for part in range(len(search.parts)):
            if slots := list({slot: None for *_, targets in links for (of, slot), _, _ in targets if of == part}):
                held.update(zip([(part, slot) for slot in slots], search.held(part, slots), strict=True))
        wave: list[Chain] = []
        for chain, name, share, same, targets in links:
            in_document = 0
            for node, _, role in targets:
                in_document |= held[node] if role == "titled" else 0
            before = chain.end.held or 0
            gains = [
                (self._gain(before, held[node], in_document if role == "titled" else 0, link * share), node, link)
                for node, link, role in targets
            ]
            gains.sort(key=lambda gain: (-gain[0], search.indexes[gain[1][0]].table.place.item(gain[1][1])))
            for gain, node, _ in gains[: PER_DOCUMENT if in_document else BEAM * 2]:
                wave.append(self._extended(chain, name, node, gain, held[node], same))
        return wave

    def _gain(self, before: int, own: int, in_document: int, link: float) -> float:
        drive = self._drive(own & ~before) + DOCUMENT_SHARE * self._drive(in_document & ~own & ~before)
        return drive * link**0.3 - (HOP_COST + WEAK_LINK_COST * (1 - link)) * self._unit

    def _extended(self, chain: Chain, name: Name, node: Node, gain: float, own: int, same: bool) -> Chain:
        last, before = chain.end, chain.end.held or 0
        end = last.at(node, self._search.indexes[node[0]].timeline.order(node[1]))
        end.chain, end.held = (*last.chain, Step(last.part, last.slot, name.text)), before | own
        end.add(name.text, "chain", gain)
        # A sentence that only says who someone is costs no phrase.
        blind = max(chain.blind - same, 0) + (not own & ~before)
        length = chain.length + (not same or (self._least < self._most and chain.length == 1))
        return self._stopped(Chain(end, chain.origin, chain.used | {name.key}, length, blind, chain.standing), own)

    def _links(self, chain: Chain) -> Iterator[tuple[Name, float, bool, list[tuple[Node, float, str]]]]:
        """Yield each name that leads on from a chain, the share of charge it gets, and the episodes that it reaches."""
        end = chain.end
        index = self._search.indexes[end.part]
        episode = index.table.episode(end.slot)
        share = 1 if episode.titles else _fan(index.table.heading_start.item(end.slot))
        if share < WEAKEST_LINK:
            return
        about, mentions, *_ = index.names.of(end.slot)
        names = {name.key: name for name in (*about, *mentions) if not name.title}
        read = read_words(episode.text)
        for key, start, stop in self._known_names(read, capitalised=True):
            if key not in names and " " in key:
                names[key] = Name(key, " ".join(word.text for word in read.words[start:stop]), True)
        passed = {end.node, *((step.part, step.slot) for step in end.chain)}
        used = chain.used | {name.key for name in about if name.title}
        reached = {
            key: [
                target for target in self._holders(key) if target[1] * share >= WEAKEST_LINK and target[0] not in passed
            ]
            for key in names
            if key not in used and not self._asked.issuperset(key.split())
        }
        subjects = {name.key for name in about}
        whole = [
            f" {key} " for key in names if key in used or reached.get(key) or not names[key].proper or names[key].owned
        ]
        for key, targets in reached.items():
            if targets and not any(f" {key} " in other and len(other) > len(key) + 2 for other in whole):
                yield names[key], share, key in subjects and _says_who(about), targets

    def _drive(self, cues: int) -> float:
        drive, topic = 0.0, self._search.topic
        while cues:
            lowest = cues & -cues
            drive += topic[lowest.bit_length() - 1].drive
            cues ^= lowest
        return drive


def _says_who(subjects: list[Name]) -> bool:
    """Return whether a sentence is about both a name and something like "my sister"."""
    return any(name.owned and name.proper for name in subjects)


def _fan(length: int) -> float:
    return min(1, FULL_LENGTH / max(length, 1)) ** 3
