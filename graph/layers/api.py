"""The Python API for looking at a memory's graph."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from .. import limits
from ..engine.catching_up import DeletedError, lock_weave, require_weaving
from ..engine.gateway import MemoryHandle
from ..engine.kind import FoldedKind
from ..stores.backend import ReadOnlyError
from ..validation import check_count, check_list, check_member, check_name
from .readers import READERS, Reader
from .types import Layer, Subgraph
from .walk import Walk

if TYPE_CHECKING:
    import networkx

Result = TypeVar("Result")


class LayerApi(MemoryHandle):
    """The stored nodes and links themselves. What was forgotten is erased before any is read."""

    def subgraph(
        self,
        layer: Layer | str = Layer.WORDS,
        around: Iterable[str] | None = None,
        *,
        depth: int = 1,
        limit: int = 100,
    ) -> Subgraph:
        """Return up to `limit` nodes with the edges between them: the first, or those `depth` links `around` names."""
        check_count("depth", depth, limits.SUBGRAPH_DEPTH, least=0)
        check_count("limit", limit, limits.SUBGRAPH_NODES)
        if around is not None:
            given = check_list("around", around, limits.SUBGRAPH_NODES)
            around = list(dict.fromkeys(check_name("A name in around", name) for name in given))

        def read(reader: Reader) -> Subgraph:
            walk = Walk(reader, limit)
            reached = walk.take(reader.first(limit + 1) if around is None else reader.named(around, limit + 1))
            for _ in range(0 if around is None else depth):
                reached = walk.spread(reached)
            head, kind = reader.head, reader.kind.name
            return walk.finish(max(head.tally(kind).stored - head.mark(kind).woven, 0))

        return self._read_layer(check_member("layer", layer, Layer), read) or Subgraph([], [])

    def to_networkx(self, layer: Layer | str = Layer.WORDS) -> "networkx.MultiDiGraph[str]":
        """Consolidate, and return a whole layer."""
        from .export import empty_graph, whole_graph

        layer = check_member("layer", layer, Layer)
        if (head := self._gateway.head()) and self._gateway.pending(head):
            with suppress(ReadOnlyError):  # What is woven can still be read.
                self._gateway.consolidate()
        return self._read_layer(layer, whole_graph) or empty_graph()

    def _read_layer(self, layer: Layer, read: Callable[[Reader], Result]) -> Result | None:
        """Read while no batch can commit. Return None if the memory does not exist."""
        gateway, reader = self._gateway, READERS[layer]
        while (head := gateway.head()) is not None:
            if not isinstance(reader.kind, FoldedKind):
                require_weaving(head)
            with suppress(DeletedError):
                gateway.catch_up(head, reader.kind)
                return gateway.read_steadily(lambda tx, head=head: read(reader(tx, lock_weave(tx, head))))
        return None
