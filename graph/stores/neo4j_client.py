"""Blocking calls to Neo4j that end when it stops answering.

The synchronous driver has no setting for how long to wait for an answer, but the asynchronous one can be cancelled.
So the driver runs on an event loop in one thread, and each caller waits for its result with a deadline.
"""

import asyncio
import math
import os
import threading
import time
import weakref
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping
from concurrent import futures
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, LiteralString, TypeVar, cast

import neo4j
from neo4j.exceptions import DriverError, Neo4jError, SessionExpired

from ..errors import TransientError, UnavailableError
from .neo4j_quick_reads import QuickReads

Result = TypeVar("Result")
Rows = list[tuple[Any, ...]]

QUIET_SECONDS = 2
"""A call that has waited this long starts a health check, and so again for as long as it waits."""
HEALTH_CHECK_SECONDS = 8
"""Neo4j counts as silent if it does not answer a health check in this time."""
GRACE_SECONDS = 5
"""If Neo4j has not reported a transaction's timeout this long after it was due, the connection is dead."""

_READ_ONLY_SECONDS = 1
"""How long sessions go to a reader before a writer is looked for again."""
_SILENT = "Neo4j has stopped answering."
_CLOSED = "The store is closed."


class Client:
    """Runs statements for any thread. After `fork()` the child process opens connections of its own."""

    def __init__(self, open_driver: Callable[[], neo4j.AsyncDriver]) -> None:
        self._open_driver = open_driver
        self._loops = [self._start()]
        """The last is this process's. The others are kept because freeing them would close the parent's connections."""

    def query(
        self, database: str | None, statement: str, parameters: Mapping[str, Any], seconds: float | None = None
    ) -> Rows:
        """Run a statement that commits by itself, in one round trip. Neo4j ends it after `seconds`."""
        loop, query = self._available(), neo4j.Query(cast(LiteralString, statement), timeout=seconds)
        opening = partial(loop.open_session, database, lambda session: session.run(query, dict(parameters)))
        began = time.monotonic()
        rows = loop.call(loop.fetch(opening, _rows), seconds)
        loop.quick_reads.note_query(time.monotonic() - began)
        return rows

    def try_quick_read(self, database: str, statement: str, parameters: Mapping[str, Any]) -> Rows | None:
        """Run a small statement that only reads. If this returns None, use `query`, which also reports any fault."""
        loop = self._loops[-1]
        return loop.quick_reads.try_read(database, statement, parameters) if loop.is_fully_usable() else None

    def describe(self, database: str | None) -> tuple[str | None, str]:
        """Return the name of a database, where None stands for the user's home database, and the server's version."""
        loop = self._available()
        opening = partial(loop.open_session, database, lambda session: session.run("RETURN 1"))
        summary = loop.call(loop.fetch(opening, neo4j.AsyncResult.consume))
        return summary.database, summary.server.agent

    @contextmanager
    def transaction(self, database: str, seconds: float) -> Iterator["OpenTransaction"]:
        """Begin a transaction, which Neo4j ends after `seconds`. It is rolled back unless the block commits it."""
        loop = self._available()
        opening = loop.open_session(database, lambda session: session.begin_transaction(timeout=seconds))
        session, tx = loop.call(opening, seconds)
        try:
            yield OpenTransaction(tx, lambda work: loop.call(work, seconds))
        finally:
            # This rolls back what is still open. The caller does not wait for it, since Neo4j may be silent.
            with suppress(UnavailableError):
                loop.submit(loop.close_session(session))

    def close(self) -> None:
        if (loop := self._loops[-1]).pid == os.getpid():
            loop.stop()
            loop.thread.join()

    def _start(self) -> "_DriverLoop":
        loop = _DriverLoop(self._open_driver)
        weakref.finalize(self, loop.stop).atexit = False
        return loop

    def _available(self) -> "_DriverLoop":
        if self._loops[-1].pid != os.getpid():
            self._loops.append(self._start())
        loop = self._loops[-1]
        loop.refuse_if_silent()
        return loop


class OpenTransaction:
    """An explicit transaction of the driver's, with blocking methods."""

    def __init__(self, tx: neo4j.AsyncTransaction, call: Callable[[Coroutine[Any, Any, Any]], Any]) -> None:
        self._tx, self._call = tx, call

    def query(self, statement: str, parameters: Mapping[str, Any]) -> Rows:
        async def run() -> Rows:
            return await _rows(await self._tx.run(cast(LiteralString, statement), dict(parameters)))

        return self._call(run())

    def end(self, commit: bool) -> None:
        """Commit or roll back, unless the transaction has ended already."""
        if not self._tx.closed():
            self._call(self._tx.commit() if commit else self._tx.rollback())


