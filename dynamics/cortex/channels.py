"""A stream's channels and classes: checking steps, and turning them into arrays."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from enum import StrEnum
from functools import lru_cache
from hashlib import blake2b
from itertools import chain, product, repeat, starmap
from numbers import Real
from operator import itemgetter
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Flags, Floats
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
    time: int | None = None
    """In microseconds."""


class Kind(StrEnum):
    """What a channel carries. Its first value decides."""

    NUMBER = "number"
    TEXT = "text"
    BOOLEAN = "boolean"


class Segment(NamedTuple):
    """Steps of which only the first can bring a new channel or class."""

    channels: dict[str, Kind]
    labels: list[str]
    """The labels that are new at the first step. `channels` holds only the new ones too."""
    steps: Sequence[Step]


_DICT, _NUMBERS = {dict}, {float, int, NoneType}
_RUN = 256
"""This many steps are checked at once, if they bring nothing new."""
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


def are_known_numbers(steps: Sequence[Step], numeric: Set[str], labels: Set[str]) -> bool:
    """Say quickly whether steps hold only known labels, and finite numbers or nulls on known numeric channels."""
    rows: list[Any] = list(map(itemgetter(0), steps))
    if not (_DICT.issuperset(map(type, rows)) and set().union(*rows) <= numeric):
        return False
    numbers = list(chain.from_iterable(map(dict.values, rows)))
    try:
        finite = _NUMBERS.issuperset(map(type, numbers)) and math.isfinite(sum(filter(None, numbers)))
        return finite and {*map(itemgetter(1), steps)} - {None} <= labels
    except (OverflowError, TypeError):  # A number is too large for a float, or a label cannot be hashed.
        return False


def _doubtful_steps(steps: Sequence[Step], numeric: set[str], labels: set[str]) -> Iterator[tuple[int, Step]]:
    """Yield the steps that must be checked one by one, and their places. The two sets may grow meanwhile."""
    first = 0 if numeric else 1
    yield from enumerate(steps[:first])
    for start in range(first, len(steps), _RUN):
        if not are_known_numbers(run := steps[start : start + _RUN], numeric, labels):
            yield from enumerate(run, start)


class Channels:
    """The channels and classes seen so far, and the arrays that hold a row of state for each channel."""

    def __init__(self) -> None:
        self.kinds: dict[str, Kind] = {}
        self.labels: dict[str, int] = {}
        self.symbols: dict[float, str] = {}
        self.symbolic = np.zeros(0, np.bool_)
        self.any_symbolic = False
        self.state: dict[str, NDArray] = {}
        self._numeric: set[str] = set()
        self._blanks: dict[str, float] = {}
        self._buffers: dict[str, NDArray] = {}
        """Arrays with spare rows, of which those of `state` are the first, so that adding a channel copies little."""
        self._array_bytes = self._symbol_bytes = 0

    def __len__(self) -> int:
        return len(self.kinds)

    @property
    def nbytes(self) -> int:
        return self._array_bytes + self._symbol_bytes

    def declare(self, name: str, shape: tuple[int, ...], blank: float) -> None:
        """Give every channel an array of state, which starts filled with `blank` and has its type."""
        self._blanks[name] = blank
        self._buffers[name] = self.state[name] = np.full((0, *shape), blank)

    def replace(self, name: str, array: NDArray) -> None:
        """Give an array of state another shape for each channel."""
        self._array_bytes += array.nbytes - self._buffers[name].nbytes
        self._buffers[name] = self.state[name] = np.ascontiguousarray(array)

    def reset(self, names: Iterable[str], channels: Flags) -> None:
        """Make some of the state of some channels what it was before their first values."""
        for name in names:
            self.state[name][channels] = self._blanks[name]

    def add(self, kinds: dict[str, Kind], labels: list[str]) -> None:
        """Take on new channels and classes."""
        before = len(self)
        self.kinds |= kinds
        self.labels |= {label: len(self.labels) + place for place, label in enumerate(labels)}
        self._numeric |= {channel for channel, kind in kinds.items() if kind is Kind.NUMBER}
        self.symbolic = np.append(self.symbolic, np.array([kind is not Kind.NUMBER for kind in kinds.values()], bool))
        self.any_symbolic = len(self._numeric) < len(self)
        self._array_bytes += sum(200 + sys.getsizeof(name) for name in (*kinds, *labels))
        for name, array in self.state.items() if kinds else ():
            if array.base is not self._buffers[name] or len(self._buffers[name]) < len(self):
                rows = max(len(self), before + before // 4)
                self.replace(name, np.full((rows, *array.shape[1:]), self._blanks[name]))
                self._buffers[name][:before] = array
            self.state[name] = self._buffers[name][: len(self)]

    def keep_symbols(self, symbols: dict[float, str]) -> None:
        """Forget every symbol but these."""
        self.symbols, self._symbol_bytes = {}, 0
        self._add_symbols(symbols)

    def _add_symbols(self, symbols: dict[float, str]) -> None:
        self._symbol_bytes += sum(100 + sys.getsizeof(symbols[code]) for code in symbols if code not in self.symbols)
        self.symbols |= symbols

    def check(self, steps: Sequence[Step], learn: bool) -> list[Segment]:
        """Refuse bad steps, or cut them where a channel or a class first appears. Changes nothing."""
        if len(steps) <= _RUN and are_known_numbers(steps, self._numeric, self.labels.keys()):
            return [Segment({}, [], steps)]
        kinds, labels, numeric = dict(self.kinds), set(self.labels), set(self._numeric)
        starts: dict[int, tuple[dict[str, Kind], list[str]]] = {0: ({}, [])}
        for place, (values, label, _) in _doubtful_steps(steps, numeric, labels):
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

    def encode(self, steps: Sequence[Step]) -> Floats:
        """Return checked steps as a table of numbers, with a row for each step and NaN for no value."""
        rows = [values if type(values) is dict else dict(values) for values, _, _ in steps]
        flat: list[Any] = list(starmap(dict.get, product(rows, self.kinds)))
        for place, kind in enumerate(self.kinds.values()) if self.any_symbolic else ():
            if kind is Kind.TEXT:
                symbols = flat[place :: len(self)]
                self._add_symbols({symbol_code(symbol): str(symbol) for symbol in symbols if symbol is not None})
                flat[place :: len(self)] = map(encode_value, symbols)
        try:
            table = np.array(flat, np.float64)
        except OverflowError:
            table = np.array(list(map(encode_value, flat)))
        # Adding 0.0 leaves no negative zero, which a store need not keep.
        return (np.maximum(np.minimum(table, LARGEST), -LARGEST) + 0.0).reshape(len(rows), len(self))

    def decode(self, kind: Kind, number: float) -> Value:
        """Return the value that an encoded number stands for."""
        if kind is Kind.TEXT:
            return self.symbols[number]
        return number if kind is Kind.NUMBER else bool(number)

    def decode_rows(self, table: Floats) -> list[dict[str, Value]]:
        """Return each row of a table as channels and values, leaving out NaN."""
        if not (self.any_symbolic or np.count_nonzero(table != table)):
            return list(map(dict, map(zip, repeat(self.kinds), table.tolist())))
        rows: list[dict[str, Value]] = [{} for _ in range(len(table))]
        for (channel, kind), numbers in zip(self.kinds.items(), table.T.tolist(), strict=True):
            numeric = kind is Kind.NUMBER
            for row, number in zip(rows, numbers, strict=True):
                if number == number:
                    row[channel] = number if numeric else self.decode(kind, number)
        return rows
