"""Choosing the size of a batch of consolidation."""

import time

_GROWTH = 4
_QUIET_SECONDS = 10
"""Batches stay small for this long after someone was seen writing."""


class BatchSizer:
    """The batches of one backlog grow while no one writes to the store, since small ones rewrite the same rows and
    pages again and again. A writer therefore waits for one large batch at most, and then only for small ones.
    """

    def __init__(self) -> None:
        self._size = 0
        self._revisions: dict[str, int] | None = None
        self._quiet_at = 0.0

    def next_size(self, revisions: dict[str, int], least: int, most: int) -> int:
        """Return the size of the next batch, given the revision of each memory that has or had a backlog."""
        if self._revisions is not None and not revisions.items() <= self._revisions.items():
            self._quiet_at = time.monotonic() + _QUIET_SECONDS
        self._revisions = revisions
        grown = min(_GROWTH * self._size, most) if time.monotonic() >= self._quiet_at else least
        self._size = max(grown, least)
        return self._size
