"""Timing calls, and printing figures as Markdown tables."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

MIB = 1 << 20
TURN = 50


def timed(call: Callable[..., object], *arguments: Any, **options: Any) -> float:
    """Return the seconds that one call takes, by the wall clock."""
    began = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - began


def timed_each(call: Callable[[Any], object], inputs: Iterable[Any], budget: float = float("inf")) -> list[float]:
    """Return the seconds of a call on each input, stopping early once `budget` seconds are spent."""
    seconds, deadline = [], time.perf_counter() + budget
    for given in inputs:
        seconds.append(timed(call, given))
        if time.perf_counter() > deadline:
            break
    return seconds


def take_turns(timers: dict[Any, Callable[[str], float]], questions: Sequence[str]) -> dict[Any, list[float]]:
    """Time each engine on all questions. They take turns, so that a slow spell of the machine hits all alike."""
    seconds = defaultdict(list)
    for start in range(0, len(questions), TURN):
        for name, timer in timers.items():
            seconds[name] += map(timer, questions[start : start + TURN])
    return seconds


def percentile(values: Sequence[float], percent: float) -> float:
    return sorted(values)[min(int(len(values) * percent / 100), len(values) - 1)]


def figure(value: float) -> str:
    """Write a number with two or three significant digits, and no exponent."""
    return f"{value:,.{0 if value >= 10 else 1 if value >= 1 else 2 if value >= 0.1 else 3}f}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(1_000 * seconds)} ms"


def megabytes(size: float | None) -> str:
    return "–" if size is None else f"{figure(size / 1e6)} MB"


def times(ratio: float) -> str:
    return f"{ratio:.1f}×" if ratio >= 2 else f"{ratio:.2f}×"


def table(title: str, *headings: str, labels: int = 1) -> None:
    """Begin a table. Its first `labels` columns hold words, and the others figures."""
    print(f"\n{title}\n")
    row(*headings)
    row(*["---"] * labels, *["---:"] * (len(headings) - labels))


def row(*cells: object) -> None:
    print(f"| {' | '.join(f'{cell:,}' if isinstance(cell, int) else str(cell) for cell in cells)} |", flush=True)
