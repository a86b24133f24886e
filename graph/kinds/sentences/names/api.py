"""The Python API for names."""

from .... import limits
from ....engine.gateway import MemoryHandle
from ....validation import check_count, check_name, check_text
from ..kind import SENTENCES
from .lookup import NameLookup
from .types import Connection, NameCount, NameInfo

MOST_HOPS = 8
MOST_CONNECTIONS = 100


class NameApi(MemoryHandle):
    """The people, places and things in a memory's sentences. None of this waits for weaving, or needs it."""

    def names(self, prefix: str = "", limit: int = 30) -> list[NameCount]:
        """Return the most used names, or those of them with a word that begins with `prefix`."""
        check_text("prefix", prefix, limits.NAME_CHARACTERS, blank=True)
        check_count("limit", limit)
        with self._gateway.snapshot(SENTENCES) as seen, seen.view.index.memos:
            return NameLookup(self.name, seen.view).most_used(prefix, limit)

    def name_info(self, name: str, limit: int = 20) -> NameInfo | None:
        """Return a name's latest sentences and the names that they link it to, or None if no sentence has it."""
        check_name("name", name)
        check_count("limit", limit)
        with self._gateway.snapshot(SENTENCES) as seen, seen.view.index.memos:
            return NameLookup(self.name, seen.view).describe(name, limit)

    def connection(self, start: str, end: str, *, hops: int = 4, limit: int = 3) -> list[Connection]:
        """Return the shortest chains, of up to `hops` sentences, that lead from one name to another."""
        check_name("The first name", start)
        check_name("The second name", end)
        check_count("hops", hops, MOST_HOPS)
        check_count("limit", limit, MOST_CONNECTIONS)
        with self._gateway.snapshot(SENTENCES) as seen, seen.view.index.memos:
            return NameLookup(self.name, seen.view).connect(start, end, hops, limit)
