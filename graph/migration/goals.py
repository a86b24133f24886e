"""Upgrading the goals of a memory."""

from ..engine.system_tables import Head
from ..stores.backend import Transaction


def upgrade_goals(tx: Transaction, head: Head, cursor: str) -> tuple[Head, str | None]:
    """Upgrade one batch from a cursor, which is empty at first. Return the head after it, and the next cursor."""
    return head, None
