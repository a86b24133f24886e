"""Which episodes of one memory have taken the place of which."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from zlib import crc32

import numpy as np

from .amendments import amended, may_amend
from .arrays import Integers, Mask, grown
from .columns import Segment, gathered
from .episodes import Episode, EpisodeTable, wording_of
from .hashed import HashedHolders, hashed_entries
from .link_index import FEW_PHRASES, LinkIndex, in_order_of_time
from .names import Names
from .sources import Sources
from .statements import NEAREST_RIVALS, has_several_clauses, move_in, moves_after, name_after, replaces, topics_of

SAME_RELATION = 0.6
"""From this cosine up, two verbs such as "live in" and "moved to" are taken to mean the same relation."""
_MOST_MOVES = 256
_TURNS_BETWEEN = 2
"""So many turns of others may stand between a sentence and its amendment."""
_MOST_AMENDMENTS = 4
"""In a row, each of the one before."""
_PRONOUN = re.compile(r"^(?:[Ss]he|[Hh]e)(?= (?:\w+ )?(?:is|has|\w+s)\b)")
"""The subject of a verb in the present."""
_MAY_AMEND, _HAS_PRONOUN = 1, 2
_NO_SLOT = 2**31 - 1


def timeline_flags(episode: Episode, phrases: int, names: Names | None) -> int:
    """Return what a segment notes of an episode for the timeline, given its `linking_names`."""
    has_pronoun = phrases <= FEW_PHRASES and names and names.continues and _PRONOUN.match(episode.text)
    return _MAY_AMEND * bool(may_amend(episode.text)) | _HAS_PRONOUN * bool(has_pronoun)


def voice_of(episode: Episode) -> int:
    """Return a hash of an episode's source and speaker. Other pairs may share it."""
    return crc32(_voice(episode).encode()) >> 1


