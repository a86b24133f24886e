"""Classifying without holding up other requests: the loaded memory is lent briefly, and calibrated in between."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TypeVar

from ....dynamics.classifying import Question, Record
from ....dynamics.classifying.arrays import chunks
from ...engine.gateway import Gateway
from ...errors import TooLargeError
from .admitting import refusing
from .kind import RECORDS
from .types import Classification
from .view import Job, RecordView

Result = TypeVar("Result")

MOST_PREDICTIONS = 1_000_000
"""A call's records times the attributes that it asks for."""
_FEWEST_QUESTIONS, _MOST_QUESTIONS, _CALIBRATED_CELLS = 16, 256, 2**22
"""A call may need as many calibrations as cover this many of the memory's cells, within these bounds."""

_ROUNDS = 4
_FIRST_PART, _LARGEST_PART = 8, 1_024
_PART_SECONDS = 0.1
"""This is processor time. By the clock, a busy machine would make parts ever smaller, and so add to its work."""


@contextmanager
def lent(gateway: Gateway) -> Iterator[RecordView]:
    """Lend a memory's records, under its present settings."""
    with gateway.snapshot(RECORDS) as seen:
        seen.view.configure(seen.settings)
        yield seen.view


def classify(gateway: Gateway, records: Sequence[Record], attributes: Sequence[str]) -> list[Classification]:
    """Classify in parts, which grow for as long as they are quick."""
    order = _plan_call(gateway, records, attributes)
    results: dict[int, Classification] = {}
    size = _FIRST_PART
    while True:
        rows = order[len(results) : len(results) + size]
        asked = [records[row] for row in rows]
        part, seconds = _calibrated(gateway, partial(RecordView.attempt, records=asked, attributes=attributes))
        results.update(zip(rows, part, strict=True))
        if len(results) == len(records):
            return [results[row] for row in range(len(records))]
        size = min(2 * size, _LARGEST_PART) if seconds < _PART_SECONDS else max(size * 3 // 4, 1)


def _plan_call(gateway: Gateway, records: Sequence[Record], attributes: Sequence[str]) -> Sequence[int]:
    """Order the records so that those that share a calibration are together, and it is made only once.

    Refuse a call for too many predictions, or one that needs too many calibrations.
    """
    if (predictions := len(records) * len(attributes)) > MOST_PREDICTIONS:
        raise TooLargeError(f"The call asks for {predictions:,} predictions; the limit is {MOST_PREDICTIONS:,}.")
    if predictions <= _FEWEST_QUESTIONS:
        return range(len(records))
    with refusing(), lent(gateway) as view:
        wholes, cells = view.table.questions(attributes), view.count * len(view.table.kinds())
    most = min(max(_CALIBRATED_CELLS // max(cells, 1), _FEWEST_QUESTIONS), _MOST_QUESTIONS)
    limit = f"the limit for one call to a memory of this size is {most}"
    if len(wholes) > most:
        raise TooLargeError(f"The attributes need {len(wholes):,} calibrations, and {limit}; ask for fewer at once.")
    numbers: dict[Question, int] = {}
    needs: list[list[int]] = [[] for _ in records]
    for part in chunks(len(records), _LARGEST_PART) if len(wholes) * len(records) > _FEWEST_QUESTIONS else ():
        routes, _ = _calibrated(gateway, partial(RecordView.routes, records=records[part], attributes=attributes))
        for question, rows in routes:
            number = numbers.setdefault(question, len(numbers))
            for row in rows:
                needs[part.start + row].append(number)
        if len(numbers.keys() - wholes) > most:
            cause = "Each set of attributes that records leave out needs a calibration"
            raise TooLargeError(f"{cause}, and {limit}; give the same attributes in each, or send fewer at once.")
    return sorted(range(len(records)), key=needs.__getitem__)


def _calibrated(gateway: Gateway, attempt: Callable[[RecordView], tuple[Result, list[Job]]]) -> tuple[Result, float]:
    """Repeat an attempt until it needs no calibration. Return its result, and the seconds of the last try."""
    copy = None
    while True:
        for _ in range(_ROUNDS):
            with refusing(), nullcontext(copy) if copy else lent(gateway) as view:
                began = time.thread_time()
                result, due = attempt(view)
            if not due:
                return result, time.thread_time() - began
            for job in due:
                job.finish()
        # Writes outdate each calibration before it is done, so answer from a copy that they cannot reach.
        with lent(gateway) as view:
            copy = view.copy()
