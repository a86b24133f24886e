"""Choosing the steps of a mark, and the steps around them, from a stream's history."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from ...errors import BadInputError, TooLargeError
from ...stores.backend import Transaction
from .history import Entry, instant, observation
from .sizes import most_steps
from .tables import HISTORY, StreamRow
from .types import Observation
from .view import StreamView, overlaps

_MOST_STEPS = 10_000
_AROUND = 512
"""How many steps before a mark show how the stream was otherwise."""
_FEW = 64
"""If fewer than this come before it, those after it are taken too."""


def marked_steps(
    tx: Transaction, view: StreamView, stream: StreamRow, steps: range, times: range, label: str | None
) -> tuple[int, int, list[Any]]:
    """Return the first and the last of the chosen steps, and the arguments of `Cortex.mark` as JSON values."""
    most = max(min(most_steps(stream) // 8, _MOST_STEPS), 1)
    steps = range(max(steps.start, stream.first_shown), min(steps.stop, stream.steps))
    found = view.entries(tx, HISTORY, steps, lambda run: overlaps(run, times))
    marked = _judged((entry for entry in found if instant(entry) in times), most + 1)
    if not marked:
        held = f"steps {stream.first_shown:,} to {stream.steps - 1:,}" if stream.steps > stream.first_shown else "none"
        raise BadInputError(f"No step of the history is in that range. It holds {held}; see keepSteps.")
    if len(marked) > most:
        raise TooLargeError(f"The range has more than {most:,} steps, which is the limit for one mark of this stream.")
    first, last, around = marked[0].step, marked[-1].step, min(_AROUND, most)
    before = _judged(view.entries(tx, HISTORY, range(stream.first_shown, first), newest_first=True), around)[::-1]
    after = _judged(view.entries(tx, HISTORY, range(last + 1, stream.steps)), around if len(before) < _FEW else 0)
    chosen = [*before, *marked, *after]
    stored = [(seen.values, None, seen.time and seen.time.isoformat()) for seen in chosen]
    alarms = [place for place, seen in enumerate(chosen) if seen.alarm]
    return first, last, [stored, len(before), len(before) + len(marked), label, alarms]


def _judged(entries: Iterable[Entry], most: int) -> list[Observation]:
    return list(islice((seen for seen in map(observation, entries) if not seen.skipped), most))
