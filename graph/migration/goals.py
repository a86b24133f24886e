"""Upgrading the goals of a memory. Format 1 kept each goal's weight, but not its expected relief or its tries."""

from contextlib import suppress

import orjson

from ...dynamics.motivation import UNTRIED, Outcome, with_outcome
from ..engine.system_tables import Head
from ..kinds.goals.kind import GOALS
from ..kinds.goals.tables import EVENT, PAIN, TRIES, TriesRow, checksum
from ..stores.backend import Transaction

_PAINS_PER_BATCH = 2_000
_ASSUMED_RELIEF = 0.5
"""What a goal that always worked is taken to relieve, if none of its outcomes is kept."""

Expectations = dict[tuple[str, str, str], tuple[float, int]]


def upgrade_goals(tx: Transaction, head: Head, cursor: str) -> tuple[Head, str | None]:
    """Upgrade one batch from a cursor, which is empty at first. Return the head after it, and the next cursor."""
    pains = [row.name for row in tx.scan(PAIN, head.key, orjson.loads(cursor or '""'), _PAINS_PER_BATCH)]
    if old := tx.find(TRIES, head.key, "source", pains):
        expectations, mark = _replay(tx, head), head.mark(GOALS.name)
        new = [_upgraded(row, expectations) for row in old]
        tx.update(TRIES, head.key, new)
        total = mark.counters.get(TRIES.name, 0) + checksum(new) - checksum(row[:-2] for row in old)
        head = head.marked(GOALS.name, mark._replace(counters=mark.counters | {TRIES.name: total}))
    return head, orjson.dumps(pains[-1]).decode() if len(pains) == _PAINS_PER_BATCH else None


def _replay(tx: Transaction, head: Head) -> Expectations:
    """Fold the woven outcomes that are still kept. Later ones are folded when they are woven."""
    expectations: Expectations = {}
    for page in tx.pages(EVENT, head.key, last=head.mark(GOALS.name).woven):
        for row in page:
            with suppress(ValueError, TypeError, LookupError):  # `check` reports a damaged event.
                if isinstance(event := row.event(), Outcome):
                    expectations[event[:3]] = with_outcome(*expectations.get(event[:3], (0.0, 0)), event.relief)
    return expectations


def _upgraded(row: TriesRow, expectations: Expectations) -> TriesRow:
    goals = [
        expectations.get((row.source, row.target, concept))
        or (_ASSUMED_RELIEF * max(0.0, (weight - UNTRIED) / (1 - UNTRIED)), 1)
        for concept, weight in zip(row.concepts, row.weights, strict=False)
    ]
    return row._replace(reliefs=[relief for relief, _ in goals], tries=[tries for _, tries in goals])
