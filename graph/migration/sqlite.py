"""Reshaping the tables of a SQLite store."""

from ..stores.backend import Transaction
from ..stores.sqlite import SQL_TYPES
from ..validation import to_json
from .format1 import RENAMED_COLUMNS, RENAMED_LABELS, WOVEN_LABELS, WOVEN_LINKS, added_columns
from .steps import Step


def sqlite_steps() -> list[Step]:
    return [
        Step("renaming tables", _rename),
        Step("adding columns", _add_columns),
        Step("removing the old graph of sentences", _drop_woven),
    ]


def _table(name: str) -> str:
    return f"pulsemem_{name.lower()}"


def _exists(tx: Transaction, name: str) -> bool:
    """A table is missing if the store's first connection was interrupted."""
    return bool(tx.execute("SELECT 1 FROM sqlite_master WHERE name = :name", name=_table(name)))


def _rename(tx: Transaction, _: str) -> None:
    for label, old, new in RENAMED_COLUMNS:
        if _exists(tx, label):
            tx.execute(f"ALTER TABLE {_table(label)} RENAME COLUMN {old} TO {new}")
    for old, new in RENAMED_LABELS:
        if _exists(tx, old):
            tx.execute(f"ALTER TABLE {_table(old)} RENAME TO {_table(new)}")


def _add_columns(tx: Transaction, _: str) -> None:
    for table, added in added_columns():
        for column, default in added.items() if _exists(tx, table.name) else ():
            stored = to_json(default) if isinstance(default, list | tuple) else default
            ((literal,),) = tx.execute("SELECT quote(:value)", value=stored)
            definition = f'"{column}" {SQL_TYPES[table.columns[column]]} DEFAULT {literal}'
            tx.execute(f"ALTER TABLE {_table(table.name)} ADD COLUMN {definition}")


def _drop_woven(tx: Transaction, _: str) -> str | None:
    """Drop one table in each batch."""
    for name in (*WOVEN_LINKS, *WOVEN_LABELS):
        if _exists(tx, name):
            tx.note_erasure()  # The words of sentences that are forgotten and not yet erased go with them.
            tx.execute(f"DROP TABLE {_table(name)}")
            return name
    return None
