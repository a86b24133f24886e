"""A record's values: checked as callers give them, and packed as the stores keep them."""

import math
from collections.abc import Hashable, Mapping
from datetime import date, time
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import orjson

from ... import limits
from ...errors import BadInputError, TooLargeError
from ...validation import check_name, check_text, naming
from .tables import RecordRow

Values = dict[str, Any]
"""Checked values: None, bool, int, float, str, or a NumPy array of one or two dimensions. Dates become str."""

_NARROWER = {
    kind: [np.dtype(name) for name in names]
    for kinds, names in (("iu", ("u1", "<i2", "<i4", "<i8", "<u8")), ("f", ("<f2", "<f4", "<f8")))
    for kind in kinds
}
_SHAPES = "a list of numbers, or a list of equally long lists of numbers"


def check_values(what: str, values: object) -> Values:
    """Return a record's values, or say which is wrong."""
    if not isinstance(values, Mapping):
        raise BadInputError(f"{what} must be an object of attributes and their values, not {type(values).__name__}.")
    if len(values) > limits.ATTRIBUTES:
        raise TooLargeError(f"{what} has {len(values):,} attributes; the limit is {limits.ATTRIBUTES:,}.")
    try:
        return {
            _check_name(name): value if type(value) is float and math.isfinite(value) else _check_value(name, value)
            for name, value in values.items()
        }
    except BadInputError:
        with naming(what):  # This is entered only on failure, since it costs more than checking a small record.
            raise


@lru_cache(limits.ATTRIBUTES)
def _check_name(name: object) -> str:
    return str.__str__(check_name("An attribute's name", name))


def _check_value(name: str, value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if type(value) is not np.ndarray and np.ma.is_masked(value):
            raise BadInputError(f"{name!r} has masked numbers; give null for a missing vector or image.")
        return _check_array(name, np.asarray(value))
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        value = value.item()
    if isinstance(value, date | time | np.datetime64):
        if value != value:
            raise BadInputError(f"{name!r} is NaT; give null for a missing value.")
        return str(value) if isinstance(value, np.datetime64) else value.isoformat()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(check_text(repr(name), value, blank=True))
    if isinstance(value, int):
        if not -(2**63) <= value < 2**64:
            raise BadInputError(f"{name!r} does not fit 64 bits; give it as a string.")
        return int(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise BadInputError(f"{name!r} is {value}; give null for a missing value.")
        return float(value)
    if isinstance(value, list | tuple):
        return _check_array(name, _from_lists(name, value))
    raise BadInputError(f"{name!r} is a {type(value).__name__}, not a number, string, boolean, date, vector or image.")


def _check_size(name: str, size: int) -> None:
    if size > limits.ARRAY_NUMBERS:
        raise TooLargeError(f"{name!r} has {size:,} numbers; the limit is {limits.ARRAY_NUMBERS:,}.")


def _from_lists(name: str, value: list[Any] | tuple[Any, ...]) -> np.ndarray:
    lines = [line.tolist() if isinstance(line, np.ndarray) else line for line in value]
    nested = bool(lines) and all(isinstance(line, list | tuple) for line in lines)
    if nested and len(lengths := set(map(len, lines))) > 1:
        raise BadInputError(f"{name!r} has rows of {min(lengths)} and {max(lengths)} numbers; it must be {_SHAPES}.")
    _check_size(name, len(lines) * (len(lines[0]) if nested else 1))
    numbers = list(chain.from_iterable(lines)) if nested else lines
    for kind in set(map(type, numbers)):
        if kind is bool or not issubclass(kind, int | float | np.integer | np.floating):
            raise BadInputError(f"{name!r} holds a {kind.__name__}; it must be {_SHAPES}.")
    array = np.array(numbers)
    if array.dtype.kind == "O" or (array.dtype.kind == "f" and np.isfinite(array).all() and array.tolist() != numbers):
        raise BadInputError(f"{name!r} holds a whole number that is too large to keep exactly.")
    return array.reshape(len(lines), -1) if nested and numbers else array


def _check_array(name: str, array: np.ndarray) -> np.ndarray:
    """Return an array in the narrowest type that holds its numbers exactly."""
    if array.dtype.kind not in _NARROWER or array.ndim not in (1, 2) or not array.size:
        raise BadInputError(f"{name!r} is an array of {array.dtype} with shape {array.shape}; it must be {_SHAPES}.")
    _check_size(name, array.size)
    if array.dtype == np.uint8:
        return array
    if not np.isfinite(array).all():
        raise BadInputError(f"{name!r} holds NaN or infinity; give null for a missing vector or image.")
    with np.errstate(over="ignore", under="ignore"):
        for narrower in _NARROWER[array.dtype.kind]:
            if ((narrow := array.astype(narrower)) == array).all():
                return narrow
    raise BadInputError(f"{name!r} holds numbers of more than 64 bits.")


def check_stored(what: str, values: object) -> Values:
    """Return the values of a record to store."""
    checked = check_values(what, values)
    for value in checked.values():
        if value is not None:
            return checked
    raise BadInputError(f"{what} holds no value.")


def pack(values: Values) -> tuple[str, bytes | None]:
    """Return a row's `values` and `arrays`."""
    arrays: list[bytes] = []

    def set_aside(array: np.ndarray) -> dict[str, Any]:
        arrays.append(array.tobytes())
        return {"shape": array.shape, "type": array.dtype.str}

    return orjson.dumps(values, set_aside).decode(), b"".join(arrays) or None


def unpack(row: RecordRow) -> Values:
    values, offset = orjson.loads(row.values), 0
    if row.arrays:
        for name, value in values.items():
            if isinstance(value, dict):
                values[name] = array = np.ndarray(value["shape"], value["type"], row.arrays, offset)
                offset += array.nbytes
    return values


def comparable(value: Any) -> Hashable:
    """Return a form in which values compare as JSON does: 1 equals 1.0 but not true."""
    if isinstance(value, np.ndarray):
        return value.shape, (value.astype(float) + 0).tobytes()
    return (value,) if type(value) is bool else value
