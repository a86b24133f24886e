"""Anchors: the names of a question at which a chain can start."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .links import Links, Targets, passing_share
from .names import written_as
from .phrases import cues_of_words
from .ranking import Found
from .search import Node, Search, find_scores
from .shapes import Words

LEAST_START = 0.5
"""Only a match that has this share of the best score starts a chain."""
MOST_ANCHORS = 8
MOST_STARTS = 40
"""If an anchor has more episodes than this, only those that are matches already can start a chain."""
_LEAST_PASSED = 0.4
"""Names are looked up only if a match that could start a chain passes on this share of its charge."""


class Anchor(NamedTuple):
    key: str
    text: str
    cues: int
    proper: bool
    targets: Targets


@dataclass(slots=True, eq=False)
class Anchors:
    """The anchors of one question."""

    found: list[Anchor]
    positions: set[int]
    """Those of the question's words that name an anchor or a speaker."""
    links: Links
    matches: list[Found]
    """The question's matches by themselves."""
    other_starts: list[Found] = field(default_factory=list)
    """The anchors' episodes that are not among those. `score_other_starts` fills this in."""


def find_anchors(search: Search, question: Words, matches: list[Found]) -> Anchors | None:
    """Return a question's anchors, or None if no chain can start."""
    if not (held := _held_by_possible_starts(search, matches)):
        return None
    shape, words = question
    stimulus = search.stimulus
    speakers = {cue.word.removesuffix("'s") for cue in stimulus.cues[stimulus.topic_end : stimulus.speaker_end]}
    names = [word for word in words[1:] if word.letter in "WV" and word.key not in speakers]
    if not names and speakers:  # Only a phrase like "Ann's doctor" can then be an anchor.
        names = [words[at + 1] for at, letter in enumerate(shape[:-1]) if letter in "sm"]
    if not held & cues_of_words(search, names if names or speakers else words):
        return None  # Most plain questions about prose have ended by here, before any name is looked up.
    links = Links(search)
    spans = [
        (key, start, end, end > 1 and not shape[max(start, 1) : end].islower() and words[start].key not in speakers)
        for key, start, end in links.known_names(question, capitalised=False)
        if key not in speakers
    ]
    if proper_spans := [span for span in spans if span[-1]]:
        spans = proper_spans
    elif speakers:
        spans = [span for span in spans if words[span[1]].key in speakers or shape[span[1] - 1] in "sm"]
    found, positions = [], {at for at, word in enumerate(words) if word.key in speakers}
    for key, start, end, proper in spans[:MOST_ANCHORS]:
        if targets := links.targets(key, whole=True):
            text = written_as([word for word in words[start:end] if word.letter != ","])
            found.append(Anchor(key, text, cues_of_words(search, words[start:end]), proper, targets))
            positions.update(range(start, end))
    return Anchors(found, positions, links, matches) if found else None


def score_other_starts(questions: Sequence[tuple[Search, Anchors]]) -> None:
    """Score the anchors' episodes that are not among the matches, for many questions at once."""
    requests: defaultdict[int, dict[tuple[Search, Anchors], list[int]]] = defaultdict(dict)
    for search, anchors in questions:
        few = [anchor.targets for anchor in anchors.found if len(anchor.targets) <= MOST_STARTS]
        for part, slot in set[Node]().union(*few).difference([match.node for match in anchors.matches]):
            requests[part].setdefault((search, anchors), []).append(slot)
    for part, wanted in sorted(requests.items()):
        scored = find_scores([(search, slots) for (search, _), slots in wanted.items()], part)
        for (_, anchors), starts in zip(wanted, scored, strict=True):
            anchors.other_starts += starts


def _held_by_possible_starts(search: Search, matches: list[Found]) -> int:
    """Return the cues that are held by those of the better matches that can pass charge on."""
    held, least = 0, LEAST_START * matches[0].score if matches else 0
    for match in matches:
        if match.score < least:
            break
        if match.held & ~held and passing_share(search.indexes[match.part].links, match.slot) >= _LEAST_PASSED:
            held |= match.held
    return held
