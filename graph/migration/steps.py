"""Running an upgrade in batches that each happen exactly once, however many processes run it or are killed."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..engine.system_tables import FORMAT_VERSION, ROOT
from ..stores.backend import Backend, Mode, Transaction
from ..stores.tables import Label

_log = logging.getLogger("pulsemem")

_REPORT_SECONDS = 3


class UpgradeRow(NamedTuple):
    """How far one phase of an upgrade has come. Each batch locks it, and updates it in the same commit."""

    phase: str
    step: int = 0
    cursor: str = ""


UPGRADE = Label("PulsememUpgrade", UpgradeRow)


class Step(NamedTuple):
    description: str
    batch: Callable[[Transaction, str], str | None]
    """Does one bounded batch from a cursor, which is empty at first. Returns the next cursor, or None at the end."""


class Reporter:
    """Logs what the upgrade is doing, at the start and then every few seconds."""

    def __init__(self) -> None:
        self._due = 0.0

    def __call__(self, doing: str) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _REPORT_SECONDS
            # A warning, because Python prints those even where logging was never set up.
            _log.warning("Upgrading to format %d (safe to interrupt): %s.", FORMAT_VERSION, doing)


def run_phase(backend: Backend, phase: str, steps: Sequence[Step], report: Reporter) -> None:
    """Run the steps in order, from wherever any process has left them."""

    def advance(tx: Transaction) -> str | None:
        row = tx.lock(UPGRADE, ROOT, phase, default=UpgradeRow(phase))
        assert row is not None
        if row.step == len(steps):
            return None
        cursor = steps[row.step].batch(tx, row.cursor)
        following = UpgradeRow(phase, row.step + 1) if cursor is None else row._replace(cursor=cursor)
        tx.update(UPGRADE, ROOT, [following])
        return steps[row.step].description

    while (doing := backend.run(Mode.WRITE, advance)) is not None:
        report(doing)
