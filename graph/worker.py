"""The consolidation worker's program. It speaks to its parent only through the store."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from functools import partial

from cachetools import TTLCache

from .engine.backoff import Backoff
from .engine.engine import Engine
from .engine.system_tables import ROOT
from .errors import UnavailableError, describe_fault
from .store import connect
from .stores.backend import PAGE, ReadOnlyError

_log = logging.getLogger("pulsemem")

_PAUSE_SECONDS = 0.2
"""The pause between rounds when little is left. Occasional writes are then woven together and seldom wait."""
_AFTER_FAULT_SECONDS = 5
"""A memory rests this long after any failure. The work that failed waits longer each time."""
_TIDY_SECONDS = 1
_TIDY_SHARE = 0.1
"""Tidying reads all the text of a SQLite store, so it takes at most this part of the time."""


def work(engine: Engine) -> None:
    """Give each memory and each retired key a turn, round after round. One that fails does not stop the others."""
    consolidator, tidy_at = engine.consolidator, 0.0
    backoff = Backoff()
    resting: TTLCache[str, bool] = TTLCache(PAGE, _AFTER_FAULT_SECONDS)
    if not engine.backend.single_writer:
        engine.backend.bulk_factor = 1  # Larger batches make Neo4j collect garbage more often, which stops questions.

    def consolidate(name: str) -> bool:
        before, saved = engine.loader.head(name), engine.segments.saved
        consolidator.take_turn(name, backoff=backoff)
        after = engine.loader.head(name)
        if before is None or after is None:
            return False
        if after.weave == before.weave:
            return engine.segments.saved > saved
        return consolidator.pending(after) > consolidator.batch_items

    def tidy() -> None:
        nonlocal tidy_at
        began = time.monotonic()
        consolidator.retire_abandoned()
        engine.backend.purge()
        tidy_at = began + max((time.monotonic() - began) / _TIDY_SHARE, _TIDY_SECONDS)

    while True:
        turns: dict[str, Callable[[], bool | None]] = {}
        try:
            turns |= {key: partial(consolidator.sweep, key) for key in consolidator.retired(10)}
            turns |= {name: partial(consolidate, name) for name in consolidator.backlog()}
            turns |= {ROOT: tidy} if time.monotonic() >= tidy_at else {}
        except UnavailableError:
            time.sleep(1)  # Requests and /readyz report it.
        much_left = False
        for name in [name for name in turns if name not in resting]:
            try:
                much_left = turns[name]() or much_left
            except Exception as error:
                if not isinstance(error, ReadOnlyError):
                    job = "tidy the store" if name == ROOT else f"consolidate {name!r}"
                    _log.error("Could not %s: %s", job, describe_fault(error))
                resting[name] = True
        if not much_left:
            time.sleep(_PAUSE_SECONDS)


def _end_with_parent() -> None:
    sys.stdin.buffer.read()
    os._exit(0)  # A batch in flight is rolled back, and done again by the next worker.


if __name__ == "__main__":
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)  # Its failures reach us as exceptions too.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        work(connect(sys.argv[1], memory_budget=int(sys.argv[2]), create=False).engine)
    except Exception as error:
        _log.error("The consolidation worker cannot start: %s", describe_fault(error))
        os._exit(1)
