"""The two stores, and the choice between them."""

from pathlib import Path

from ..errors import BadInputError, NotFoundError
from .backend import Backend


def open_backend(location: str, create: bool = True) -> Backend:
    """Open Neo4j for a URL, and SQLite for a path."""
    scheme, is_url, _ = location.partition("://")
    if is_url:
        if scheme.partition("+")[0] not in ("neo4j", "bolt"):
            raise BadInputError(f"A store is a file's path or a neo4j:// or bolt:// URL, not a {scheme}:// URL.")
        from .neo4j import Neo4jBackend  # The driver takes a while to import.

        return Neo4jBackend(location)

    from .sqlite import SqliteBackend

    if location in ("", ":memory:"):
        raise BadInputError("The embedded store needs a file's path; use a temporary folder for a throwaway one.")
    path = Path(location).expanduser().absolute()
    if not (path.parent if create else path).exists():
        raise NotFoundError(f"The folder {path.parent} does not exist." if create else f"There is no store at {path}.")
    return SqliteBackend(path)
