"""Small reads from Neo4j on a request's own thread, which saves about a third of their time.

It is only a shortcut. A read that meets any trouble is cancelled, and its caller repeats it on the driver's thread.
"""

import asyncio
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, LiteralString, cast

import neo4j
from neo4j.exceptions import DriverError, Neo4jError

SECONDS = 0.5
"""A read that takes longer is cancelled."""
NEAR_SECONDS = 0.02
NEAR_QUERIES = 8
"""A connection of its own pays only for a program that keeps asking a Neo4j that is near. So this many ordinary
queries must have been this quick, at the start and again after each failure."""

_FAILURES = (DriverError, Neo4jError, OSError)


class QuickReads:
    """A driver with an event loop of its own, which one caller at a time runs until its read ends."""

    def __init__(self, open_driver: Callable[[], neo4j.AsyncDriver]) -> None:
        self._open_driver = open_driver
        self._driver: neo4j.AsyncDriver | None = None
        self._loop, self._lock = asyncio.new_event_loop(), threading.Lock()
        self._near_queries = 0

    def note_query(self, seconds: float) -> None:
        """Take note of how long an ordinary query took."""
        self._near_queries += seconds < NEAR_SECONDS

    def try_read(self, database: str, statement: str, parameters: Mapping[str, Any]) -> list[tuple[Any, ...]] | None:
        """Return a statement's rows. Return None if it fails or is slow, or if the loop cannot be run here and now."""
        if self._near_queries < NEAR_QUERIES or not _may_run_a_loop() or not self._lock.acquire(blocking=False):
            return None
        try:
            if not self._loop.is_closed():
                return self._loop.run_until_complete(self._read(database, statement, parameters))
        except _FAILURES:
            self._disconnect()
        finally:
            self._lock.release()
        return None

    def close(self) -> None:
        """Call this from a thread that runs no event loop."""
        with self._lock:
            self._disconnect()
            self._loop.close()

    async def _read(self, database: str, statement: str, parameters: Mapping[str, Any]) -> list[tuple[Any, ...]]:
        self._driver = self._driver or self._open_driver()
        # A session has write access by default, so it goes to a cluster's leader.
        async with asyncio.timeout(SECONDS), self._driver.session(database=database) as session:
            result = await session.run(cast(LiteralString, statement), dict(parameters))
            return [tuple(record) async for record in result]

    def _disconnect(self) -> None:
        driver, self._driver, self._near_queries = self._driver, None, 0
        if driver:
            with suppress(*_FAILURES):
                self._loop.run_until_complete(_close(driver))


async def _close(driver: neo4j.AsyncDriver) -> None:
    async with asyncio.timeout(SECONDS):
        await driver.close()


def _may_run_a_loop() -> bool:
    """The main thread may not, since a signal's exception could strike inside the loop and leave it broken."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return threading.current_thread() is not threading.main_thread()
    return False