class _DriverLoop:
    """The thread that runs the driver, and what is known of the server's health."""

    def __init__(self, open_driver: Callable[[], neo4j.AsyncDriver]) -> None:
        self.pid = os.getpid()
        self._open_driver, self._driver = open_driver, open_driver()
        self.quick_reads = QuickReads(open_driver)
        self._sessions: dict[neo4j.AsyncSession, neo4j.AsyncDriver] = {}
        self._read_only_until = -math.inf
        self._lock = threading.Lock()
        self._health_check: futures.Future[None] | None = None
        self._checked_at = -math.inf
        self._silent = self._stopped = False
        self._loop, self._stopping = asyncio.new_event_loop(), asyncio.Event()
        self.thread = threading.Thread(target=self._run, name="pulsemem-neo4j", daemon=True)
        self.thread.start()

    def stop(self) -> None:
        if self.pid == os.getpid() and not self._stopped:
            self._stopped = True
            self._loop.call_soon_threadsafe(self._stopping.set)

    def submit(self, work: Coroutine[Any, Any, Result]) -> futures.Future[Result]:
        if not self._stopped and self.pid == os.getpid():
            with suppress(RuntimeError):  # The loop has just been closed.
                return asyncio.run_coroutine_threadsafe(work, self._loop)
        work.close()
        raise UnavailableError(_CLOSED)

    def call(self, work: Coroutine[Any, Any, Result], seconds: float | None = None) -> Result:
        """Wait for work while Neo4j passes its health checks. Cancelling the work closes its connection."""
        deadline = time.monotonic() + (seconds or math.inf) + GRACE_SECONDS
        future: futures.Future[Any] = self.submit(work)
        try:
            while not _ends_within(future, QUIET_SECONDS):
                if not self._silent:
                    futures.wait([future, self._check_health()], return_when=futures.FIRST_COMPLETED)
                if not future.done() and (self._silent or time.monotonic() > deadline):
                    raise TransientError(_SILENT)
            return future.result()
        except futures.CancelledError:
            raise UnavailableError(_CLOSED) from None
        finally:
            future.cancel()

    def is_fully_usable(self) -> bool:
        return self.pid == os.getpid() and not self._silent and time.monotonic() > self._read_only_until

    def refuse_if_silent(self) -> None:
        """Fail quickly while Neo4j is silent, so that the waits of callers in a queue do not add up."""
        if self._silent:
            check = self._check_health()
            futures.wait([check], max(self._checked_at + QUIET_SECONDS - time.monotonic(), 0))
            if self._silent:
                raise UnavailableError(_SILENT)

    async def open_session(
        self, database: str | None, begin: Callable[[neo4j.AsyncSession], Coroutine[Any, Any, Result]]
    ) -> tuple[neo4j.AsyncSession, Result]:
        """Open a session and make its first request.

        Reads go to a cluster's leader too, since bookmarks would not cover a write made through another server.
        Only a read-only database, which has no writer to route to, is read elsewhere.
        """
        if time.monotonic() > self._read_only_until:
            try:
                return await self._open(database, neo4j.WRITE_ACCESS, begin)
            except SessionExpired:
                if not await self._is_read_only(database):
                    raise
                self._read_only_until = time.monotonic() + _READ_ONLY_SECONDS
        return await self._open(database, neo4j.READ_ACCESS, begin)

    async def fetch(
        self,
        opening: Callable[[], Awaitable[tuple[neo4j.AsyncSession, neo4j.AsyncResult]]],
        read_all: Callable[[neo4j.AsyncResult], Awaitable[Result]],
    ) -> Result:
        """Open a session with one statement, read its result to the end, and close the session."""
        session, result = await opening()
        try:
            return await read_all(result)
        finally:
            await self.close_session(session)

    async def close_session(self, session: neo4j.AsyncSession) -> None:
        try:
            with suppress(DriverError, Neo4jError, TimeoutError):
                async with asyncio.timeout(HEALTH_CHECK_SECONDS):
                    await session.close()
        finally:
            session.cancel()
            await self._close_if_unused(self._sessions.pop(session))

    async def _open(
        self, database: str | None, access: str, begin: Callable[[neo4j.AsyncSession], Coroutine[Any, Any, Result]]
    ) -> tuple[neo4j.AsyncSession, Result]:
        session = self._driver.session(database=database, default_access_mode=access)
        self._sessions[session] = self._driver
        try:
            return session, await begin(session)
        except BaseException:
            await self.close_session(session)
            raise

    async def _is_read_only(self, database: str | None) -> bool:
        chosen = "name = toLower($name) OR toLower($name) IN aliases OR ($name IS NULL AND home)"
        statement = f"SHOW DATABASES YIELD name, aliases, home, access WHERE {chosen} RETURN access"
        opening = partial(
            self._open, "system", neo4j.READ_ACCESS, lambda session: session.run(statement, name=database)
        )
        return ("read-only",) in await self.fetch(opening, _rows)

    def _check_health(self) -> futures.Future[Any]:
        """Return the health check that is under way, or start one."""
        with self._lock:
            if self._health_check is None or self._health_check.done():
                self._health_check, self._checked_at = self.submit(self._ping()), time.monotonic()
            return self._health_check

    async def _ping(self) -> None:
        """Ask for no query, since a Neo4j that has just started on a busy machine takes long to plan even one."""
        try:
            with suppress(Neo4jError):  # A refusal is an answer too.
                async with asyncio.timeout(HEALTH_CHECK_SECONDS):
                    await self._driver.verify_connectivity()
            self._silent = False
        except (DriverError, OSError):
            self._silent = True
            # The idle connections may be dead as well, and each would cost a caller another wait.
            old, self._driver = self._driver, self._open_driver()
            await self._close_if_unused(old)

    async def _close_if_unused(self, driver: neo4j.AsyncDriver) -> None:
        if driver is not self._driver and driver not in self._sessions.values():
            await _close(driver)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())
        self.quick_reads.close()

    async def _serve(self) -> None:
        await self._stopping.wait()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for driver in {self._driver, *self._sessions.values()}:
            await _close(driver)


def _ends_within(future: futures.Future[Any], seconds: float) -> bool:
    """This costs less than `futures.wait`."""
    try:
        future.exception(seconds)
    except TimeoutError:
        return False
    return True


async def _close(driver: neo4j.AsyncDriver) -> None:
    with suppress(DriverError, OSError):
        async with asyncio.timeout(QUIET_SECONDS):
            await driver.close()


async def _rows(result: neo4j.AsyncResult) -> Rows:
    return [tuple(record) async for record in result]
