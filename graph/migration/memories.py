"""What changes inside each memory, whether it was in a store or comes from an export."""

from functools import partial
from typing import Protocol

from ..engine.system_tables import Head, Watermark
from ..kinds.records.kind import RECORDS
from ..kinds.sentences.kind import SENTENCES
from ..stores.backend import Transaction
from .goals import upgrade_goals
from .sources import join_parts
from .streams import upgrade_history, upgrade_streams


class MemoryStep(Protocol):
    def __call__(self, tx: Transaction, head: Head, cursor: str) -> tuple[Head, str | None]:
        """Do one batch in one memory, as `Step.batch` does. Also return the head, whose watermarks may change."""
        ...


MEMORY_STEPS: dict[str, MemoryStep] = {
    "joining the parts of large documents": partial(join_parts, SENTENCES),
    "joining the parts of large tables": partial(join_parts, RECORDS),
    "converting the history of streams": upgrade_history,
    "converting streams": upgrade_streams,
    "counting the tries of goals": upgrade_goals,
}


def unwoven(mark: Watermark) -> Watermark:
    """Return the watermark of sentences once their graph is dropped. Vectors are on the episodes, so they stay."""
    return Watermark(0, mark.erased, {name: n for name, n in mark.counters.items() if name.startswith("encoded ")})
