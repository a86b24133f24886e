"""The consolidation worker's program. It speaks to its parent only through the store."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from functools import partial

from .consolidation import Consolidator
from .errors import UnavailableError, describe_fault
from .store import connect

_log = logging.getLogger("pulsemem")

_IDLE_SECONDS = 0.1
_AFTER_FAULT_SECONDS = 5
_MEMORY_BUDGET = 256 << 20


def work(consolidator: Consolidator) -> None:
    """Give each memory and each retired key a turn, round after round. One that fails does not stop the others."""
    resting: dict[str, float] = {}
    while True:
        resting = {name: until for name, until in resting.items() if until > time.monotonic()}
        turns: dict[str, Callable[[], object]] = {}
        try:
            turns |= {key: partial(consolidator.sweep, key) for key in consolidator.retired(10)}
            turns |= {name: partial(consolidator.take_turn, name) for name in consolidator.backlog()}
        except UnavailableError:
            time.sleep(1)  # Requests and /readyz report it.
        due = [name for name in turns if name not in resting]
        for name in due:
            try:
                turns[name]()
            except Exception as error:
                _log.error("Could not consolidate %r: %s", name, describe_fault(error))
                resting[name] = time.monotonic() + _AFTER_FAULT_SECONDS
        if not due:
            time.sleep(_IDLE_SECONDS)


def _end_with_parent() -> None:
    sys.stdin.buffer.read()
    os._exit(0)  # A batch in flight is rolled back, and done again by the next worker.


if __name__ == "__main__":
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)  # Its failures reach us as exceptions too.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        work(connect(sys.argv[1], memory_budget=_MEMORY_BUDGET, create=False).engine.consolidator)
    except Exception as error:
        _log.error("The consolidation worker cannot start: %s", describe_fault(error))
        os._exit(1)
