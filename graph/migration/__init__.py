"""Bringing a store or an export of format 1 up to the present format. No other package knows format 1."""

from .exports import upgrade_imported, upgraded_lines
from .stores import open_format, upgrade_memories, weave_again

__all__ = ["open_format", "upgrade_imported", "upgrade_memories", "upgraded_lines", "weave_again"]
