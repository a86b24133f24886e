"""How labels and links are declared. Both stores are driven by these declarations alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from types import NoneType, UnionType
from typing import Any, Generic, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

Row = TypeVar("Row", bound=tuple[Any, ...])
Part = TypeVar("Part", bound=tuple[Any, ...])


@dataclass(frozen=True, eq=False)
class Table(Generic[Row]):
    """Nodes or links of one sort. `row` is a NamedTuple of str, int, float, bool, bytes or lists of one of them."""

    name: str
    row: type[Row]

    @cached_property
    def columns(self) -> dict[str, type]:
        """The type of each column, without its `None` or its list's item type."""
        return {name: _plain(hint) for name, hint in get_type_hints(self.row).items()}

    def key_of(self, row: Row) -> Any:
        """Return what `get` and `delete` take for this row."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Label(Table[Row]):
    """Nodes. The first column is the key; `find` works on the `indexed` ones."""

    indexed: Sequence[str] = ()
    large: bool = False
    """Whether its last column can hold megabytes, which a look-up or a read of the others should not touch."""

    @cached_property
    def key(self) -> str:
        return next(iter(self.columns))

    def key_of(self, row: Row) -> Any:
        return row[0]

    def narrowed(self, row: type[Part]) -> "Label[Part]":
        """Return a label for reading only some columns of the same nodes."""
        return Label(self.name, row, self.indexed, self.large)


@dataclass(frozen=True, eq=False)
class Link(Table[Row]):
    """Links. The first two columns, `source` and `target`, are the keys of nodes; `find` works on `source`.

    A keyed link is the only one between its nodes, and `get` and `update` work on it, at the price of an index.
    With `by_target`, `find` works on `target` too.
    """

    source: Label[Any]
    target: Label[Any]
    keyed: bool = False
    packed: bool = False
    by_target: bool = False

    def key_of(self, row: Row) -> Any:
        return row[0], row[1]


class PairRow(NamedTuple):
    """A link with no properties."""

    source: int
    target: int


@cache
def property_name(column: str) -> str:
    """Return a column's name as a node or link shows it: `stored_at` is `storedAt`."""
    first, *rest = column.split("_")
    return first + "".join(word.title() for word in rest)


def scope_number(scope: str) -> int:
    """Return the number that stands for a scope where its name would be too long: the hex digits after its `#`."""
    return int(scope.rpartition("#")[2], 16)


def _plain(hint: Any) -> type:
    if get_origin(hint) is UnionType:
        (hint,) = (option for option in get_args(hint) if option is not NoneType)
    return get_origin(hint) or hint