class Timeline:
    """Episodes by topic. They are compared only when someone asks, so a removal leaves nothing to undo."""

    def __init__(self, table: EpisodeTable, links: LinkIndex, sources: Sources) -> None:
        self._table, self._links, self._sources = table, links, sources
        self._voices, self._flags = np.zeros(0, np.int32), np.zeros(0, np.int8)
        self._amendments: dict[int, list[int]] = {}
        """The episodes that may amend the one before, by `voice_of`."""
        self._live_amendments: dict[int, list[int]] = {}
        """The same without the removed ones, in the order stored, for each voice that has been asked about."""
        self._topics = HashedHolders()
        self._first_on_topic = np.zeros(0, np.int32)
        self._successors: dict[int, int | None] = {}
        self._turns_before: dict[int, int | None] = {}
        self._in_time: dict[str, Integers] = {}
        """The live slots of each topic that has been asked about, in order of time."""
        self._shares_topic = np.zeros(1, np.bool_)
        self.contested = np.zeros(1, np.bool_)
        """By slot: False if it cannot have a rival, since no other has ever shared its topic or amended its voice."""

    @property
    def nbytes(self) -> int:
        entries = (
            200 * len(self._amendments)
            + 100 * (len(self._successors) + len(self._turns_before))
            + 300 * len(self._in_time)
        )
        return self._topics.nbytes + self._first_on_topic.nbytes + entries + 7 * len(self.contested)

    def extend(self, first_slot: int, segments: Sequence[Segment]) -> None:
        """Take in the episodes that were just put in the table."""
        size, voices, flags = self._table.used, gathered(segments, "voice"), gathered(segments, "timeline")
        self._voices, self._flags = grown(self._voices, size), grown(self._flags, size)
        self._voices[first_slot:size], self._flags[first_slot:size] = voices, flags
        self.contested, self._shares_topic = grown(self.contested, size + 1), grown(self._shares_topic, size + 1)
        self.contested[first_slot:size] = flags & _HAS_PRONOUN
        self._enter_topics(*hashed_entries([segment.columns["topics"] for segment in segments], first_slot)[::2])
        amendments, known = self._amendments, len(self._amendments)
        for row in (flags & _MAY_AMEND).nonzero()[0].tolist():
            amendments.setdefault(voices.item(row), []).append(first_slot + row)
        if amendments:
            self.contested[first_slot:size] |= np.fromiter(map(amendments.__contains__, voices.tolist()), np.bool_)
        if len(amendments) > known and first_slot:
            self.contested[:first_slot] |= np.isin(self._voices[:first_slot], list(amendments)[known:])
        self.changed()

    def order(self, slot: int) -> tuple[int, int]:
        """Return what orders episodes in time: their own time or else that of storing, and then their place."""
        return self._table.moment.item(slot), self._table.place.item(slot)

    def changed(self) -> None:
        """Drop what was worked out from the episodes as they were."""
        self._successors, self._live_amendments, self._turns_before, self._in_time = {}, {}, {}, {}

    def stated(self, slot: int, depth: int = _MOST_AMENDMENTS) -> Episode:
        """Return an episode in full: an amendment as what it amends, and a plain fact with a name for "he" or "she"."""
        episode = self._table.episode(slot)
        if depth and self._flags.item(slot) & _MAY_AMEND and (earlier := self._own_turn_before(slot)) is not None:
            return episode._replace(text=amended(self.stated(earlier, depth - 1).text, episode.text) or episode.text)
        if self.has_pronoun(slot):
            about = self._links.of(slot).about
            if named := [name.text for name in about if name.proper and not name.owned and not name.title]:
                return episode._replace(text=_PRONOUN.sub(lambda _: named[0], episode.text))
        return episode

    def has_pronoun(self, slot: int) -> bool:
        return bool(self._flags.item(slot) & _HAS_PRONOUN)

    def successor(self, slot: int, allowed: Mask | None = None) -> int | None:
        """Return the first later episode that replaces or amends what an episode states."""
        if not self.contested.item(slot):
            return None
        if allowed is not None:
            return self._successor(slot, allowed)
        if slot not in self._successors:
            self._successors[slot] = self._successor(slot, None)
        return self._successors[slot]

    def amendment(self, slot: int, allowed: Mask | None) -> int | None:
        """Return the speaker's next turn, if that amends an episode."""
        if (voice := self._voices.item(slot)) not in self._amendments:
            return None
        table, place = self._table, self._table.place.item
        if (slots := self._live_amendments.get(voice)) is None:
            slots = self._live_amendments[voice] = sorted(filter(table.alive.item, self._amendments[voice]), key=place)
        later = (slots[at] for at in range(bisect_right(slots, place(slot), key=place), len(slots)))
        own = _voice(table.episode(slot))
        first = next((each for each in later if _voice(table.episode(each)) == own), None)
        if first is None or (allowed is not None and not allowed[first]) or self.order(first) < self.order(slot):
            return None
        amends = self._own_turn_before(first) == slot and self.stated(first).text != table.texts[first]
        return first if amends else None

    def is_replaced_whole(self, slot: int, allowed: Mask | None) -> bool:
        """Return whether an episode has a successor, and says nothing else that may still hold."""
        return not has_several_clauses(self._table.texts[slot]) and self.successor(slot, allowed) is not None

    def rival(self, episode: Episode, allowed: Mask | None, later: bool = True, nearest: bool = True) -> int | None:
        """Return the nearest or the farthest in time of an episode's later or earlier rivals.

        The episode may be of another memory. Only `NEAREST_RIVALS` from that end of each of its topics are tried,
        not counting copies of the episode.
        """
        ascending = later == nearest
        found: list[int] = []
        for topic in topics_of(episode):
            slots = self._beyond(episode, topic, allowed, later)
            for slot in (slots if ascending else slots[::-1])[:NEAREST_RIVALS].tolist():
                other = self._table.episode(slot)
                if replaces(other, episode) if later else replaces(episode, other):
                    found.append(slot)
                    break
        return (min if ascending else max)(found, key=self.order, default=None)

    def move(self, episode: Episode, allowed: Mask | None, compare: Callable[[str, str], float]) -> int | None:
        """Return the first later episode that tells of a change to a statement in other words, judged by meaning."""
        for said, topic, statement in moves_after(episode):
            for slot in self._beyond(episode, topic, allowed, later=True)[-_MOST_MOVES:].tolist():
                if (
                    not (moved := move_in(self._table.texts[slot], statement))
                    or compare(said, moved[0]) < SAME_RELATION
                ):
                    continue
                if _is_place(moved[1], compare) == _is_place(name_after(statement, 0), compare):
                    return slot
        return None

    def _enter_topics(self, hashes: Integers, holders: Integers) -> None:
        if len(topics := self._topics.add(hashes, holders)):
            self._first_on_topic = grown(self._first_on_topic, len(self._topics), _NO_SLOT)
            np.minimum.at(self._first_on_topic, topics, holders)
            firsts = self._first_on_topic[topics]
            shared = firsts != holders
            for slots in (firsts[shared], holders[shared]):
                self.contested[slots] = self._shares_topic[slots] = True

    def _successor(self, slot: int, allowed: Mask | None) -> int | None:
        if (amendment := self.amendment(slot, allowed)) is not None:
            return amendment
        # A flag means that the episode may state another topic than its own words do.
        may_have_rivals = self._shares_topic.item(slot) or self._flags.item(slot)
        return self.rival(self.stated(slot), allowed) if may_have_rivals else None

    def _own_turn_before(self, slot: int) -> int | None:
        """Return the speaker's last episode in the source, or without a source the one stored last, if it is near."""
        if slot not in self._turns_before:
            episode, reach = self._table.episode(slot), _TURNS_BETWEEN + 1
            if episode.source is None:
                near = self._stored_before(slot, reach)
            else:
                near = self._sources.stretch(slot, reach, 0, None)[:-1]
            own = (each for each in reversed(near) if _voice(self._table.episode(each)) == _voice(episode))
            self._turns_before[slot] = next(own, None)
        return self._turns_before[slot]

    def _stored_before(self, slot: int, count: int) -> list[int]:
        """Return the last few live episodes whose places come before that of one, in order."""
        table, place = self._table, self._table.place.item(slot)
        near = range(slot - count, slot)
        # The slots just before it have the places just before, unless one was changed or forgotten.
        if slot >= count and all(table.alive[each] and table.place[each] == place + each - slot for each in near):
            return list(near)
        earlier = np.flatnonzero(table.alive[: table.used] & (table.place[: table.used] < place))
        return earlier[np.argsort(table.place[earlier], kind="stable")[-count:]].tolist()

    def _beyond(self, episode: Episode, topic: str, allowed: Mask | None, later: bool) -> Integers:
        """Return the later or the earlier episodes on a topic, in order of time."""
        if topic not in self._topics:
            return np.zeros(0, np.intp)
        if (slots := self._in_time.get(topic)) is None:
            slots = self._topics.of(topic).astype(np.intp)
            slots = self._in_time[topic] = in_order_of_time(self._table, slots[self._table.alive[slots]])
        at = (bisect_right if later else bisect_left)(slots.data, (episode.moment, episode.place), key=self.order)
        slots = slots[at:] if later else slots[:at]
        if len(slots) and not episode.key:
            slots = slots[self._table.wording[slots] != wording_of(episode)]
        return slots if allowed is None else slots[allowed[slots]]


def _is_place(name: str, compare: Callable[[str, str], float]) -> bool:
    """Tell the kind of a name by meaning, since one can move to a town or to a firm."""
    return compare(name, "a place: town, city or country") > compare(name, "a company, product or team")


def _voice(episode: Episode) -> str:
    return f"{episode.source or ''}\n{episode.speaker or ''}"
