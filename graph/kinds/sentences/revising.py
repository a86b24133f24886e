"""Writes that take the place of earlier sentences: a source's new edition, and a fact's new value."""

import json
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from datetime import datetime
from operator import attrgetter

from ...engine.items import add_items, new_ids
from ...engine.pending_commit import PendingCommit
from ...validation import comparable
from .kind import SENTENCES
from .tables import EpisodeRow
from .vectors import Encode

_INHERITED = ("id", "stored_at", "encoder", "vector")


def add_sentences(rows: Sequence[EpisodeRow], pending: PendingCommit, encode: Encode) -> list[EpisodeRow]:
    """Store sentences. Of each new one that has a key and the one that holds that key, the earlier is superseded."""
    rows = encode(pending, rows)
    keys = {row.key for row in rows if row.key}
    if not keys:
        return add_items(pending, SENTENCES, rows, _content)
    holders = {row.key: row for row in pending.live(SENTENCES, "current", keys)}
    newest = pending.tally(SENTENCES).stored
    stored = add_items(pending, SENTENCES, rows, _content)
    outdated: list[EpisodeRow] = []
    for row in stored:
        if row.key and row.serial > newest:  # A repeat of an earlier write supersedes nothing.
            holder, newest = holders.get(row.key), row.serial
            if holder and _is_history(row, holder):
                outdated.append(row)
            else:
                outdated += [holder] if holder else []
                holders[row.key] = row
    history = {
        row.id: row._replace(serial=serial, superseded=True, current=None)
        for serial, row in enumerate(outdated, pending.tally(SENTENCES).stored + 1)
    }
    pending.kill(SENTENCES, [row.serial for row in outdated])
    # Out of the index at once, so that finding a key's holder never reads versions that wait to be erased.
    pending.amend(SENTENCES, [row._replace(current=None) for row in outdated])
    pending.add(SENTENCES, list(history.values()))
    return [history.get(row.id, row) for row in stored]


def _is_history(row: EpisodeRow, holder: EpisodeRow) -> bool:
    """Return whether a new sentence is dated before the one that holds its key. One without a time never is."""
    parse = datetime.fromisoformat
    return row.time is not None and parse(row.time) < parse(holder.time or holder.stored_at)


def replace_source(rows: Sequence[EpisodeRow], pending: PendingCommit, encode: Encode) -> list[EpisodeRow]:
    """Make these sentences all that their source holds. One that it held already keeps its id.

    Places must rise through a source, so the sentences after an insertion are stored again, each one place on.
    """
    held = sorted(pending.live(SENTENCES, "source", [rows[0].source]), key=attrgetter("place"))
    places = [row.place for row in held]
    unclaimed: defaultdict[tuple[str, str | None], deque[EpisodeRow]] = defaultdict(deque)
    for row in held:
        unclaimed[row.name, row.headings].append(row)

    before = serial = pending.tally(SENTENCES).stored
    ids = new_ids()
    stored: list[EpisodeRow] = []
    for row in rows:
        last_place = stored[-1].place if stored else 0
        was = same.popleft() if (same := unclaimed.get((row.name, row.headings))) else None
        if was and was.place > last_place and (stored or was is held[0]):  # The source keeps its first place.
            if (_content(was), was.lead, was.markup) == (_content(row), row.lead, row.markup):
                stored.append(was)
                continue
            place = was.place
        else:
            following = bisect_right(places, last_place)
            place = places[following] if following < len(places) else serial + 1
        serial += 1
        kept = {name: getattr(was, name) for name in _INHERITED} if was else {"id": next(ids)}
        stored.append(row._replace(serial=serial, place=place, **kept))
    added = encode(pending, [row for row in stored if row.serial > before])
    pending.kill(SENTENCES, {row.serial for row in held} - {row.serial for row in stored})
    pending.add(SENTENCES, added)
    return stored


def _content(row: EpisodeRow) -> Hashable:
    """What must be the same for a write to be a repeat."""
    time = row.time and datetime.fromisoformat(row.time)
    return row.name, row.key, row.source, row.speaker, time, row.metadata and comparable(json.loads(row.metadata))
