"""Sentences as a kind of stored item."""

from collections.abc import Iterator

from ...dynamics.synapses import WINDOW
from ...dynamics.words import split_words
from ..kind import Kind
from ..ledger import Head
from ..stores.backend import Transaction
from .loom import SentenceLoom
from .recount import recount
from .tables import ASSOCIATES, CELL, EPISODE, HOLDS, IN_COLUMN, NEXT, PREDICTS, WORD, EpisodeRow
from .view import SentenceView

_ROWS_PER_WORD = 2 * WINDOW


class _Sentences(Kind[EpisodeRow, SentenceView]):
    def new_view(self) -> SentenceView:
        return SentenceView()

    def new_loom(self) -> SentenceLoom:
        return SentenceLoom()

    def weight(self, row: EpisodeRow) -> int:
        return 1 + _ROWS_PER_WORD * len(split_words(row.name))

    def check(self, tx: Transaction, head: Head) -> Iterator[str]:
        return recount(tx, head.key, head.mark(self.name))


SENTENCES = _Sentences("sentences", EPISODE, [WORD, CELL, ASSOCIATES, PREDICTS, IN_COLUMN, HOLDS, NEXT])
