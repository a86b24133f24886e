"""Parquet, through pyarrow. Its values keep their types, as those of JSON do."""

import math
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

from ..archives import check_unpacked
from ..isolation import run_isolated
from ..lines import Lines
from ..objects import tidy_records
from ..table import Request, Rows, demand_name

_BYTES_PER_VALUE = 4


def read_rows(lines: Lines, request: Request) -> Iterator[Rows]:
    content = lines.read_bytes()
    columns = run_isolated(_columns, content, len(content), "Parquet")
    for name in [demand_name("--ignore", name, columns) for name in request.options.ignore]:
        columns.pop(name, None)
    values = enumerate(zip(*columns.values(), strict=True), 1)
    if rows := {number: dict(zip(columns, row, strict=True)) for number, row in values}:
        yield tidy_records(rows, request.columns(), request)


def _columns(content: bytes) -> dict[str, list[Any]]:
    import pyarrow
    from pyarrow import parquet

    file = parquet.ParquetFile(pyarrow.BufferReader(content))
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
    size = sum(chunk.total_uncompressed_size + _BYTES_PER_VALUE * chunk.num_values for chunk in chunks)
    check_unpacked(size, len(content))
    table = file.read(use_threads=False)
    check_unpacked(table.nbytes, len(content))
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pyarrow.types.is_timestamp(column.type):  # Python's times stop at microseconds.
            column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
        elif pyarrow.types.is_float32(column.type):  # By way of its digits, 0.1 does not become 0.10000000149.
            column = column.cast(pyarrow.string()).cast(pyarrow.float64())
        if not name.startswith("__index_level_"):  # This is the row number that pandas adds.
            columns[name] = list(map(_plain, column.to_pylist()))
    return columns


def _plain(value: Any) -> Any:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Decimal):
        return float(value) if Decimal(repr(float(value))) == value else str(value)
    return None if isinstance(value, float) and math.isnan(value) else value
