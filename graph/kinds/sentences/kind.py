"""Sentences as a kind of stored item."""

from collections.abc import Iterator

from ....dynamics.answering import Memos
from ...engine.kind import Batch, SegmentedKind
from ...engine.system_tables import Head, Watermark
from ...stores.backend import Transaction
from .index_version import INDEX_VERSION
from .tables import EPISODE, GRAPH, EpisodeRow
from .vectors import encoded_up_to, fill_in
from .view import SentenceView
from .weaving.builder import SentenceGraphBuilder
from .weaving.recount import recount
from .weaving.spelling import woven_words

_ROWS_PER_WORD = 4
_CHARACTERS_PER_ROW = 500


class _Sentences(SegmentedKind[EpisodeRow, SentenceView]):
    weaves_in_bulk = True
    segment_version = INDEX_VERSION

    def new_view(self) -> SentenceView:
        return SentenceView()

    def new_builder(self) -> SentenceGraphBuilder:
        return SentenceGraphBuilder()

    def weight(self, row: EpisodeRow) -> int:
        return 1 + _ROWS_PER_WORD * len(woven_words(row)) + len(row.metadata or "") // _CHARACTERS_PER_ROW

    def unamended(self, row: EpisodeRow) -> EpisodeRow:
        return row._replace(current=row.key) if row.key and not row.superseded else row

    def enriched(self, head: Head) -> int:
        identity = head.settings.encoder
        return super().enriched(head) if identity is None else encoded_up_to(head.mark(self.name), identity)

    def enrich(self, batch: Batch, head: Head) -> Watermark:
        return fill_in(batch, head.mark(self.name), str(head.settings.encoder), head.tally(self.name).stored)

    def check(self, tx: Transaction, head: Head) -> Iterator[str]:
        with Memos():
            yield from recount(tx, head.key, head.mark(self.name))


SENTENCES = _Sentences("sentences", EPISODE, GRAPH)
