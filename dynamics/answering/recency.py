"""Which of several matches is current, or held at the time that a question asks about."""

import re
from datetime import UTC, datetime, time, timedelta
from functools import cached_property
from math import inf, nextafter

import numpy as np

from .episodes import Episode
from .labels import has_relative_date
from .language import ASKS_FOR_EARLIER, ASKS_FOR_EARLIEST, ASKS_FOR_LATEST, BESIDE_A_VALUE, TIME_MARKERS
from .link_index import in_order_of_time
from .ranking import WHOLE_QUESTION, Found
from .search import Node, Search
from .shapes import read_stored, read_words
from .statements import Statement, has_several_clauses, rival_statements, statements_in, stems_of
from .terms import VARIANT
from .written_forms import Holdings, keys_in

REPLACED_SHARE = 0.7
"""What is left of the score of a fact that does not hold at the time asked about."""
LEADERS = 4
"""So many of the best matches are checked for rivals."""
_LONGEST_HISTORY = 64
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Recency:
    """The rivals of a question's matches, among the episodes that may answer it."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._successors: dict[Node, Node | None] = {}
        self._episodes: dict[Node, Episode] = {}
        self.marker_words: list[str] = []
        """The words that were taken as asking for a time, such as "latest". They are not reported as unknown."""
        self._earlier = self._earliest = self._latest = None
        words = [word for _, _, word in search.question.topic + search.question.grammar]
        if not TIME_MARKERS.isdisjoint(words):
            asks = ASKS_FOR_EARLIER, ASKS_FOR_EARLIEST, ASKS_FOR_LATEST
            self._earlier, self._earliest, self._latest = (each.search(search.text) for each in asks)
        if self._earliest and _tells_of_origin(search.text, self._earliest):
            self._earliest = None
        self._everywhere = len(search.parts) > 1 or any(search.meanings)
        """Whether a match may have a rival that shares no topic with it in its own memory."""
        self._contested = search.indexes[0].timeline.contested.item
        self._until = None
        if search.period:
            end = datetime.combine(search.period.last, time.max, UTC)
            self._until = (end - _EPOCH) // timedelta(microseconds=1)
        self._beside = BESIDE_A_VALUE.search(search.text) if "after" in words or "before" in words else None
        self.of_past = bool(self._until is not None or self._earliest or self._earlier or self._beside)
        self._allowed = [
            part.with_superseded() if self.of_past and part.with_superseded else part.allowed for part in search.parts
        ]

    def mark_replaced(self, matches: list[Found]) -> None:
        for match in filter(self._may_have_rivals, matches):
            match.replaced_by = self._replacing(match)

    def _replacing(self, match: Found) -> Node | None:
        """Return the first later episode that replaces the statement by which a match answers."""
        if (successor := self._successor(match.node)) is None:
            return None
        text = self._episode(match.node).text
        if match.chain or not has_several_clauses(text):
            return successor
        rivals = rival_statements(self._episode(successor).text, text)
        return successor if rivals is None or self._accounts_for(rivals[1], match) else None

    def is_outdated(self, match: Found) -> bool:
        """Return whether a match is not the one of its rivals that the question asks for."""
        if self.of_past:
            return self._wanted(match) != match.node
        return self._may_have_rivals(match) and self._asked_successor(match) is not None

    def settle(self, matches: list[Found]) -> list[Found]:
        """Put the rival that a question asks for in the place of the best match among its rivals."""
        if self._until is None and not any(map(self._may_have_rivals, matches[:LEADERS])):
            return matches
        for match in matches[:LEADERS]:
            self._link_pronoun(match)
        by_node = {match.node: match for match in matches}
        checked: set[Node] = set()
        while leaders := [match for match in matches[:LEADERS] if match.node not in checked]:
            if len(checked) > 4 * LEADERS:
                break
            for match in leaders:
                checked.add(match.node)
                if (wanted := self._wanted(match)) != match.node:
                    by_node[wanted] = self._promote(wanted, by_node.get(wanted), match)
                    checked.add(wanted)
            matches = sorted(by_node.values(), key=Found.merit)
        return self._hold_through_period(matches) if self._until is not None else matches

    def order_by_time(self, matches: list[Found], limit: int) -> list[Found]:
        """Order the matches that hold the question's topic by time, if it asks for the latest or the first."""
        search, latest = self._search, self._latest
        if not (marker := latest or self._earliest) or not matches:
            return matches
        best = matches[0]
        episode = self._episode(best.node)
        cues = best.held & search.content_cues
        in_document = episode.source is not None and episode.time is None and episode.speaker is None
        if in_document or best.chain or not cues or self._holds(best, marker):
            return matches
        self._note(marker)
        by_node = {match.node: match for match in matches}
        alike: list[Found] = []
        for part, index in enumerate(search.indexes):
            slots = np.flatnonzero(search.holders(part, cues) & index.table.informative())
            slots = in_order_of_time(index.table, slots)
            if ends := slots[:: -1 if latest else 1][: limit + _LONGEST_HISTORY].tolist():
                alike += [by_node.get(each.node, each) for each in search.scored(part, ends)]
        labels = _labels_held(best)
        alike = [each for each in alike if _labels_held(each) >= labels and not each.chain]
        alike = sorted(alike, key=lambda each: each.order, reverse=bool(latest))[:limit]
        score = best.score
        for each in reversed(alike):
            each.move_to(score := nextafter(score, inf), "time")
            by_node[each.node], each.outranked = each, each is not alike[0]
        return sorted(by_node.values(), key=Found.merit)

    def _may_have_rivals(self, match: Found) -> bool:
        return self._everywhere or self._contested(match.slot) or (0, match.slot) in self._successors

    def _successor(self, node: Node) -> Node | None:
        if node not in self._successors:
            search, (part, slot) = self._search, node
            if len(search.parts) > 1:
                amendment = search.indexes[part].timeline.amendment(slot, self._allowed[part])
                found = [self._rival(node, later=True, nearest=True) if amendment is None else (part, amendment)]
            else:
                later = search.indexes[0].timeline.successor(slot, self._allowed[0])
                found = [None if later is None else (part, later)]
            for at, meaning in enumerate(search.meanings):
                if meaning and meaning.compare:
                    moved = search.indexes[at].timeline.move(self._episode(node), self._allowed[at], meaning.compare)
                    found.append(None if moved is None else (at, moved))
            self._successors[node] = min(filter(None, found), key=self._order, default=None)
        return self._successors[node]

    def _link_pronoun(self, match: Found) -> None:
        """Let "She lives in York now" replace "Anna lives in Leeds", which does not find it by its own words."""
        if self._search.indexes[match.part].timeline.has_pronoun(match.slot):
            earlier = self._rival(match.node, later=False, nearest=True)
            if earlier and not self._successor(earlier):
                self._successors[earlier] = match.node

    def _wanted(self, match: Found) -> Node:
        """Return the one of a match and its rivals that the question asks for."""
        node, search = match.node, self._search
        if not self._may_have_rivals(match):
            return node
        if not self.of_past:
            return self._current_for(match)
        episode = self._episode(node)
        found_for = (each for each in statements_in(episode.text) if self._accounts_for(each, match))
        if not match.chain and has_several_clauses(episode.text) and not any(found_for):
            return node
        if self._until is not None and episode.time and not match.held & search.date_cues:
            return self._held_at(node, self._until) if search.content else node
        if self._beside and (neighbour := self._beside_value(match, self._beside)):
            return neighbour
        if self._earliest and not self._holds(match, self._earliest):
            return self._rival(node, later=False, nearest=False) or node
        if self._earlier and not self._holds(match, self._earlier):
            if earlier := self._before(node, self._successor(node)):
                self._note(self._earlier)
            return earlier or node
        return self._current_for(match)

    def _current_for(self, match: Found) -> Node:
        successor = self._asked_successor(match)
        return self._current(match.node, successor) if successor else match.node

    def _asked_successor(self, match: Found) -> Node | None:
        """Return what replaces a match, unless the question is about the replaced value."""
        successor = self._replacing(match)
        return successor if successor and self._asks_about(match.node, successor) else None

    def _accounts_for(self, statement: Statement, match: Found) -> bool:
        """Return whether one statement of a match holds all the words of the question that the match does."""
        search = self._search
        cues = search.cues_of({*statement.topic.split(), *stems_of(statement)})
        return bool(cues) and not match.held & search.content_cues & ~cues

    def _current(self, node: Node, successor: Node) -> Node:
        current = max(successor, self._rival(node, later=True, nearest=False) or successor, key=self._order)
        for _ in range(_LONGEST_HISTORY):
            if (later := self._successor(current)) is None:
                break
            current = later
        return current

    def _before(self, node: Node, successor: Node | None) -> Node | None:
        """Return what the current fact replaced, or what the one replaced whose value the question names."""
        if successor and not self._names_value(node, successor):
            if self._names_value(successor, node) or not self._successor(successor):
                return node
            node = self._current(node, successor)
        return self._rival(node, later=False, nearest=True)

    def _beside_value(self, match: Found, marker: re.Match[str]) -> Node | None:
        """Return the rival of a match that came right before or after the one whose value the question names."""
        history = [match.node]
        while len(history) < _LONGEST_HISTORY and (earlier := self._rival(history[0], later=False, nearest=True)):
            history.insert(0, earlier)
        while len(history) < 2 * _LONGEST_HISTORY and (later := self._successor(history[-1])):
            history.append(later)
        said = list(map(self._stems, history))
        value = {word.stem for word in read_words(marker["value"]).words}
        step = 1 if marker["later"] else -1
        for at in reversed(range(len(history))):
            if 0 <= at + step < len(history) and (named := value & said[at] - said[at + step]):
                match.held = match.held | self._search.cues_of(named)
                return history[at + step]
        return None

    def _held_at(self, node: Node, moment: int) -> Node:
        """Return the last of a match's rivals that had been said by a moment."""
        for _ in range(_LONGEST_HISTORY):
            if self._episode(node).moment > moment:
                other = self._rival(node, later=False, nearest=True)
            elif (other := self._successor(node)) and self._episode(other).moment > moment:
                break
            if other is None or not self._asks_about(node, other):
                break
            node = other
        return node

    def _hold_through_period(self, matches: list[Found]) -> list[Found]:
        """Give the charge of the date to a fact that was said before it, and had not been replaced by then."""
        search, stimulus = self._search, self._search.stimulus
        dates = range(stimulus.speaker_end, stimulus.label_end)
        topic = search.content_cues
        for match in [each for each in matches if topic and not topic & ~each.held][:LEADERS]:
            episode = self._episode(match.node)
            lasting = any(not each.past for each in statements_in(episode.text)) and not has_relative_date(episode.text)
            if lasting and episode.time and episode.moment <= (self._until or 0) and not self.is_outdated(match):
                match.lasting = True
                for at in dates:
                    cue = stimulus.cues[at]
                    match.add(cue.word, "still held", cue.drive - match.charged()[at])
        return sorted(matches, key=Found.merit)

    def _promote(self, wanted: Node, rival: Found | None, match: Found) -> Found:
        if rival is None or rival.chain != match.chain:
            own = rival or self._search.scored(wanted[0], [wanted[1]])[0]
            rival = match.at(wanted, own.order) if match.chain and own.score < match.score else own
        if rival.score < match.score:
            rival.move_to(match.score, "rival")
        rival.held = rival.held | match.held
        match.outranked = True
        match.add(WHOLE_QUESTION, "replaced", (REPLACED_SHARE - 1) * match.score)
        return rival

    def _asks_about(self, node: Node, other: Node) -> bool:
        """Return whether a question is about what two rivals share, rather than about the value of the first."""
        if not self._names_value(node, other):
            return True
        first, second = self._episode(node), self._episode(other)
        if first.moment > second.moment or (rivals := rival_statements(second.text, first.text)) is None:
            return False
        return rivals[0].corrects or rivals[0].negated != rivals[1].negated

    def _names_value(self, node: Node, other: Node) -> bool:
        """Return whether the question has a word that an episode says and its rival does not."""
        values = {stem for statement in statements_in(self._episode(node).text) for stem in stems_of(statement)}
        if (named := values & self._asked) and named & self._stems(node) - self._stems(other):
            return True
        return self._names_other_form(node, other)

    def _names_other_form(self, node: Node, other: Node) -> bool:
        """Do the same for a word that the question spells another way, such as Mueller for Müller."""
        analyser = self._search.indexes[0].analyser
        if not self._other_forms or not (own := self._other_forms & keys_in(self._episode(node).text, analyser)):
            return False
        others = keys_in(self._episode(other).text, analyser)
        return any(form not in others and form.removeprefix(VARIANT) not in others for form in own)

    @cached_property
    def _other_forms(self) -> set[str]:
        """Return the keys of the other ways to write the question's words, as far as a memory holds them."""
        asked = {cue.key.removeprefix(VARIANT) for cue in self._search.topic}
        holdings = Holdings([(index.lexicon, index.table) for index in self._search.indexes])
        return set(filter(holdings.has, {VARIANT + key for key in asked} | (asked - self._asked)))

    @cached_property
    def _asked(self) -> set[str]:
        return {cue.key for cue in self._search.stimulus.cues}

    def _stems(self, node: Node) -> set[str]:
        return {word.stem for word in read_stored(self._episode(node).text).words if word.key}

    def _rival(self, node: Node, later: bool, nearest: bool) -> Node | None:
        episode, search = self._episode(node), self._search
        found = [
            (index.timeline.order(slot), (part, slot))
            for part, index in enumerate(search.indexes)
            if (slot := index.timeline.rival(episode, self._allowed[part], later, nearest)) is not None
        ]
        return (min if later == nearest else max)(found)[1] if found else None

    def _holds(self, match: Found, marker: re.Match[str]) -> bool:
        """Return whether a word such as "last" is part of what is asked about, as in "last name"."""
        word = marker[0].lower()
        if word == "before":
            return word in self._episode(match.node).text
        return bool(match.held & self._search.cues_of({word}))

    def _note(self, marker: re.Match[str]) -> None:
        self.marker_words.append(marker[0].lower())

    def _order(self, node: Node) -> tuple[int, int]:
        return self._search.indexes[node[0]].timeline.order(node[1])

    def _episode(self, node: Node) -> Episode:
        if node not in self._episodes:
            self._episodes[node] = self._search.indexes[node[0]].timeline.stated(node[1])
        return self._episodes[node]


def _tells_of_origin(question: str, marker: re.Match[str]) -> bool:
    """Return whether "first" only says how a thing began, as in "Where was it first made?"."""
    before, after = read_words(question[: marker.start()]).shape, read_words(question[marker.end() :]).shape
    return after.startswith("v") and not before.lower().endswith("i") and (not before or before[-1] not in "ams")


def _labels_held(match: Found) -> set[int]:
    labels = range(match.stimulus.topic_end, match.stimulus.label_end)
    return {at for at in labels if match.charged()[at]}
