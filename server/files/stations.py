"""Telling a table that holds several series, as `time,station,value` does, by the columns that name each row's."""

import re
from collections.abc import Sequence
from hashlib import blake2b
from itertools import accumulate, combinations, pairwise
from typing import Any

from ...graph import StepInput, limits
from .columns import fold

_STATION_NAMES = re.compile(
    r"(station|sensor|device|host|server|site|series|metric|machine|meter|location|instance|ticker|tag)[ _-]?(id|name)?"
)
_MOST_CANDIDATES = 8
_MOST_COLUMNS = 3
_FIRST_TIMES = 3
"""A pipe may begin amid the rows of one time, so only those of its second are sure to be all there."""
_CLASHING = 0.05
"""Times clash in a table if more than this share of its rows repeat one or go back to an earlier one."""


def station_columns(steps: Sequence[StepInput], complete: bool) -> list[str]:
    """Return the columns that say which series each step belongs to, or none if they are all of one series.

    They are named like a station or a sensor, or they part rows whose times would clash. If the steps are not
    `complete`, but only the first of a pipe, a name counts even if all rows so far have the same value in it.
    """
    columns = list(dict.fromkeys(name for step in steps[:100] for name in step.values))
    candidates = [
        name for name in columns if _may_name_series(name, [step.values.get(name) for step in steps], complete)
    ]
    named = [name for name in candidates if _is_named_like_one(name, steps)]
    others = [name for name in candidates if name not in named][:_MOST_CANDIDATES]
    if len(named) < len(columns) and not _times_clash(steps, named):
        return named
    for size in range(1, min(_MOST_COLUMNS, len(columns) - len(named) - 1) + 1):
        for more in combinations(others, size):
            if not _times_clash(steps, [*named, *more]):
                return [name for name in columns if name in named or name in more]
    return named if len(named) < len(columns) else []


def shows_stations(steps: Sequence[StepInput]) -> bool:
    """Whether a pipe's first rows are enough for `station_columns`: all stations have had their turn, if it has any."""
    times = {step.time for step in steps}
    columns = dict.fromkeys(name for step in steps for name in step.values)
    unclear = any(
        _may_name_series(name, [step.values.get(name) for step in steps], complete=False)
        and not _is_named_like_one(name, steps)
        for name in columns
    )
    return not unclear or len(columns) < 2 or None in times or len(times) >= _FIRST_TIMES


def by_station(stream: str, steps: Sequence[StepInput], columns: Sequence[str]) -> dict[str, list[StepInput]]:
    """Return the steps of each series without the columns that name it, under the name of its stream."""
    if not columns:
        return {stream: list(steps)}
    series: dict[tuple[Any, ...], list[StepInput]] = {}
    for step in steps:
        values = {name: value for name, value in step.values.items() if name not in columns}
        series.setdefault(_key(step, columns), []).append(StepInput(values, step.label, step.time))
    return {_stream_name(stream, key): own for key, own in series.items()}


def _stream_name(stream: str, key: tuple[Any, ...]) -> str:
    parts = ("" if part is None else str(part).replace("%", "%25").replace("/", "%2F") for part in key)
    if len(name := "/".join([stream, *parts])) <= limits.NAME_CHARACTERS:
        return name
    return name[: limits.NAME_CHARACTERS - 17] + "~" + blake2b(name.encode(), digest_size=8).hexdigest()


def _key(step: StepInput, columns: Sequence[str]) -> tuple[Any, ...]:
    return tuple(map(step.values.get, columns))


def _may_name_series(name: str, values: list[Any], complete: bool) -> bool:
    if not all(value is None or type(value) in (str, int) for value in values):
        return False
    distinct = len(set(values))
    return 1 < distinct <= len(values) / 2 if complete else type(values[0]) is str or _is_id(name)


def _is_id(name: str) -> bool:
    return fold(name) == "station" or fold(name).endswith("id")


def _is_named_like_one(name: str, steps: Sequence[StepInput]) -> bool:
    """A column of numbers that is called `sensor` or `meter` may as well hold its readings."""
    is_text = any(isinstance(step.values.get(name), str) for step in steps)
    return bool(_STATION_NAMES.fullmatch(fold(name))) and (is_text or _is_id(name))


def _times_clash(steps: Sequence[StepInput], columns: Sequence[str]) -> bool:
    """Whether, within the series that some columns make, times repeat with other values or run over a period twice."""
    series: dict[tuple[Any, ...], list[StepInput]] = {}
    for step in (step for step in steps if step.time is not None):
        series.setdefault(_key(step, columns), []).append(step)
    clashes = 0
    for own in series.values():
        first_at = {step.time: step.values for step in reversed(own)}
        clashes += sum(step.values != first_at[step.time] for step in own)
        times: list[Any] = list(dict.fromkeys(step.time for step in own))
        rising = sum(early < late for early, late in pairwise(times))
        times = times if 2 * rising >= len(times) - 1 else times[::-1]
        clashes += sum(time < latest for time, latest in zip(times, accumulate(times, max), strict=True))
    return clashes > _CLASHING * len(steps)
