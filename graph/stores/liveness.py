"""Telling a Neo4j that has stopped answering from one that is at work.

A statement may rightly wait long for a lock, so no fixed timeout will do. Instead, whenever a connection has been
silent for a while, a new one asks the server whether it is there, and working for the silent one.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import neo4j
from neo4j.exceptions import DriverError, Neo4jError

from ..errors import UnavailableError

SILENCE_SECONDS = 1.5
CONNECT_SECONDS = 4
_FRESH_SECONDS = 1
"""How long the outcome of asking stands."""
_IDLE_ROUNDS = 3
"""How often in a row the server may be seen doing nothing for a silent connection: data can be on its way."""

_WORKING = "SHOW TRANSACTIONS YIELD connectionId, currentQuery, status WHERE currentQuery <> '' OR status <> 'Running'"


class Liveness:
    """Watches the connections of a driver. It runs on their own threads, and costs nothing while they are answered."""

    def __init__(self, open_driver: Callable[[], neo4j.Driver], database: str) -> None:
        self._open_driver, self._database = open_driver, database
        self._asking = threading.Lock()
        self._asked_at = -float("inf")
        self._away = self._suspected = False
        self._working: set[str] | None = None
        """The connections that the server was working for, if it said."""

    def watched_driver(self) -> neo4j.Driver:
        return _with_timeouts(self._open_driver(), self._patience)

    def demand_presence(self) -> None:
        """Fail at once while the server is known to be silent, so that callers do not wait for it one after another."""
        if self._suspected and not (self._away and self._asking.locked()):
            self._ask()
        if self._away:
            raise UnavailableError("Neo4j has stopped answering.")

    def suspect(self) -> None:
        """Have the next caller ask before it waits, since a call has failed slowly."""
        self._suspected = True

    def _patience(self, connection_id: str, rounds: int) -> int:
        """Return how many more rounds of silence a connection is given, which had this many left."""
        self._ask()
        if self._away:
            return 0
        working = self._working
        return _IDLE_ROUNDS if working is None or connection_id in working else rounds - 1

    def _ask(self) -> None:
        with self._asking:
            if time.monotonic() - self._asked_at < _FRESH_SECONDS:
                return
            away, working = True, None
            with suppress(DriverError, Neo4jError), _with_timeouts(self._open_driver(), _less_patience) as driver:
                driver.verify_connectivity()
                away = False
                with driver.session(database=self._database) as session:
                    working = set(session.run(_WORKING).value("connectionId"))
            self._away, self._suspected, self._working, self._asked_at = away, away, working, time.monotonic()


def _less_patience(_: str, rounds: int) -> int:
    return rounds - 1


def _with_timeouts(driver: neo4j.Driver, patience: Callable[[str, int], int]) -> neo4j.Driver:
    """Make a driver's connections ask, after each round of silence, whether to go on. It has no setting for this."""
    pool: Any = driver._pool
    open_connection = pool.opener

    def opener(*arguments: Any) -> Any:
        connection = open_connection(*arguments)
        connection.socket._socket = _Socket(connection.socket._socket, partial(patience, connection.connection_id))
        return connection

    pool.opener = opener
    return driver


class _Socket:
    """A socket whose blocking calls wake up after each round of silence."""

    def __init__(self, socket: Any, patience: Callable[[int], int]) -> None:
        self._socket, self._patience = socket, patience
        self._given_up = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._socket, name)

    def settimeout(self, seconds: float | None) -> None:
        seconds = 0 if seconds == 0 else SILENCE_SECONDS
        if seconds != self._socket.gettimeout():
            self._socket.settimeout(seconds)

    def recv_into(self, buffer: Any, size: int) -> int:
        return self._patiently(self._socket.recv_into, buffer, size)

    def sendall(self, data: Any) -> None:
        sent = 0
        while sent < len(data):
            with memoryview(data)[sent:] as rest:
                sent += self._patiently(self._socket.send, rest)

    def _patiently(self, call: Callable[..., int], *arguments: Any) -> int:
        rounds = _IDLE_ROUNDS
        while not self._given_up:
            try:
                return call(*arguments)
            except TimeoutError:
                rounds = self._patience(rounds)
                self._given_up = not rounds
        raise TimeoutError
