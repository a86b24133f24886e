"""Streams as a kind of stored item."""

from collections.abc import Iterator

from ..kind import FoldedKind
from ..ledger import Head
from ..stores.backend import Transaction
from .loom import StreamLoom
from .recount import recount
from .tables import CHECKPOINT, FEED, LINKS, NODES, NOTICE, PLACED, RECEIPT, STREAM, NoticeRow


class _Streams(FoldedKind[NoticeRow]):
    kept = 0
    changing = (STREAM, FEED, RECEIPT)

    def new_loom(self) -> StreamLoom:
        return StreamLoom()

    def check(self, tx: Transaction, head: Head) -> Iterator[str]:
        return recount(tx, head.key, head.mark(self.name))


STREAMS = _Streams("streams", NOTICE, [STREAM, *PLACED, CHECKPOINT, *NODES, *LINKS])
