"""Classifying without holding up other requests: the loaded memory is lent briefly, and calibrated in between."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from ....dynamics.classifying import Record
from ...engine.gateway import Gateway
from .admitting import refusing
from .kind import RECORDS
from .types import Classification
from .view import RecordView

_ROUNDS = 4
_FIRST_PART, _LARGEST_PART = 8, 1_024
_PART_SECONDS = 0.1
"""Of processor time: on a busy machine, ever smaller parts would only add to the work."""


@contextmanager
def lent(gateway: Gateway) -> Iterator[RecordView]:
    """Lend a memory's records, under its present settings."""
    with gateway.snapshot(RECORDS) as seen:
        seen.view.configure(seen.settings)
        yield seen.view


def classify(gateway: Gateway, records: Sequence[Record], attributes: Sequence[str]) -> list[Classification]:
    """Classify in parts, which grow for as long as they are quick."""
    results: list[Classification] = []
    size = _FIRST_PART
    while True:
        part, seconds = _classify_part(gateway, records[len(results) : len(results) + size], attributes)
        results += part
        if len(results) == len(records):
            return results
        size = min(2 * size, _LARGEST_PART) if seconds < _PART_SECONDS else max(size * 3 // 4, 1)


def _classify_part(
    gateway: Gateway, records: Sequence[Record], attributes: Sequence[str]
) -> tuple[list[Classification], float]:
    copy = None
    while True:
        for _ in range(_ROUNDS):
            with refusing(), nullcontext(copy) if copy else lent(gateway) as view:
                began = time.thread_time()
                results, due = view.attempt(records, attributes)
            if not due:
                return results, time.thread_time() - began
            for job in due:
                job.finish()
        # Writes outdate each calibration before it is done, so answer from a copy that they cannot reach.
        with lent(gateway) as view:
            rows, settings = view.rows(), view.settings
        copy = RecordView()
        copy.configure(settings)
        copy.add(rows)
