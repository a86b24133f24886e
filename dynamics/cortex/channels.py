"""A stream's channels and classes: checking steps, and turning them into arrays."""

import math
from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from hashlib import blake2b
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Ints
from .settings import StreamInputError, StreamLimitError

MAX_CHANNELS = 1_024
MAX_LABELS = 256
MAX_TEXT = 1_000
"""Characters in a channel's name, a symbol or a label."""
LARGEST = 1e150
"""Numbers saturate here, so that sums and differences of them stay finite."""

Value = float | str | bool | None


class Step(NamedTuple):
    """One moment of a stream. A channel that is null or left out has no value at this step."""

    values: Mapping[str, Value]
    label: str | None = None


class Kind(StrEnum):
    """What a channel carries. Its first value decides."""

    NUMBER = "number"
    TEXT = "text"
    BOOLEAN = "boolean"


class Segment(NamedTuple):
    """Steps of which only the first can bring a new channel or class."""

    channels: dict[str, Kind]
    labels: list[str]
    """The new ones, as are the channels."""
    steps: Sequence[Step]


_KINDS = {float: Kind.NUMBER, int: Kind.NUMBER, str: Kind.TEXT, bool: Kind.BOOLEAN, np.bool_: Kind.BOOLEAN}


@lru_cache(maxsize=4096)
def symbol_code(symbol: str) -> float:
    """Return the whole number that stands for a symbol. It is a hash, so no list of symbols has to be kept."""
    return float(int.from_bytes(blake2b(symbol.encode(), digest_size=6).digest()) >> 4)


def encode_value(value: Value) -> float:
    """Return the number that stands for a checked value."""
    if isinstance(value, str):
        return symbol_code(value)
    return math.nan if value is None else float(max(-LARGEST, min(value, LARGEST)))


def _check_text(text: object, what: str) -> None:
    if not isinstance(text, str):
        raise StreamInputError(f"{what} must be text, not {type(text).__name__}")
    if len(text) > MAX_TEXT:
        raise StreamLimitError(f"{what} is longer than {MAX_TEXT} characters")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise StreamInputError(f"{what} is not valid Unicode") from None


def check_value(channel: str, value: object, expected: Kind | None) -> Kind:
    """Return a value's kind, or refuse it."""
    kind = _KINDS.get(type(value))
    if kind is None:
        if not isinstance(value, Real | str):
            raise StreamInputError(f"channel {channel!r} got a {type(value).__name__}, not a number, text or null")
        kind = Kind.TEXT if isinstance(value, str) else Kind.NUMBER
    if expected is not None and kind is not expected:
        raise StreamInputError(f"channel {channel!r} carries {expected} values, but got a {kind} value")
    if kind is Kind.TEXT:
        _check_text(value, f"a value of channel {channel!r}")
    elif value != value or value in (math.inf, -math.inf):
        raise StreamInputError(f"channel {channel!r} got {value}; send null for a missing value")
    return kind


class Channels:
    """The channels and classes seen so far, and the arrays that hold a row of state for each channel."""

    def __init__(self) -> None:
        self.kinds: dict[str, Kind] = {}
        self.labels: dict[str, int] = {}
        self.symbols: dict[float, str] = {}
        self.symbolic = np.zeros(0, np.bool_)
        self.state: dict[str, NDArray] = {}
        self._blanks: dict[str, NDArray] = {}

    def __len__(self) -> int:
        return len(self.kinds)

    def declare(self, name: str, shape: tuple[int, ...], blank: float) -> None:
        """Give every channel an array of state, which starts filled with `blank` and has its type."""
        self._blanks[name] = np.full((1, *shape), blank)
        self.state[name] = self._blanks[name][:0]

    def add(self, kinds: dict[str, Kind], labels: list[str]) -> None:
        """Take on new channels and classes."""
        self.kinds |= kinds
        self.labels |= {label: len(self.labels) + place for place, label in enumerate(labels)}
        self.symbolic = np.array([kind is not Kind.NUMBER for kind in self.kinds.values()], np.bool_)
        for name, blank in self._blanks.items():
            self.state[name] = np.concatenate([self.state[name], blank.repeat(len(kinds), axis=0)])

    def check(self, steps: Sequence[Step], learn: bool) -> list[Segment]:
        """Refuse bad steps, or cut them where a channel or a class first appears. Changes nothing."""
        kinds, labels = dict(self.kinds), set(self.labels)
        numeric = {channel for channel, kind in kinds.items() if kind is Kind.NUMBER}
        starts: dict[int, tuple[dict[str, Kind], list[str]]] = {0: ({}, [])}
        for place, (values, label) in enumerate(steps):
            if type(values) is not dict and not isinstance(values, Mapping):
                raise StreamInputError(f"the values of step {place} must be an object of channels")
            for channel, value in values.items():
                if value is None or (type(value) is float and channel in numeric and math.isfinite(value)):
                    continue
                if channel not in kinds:
                    _check_text(channel, f"the name of channel {str(channel)[:40]!r}")
                kind = check_value(channel, value, kinds.get(channel))
                if channel not in kinds:
                    if len(kinds) == MAX_CHANNELS:
                        raise StreamLimitError(f"channel {channel!r} is past a stream's {MAX_CHANNELS} channels")
                    kinds[channel] = starts.setdefault(place, ({}, []))[0][channel] = kind
                    numeric |= {channel} if kind is Kind.NUMBER else set()
            if label is not None:
                _check_text(label, "a label")
                if learn and label not in labels:
                    if len(labels) == MAX_LABELS:
                        raise StreamLimitError(f"label {label!r} is past a stream's {MAX_LABELS} labels")
                    labels.add(label)
                    starts.setdefault(place, ({}, []))[1].append(label)
        stops = [*list(starts)[1:], len(steps)]
        # Sorted, since the order of an object's keys may not survive a journal.
        return [
            Segment(dict(sorted(new.items())), classes, steps[start:stop])
            for (start, (new, classes)), stop in zip(starts.items(), stops, strict=True)
        ]

    def encode(self, steps: Sequence[Step]) -> tuple[Floats, Ints]:
        """Return checked steps as a table of numbers with NaN for none, and their classes with -1 for none."""
        table = np.empty((len(steps), len(self.kinds)))
        for place, (channel, kind) in enumerate(self.kinds.items()):
            values: list[Any] = [step[0].get(channel) for step in steps]
            if kind is Kind.TEXT:
                self.symbols |= {symbol_code(symbol): str(symbol) for symbol in values if symbol is not None}
            try:
                table[:, place] = list(map(encode_value, values)) if kind is Kind.TEXT else values
            except OverflowError:
                table[:, place] = list(map(encode_value, values))
        classes = np.array([-1 if label is None else self.labels.get(label, -1) for _, label in steps])
        # Adding 0.0 leaves no negative zero, which a store need not keep.
        return np.maximum(np.minimum(table, LARGEST), -LARGEST) + 0.0, classes

    def decode(self, kind: Kind, number: float) -> Value:
        """Return the value that an encoded number stands for."""
        if kind is Kind.TEXT:
            return self.symbols[number]
        return number if kind is Kind.NUMBER else bool(number)

    def decode_rows(self, table: Floats) -> list[dict[str, Value]]:
        """Return each row of a table as channels and values, leaving out NaN."""
        rows: list[dict[str, Value]] = [{} for _ in range(len(table))]
        for (channel, kind), numbers in zip(self.kinds.items(), table.T.tolist(), strict=True):
            numeric = kind is Kind.NUMBER
            for row, number in zip(rows, numbers, strict=True):
                if number == number:
                    row[channel] = number if numeric else self.decode(kind, number)
        return rows
