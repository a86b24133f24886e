"""Checking the records of a question, and laying them out beside the stored ones."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from .cells import ARRAY, FRACTION, STRING, WHOLE, Cells, keeps_case, string_key
from .forms import check_asked, count_forms, is_blank
from .storage import Storage
from .values import AttributeKind, Record, RecordError, Value


def check_targets(storage: Storage, attributes: Sequence[str], declared: Mapping[str, AttributeKind]) -> None:
    """Refuse an attribute that cannot be filled in."""
    held = storage.kinds()
    for name in attributes:
        if name not in held:
            raise RecordError(f"No stored record holds the attribute {name!r}.")
        if storage.holds(name, ARRAY):
            raise RecordError(f"Attribute {name!r} holds vectors or images, which cannot be asked for.")
        if declared.get(name) is AttributeKind.NUMBER and not storage.holds(name, FRACTION, WHOLE):
            raise RecordError(f"Attribute {name!r} is declared a number, but no stored record holds one for it.")
        if declared.get(name) is AttributeKind.DATE and np.isnan(storage.cells.quantities([name], dates=True)).all():
            raise RecordError(f"Attribute {name!r} is declared a date, but no stored record holds one in ISO 8601.")


def lay_out(
    storage: Storage,
    records: Sequence[Record],
    attributes: Sequence[str],
    kinds: Mapping[str, AttributeKind],
    declared: Mapping[str, AttributeKind],
) -> Cells:
    """Return the values to judge records by. An attribute that a record does not name is marked unknown."""
    ignored = {name for name, kind in declared.items() if kind is AttributeKind.IGNORED}.union(attributes)
    given = [_usable(storage, record, kinds, ignored) for record in records]
    check_asked(storage.census(), count_forms(given), declared)
    unknown = np.ones((len(given), len(storage.columns)), bool)
    for row, record in zip(unknown, given, strict=True):
        row[[storage.columns[name] for name in record]] = False
    return Cells.of(given, storage.columns, unknown)


def _usable(storage: Storage, record: Record, kinds: Mapping[str, AttributeKind], ignored: set[str]) -> Record:
    """Keep the values of known attributes. A record that names only unknown attributes is taken to be a mistake."""
    names = [name for name in record if name not in ignored]
    if kinds.keys().isdisjoint(names) and any(record[name] is not None for name in names):
        listed = ", ".join(map(repr, names[:5]))
        raise RecordError(f"No stored record holds any of the attributes given: {listed}.")
    usable: dict[str, Value] = {name: record[name] for name in names if name in kinds}
    for name, value in usable.items():
        if not isinstance(value, str):
            continue
        if kinds[name] is not AttributeKind.CATEGORY:
            usable[name] = None if is_blank(value) else value
        elif keeps_case(value):
            spellings = (value, value.upper(), value.lower(), value.title())
            usable[name] = next((each for each in spellings if storage.has(name, string_key(each))), value)
    return usable


def find_unseen(storage: Storage, asked: Cells, names: Iterable[str]) -> list[list[str]]:
    """Return, for each record, those of some attributes whose value no stored record has."""
    unseen: list[list[str]] = [[] for _ in range(len(asked))]
    for name in names:
        keys = asked.column(name).tolist()
        absent = {key for key in set(keys) if key == key and not storage.has(name, key)}
        for row, key in enumerate(keys) if absent else ():
            if key in absent:
                unseen[row].append(name)
    return unseen


def find_unreadable(storage: Storage, asked: Cells, name: str) -> list[int]:
    """Return the rows whose string for a date attribute is neither a date nor a stored value."""
    rows = np.flatnonzero(np.isnan(asked.quantities([name], dates=True)[:, 0])).tolist()
    strings, keys = asked.objects(name, STRING) if rows else {}, asked.column(name)
    return [row for row in rows if row in strings and not storage.has(name, keys[row])]
