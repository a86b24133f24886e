"""Streams as a kind of stored item."""

from collections.abc import Iterator

from ...engine.kind import FoldedKind
from ...engine.system_tables import Head
from ...stores.backend import Transaction
from .builder import StreamGraphBuilder
from .recount import recount
from .tables import CHECKPOINT, FEED, LINKS, NODES, NOTICE, PLACED, RECEIPT, STREAM, NoticeRow


class _Streams(FoldedKind[NoticeRow]):
    kept = 0
    changing = (STREAM, FEED, RECEIPT)

    def new_builder(self) -> StreamGraphBuilder:
        return StreamGraphBuilder()

    def check(self, tx: Transaction, head: Head) -> Iterator[str]:
        return recount(tx, head.key, head.mark(self.name))


STREAMS = _Streams("streams", NOTICE, [STREAM, *PLACED, CHECKPOINT, *NODES, *LINKS])
