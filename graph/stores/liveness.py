"""Telling a Neo4j that has stopped answering from one that is at work.

A statement may rightly wait long for a lock, so no fixed timeout will do. Instead, whenever a connection has been
silent for a while, a new one asks the server whether it is there, and working for the silent one. It also ends
a transaction of pulsemem's that holds others up and has stopped, as that of a frozen or cut-off server has.
"""

import re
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
_RETURN_SECONDS = 1
_IDLE_ROUNDS = 3
"""How often in a row the server may be seen doing nothing for a silent connection: data can be on its way."""

STALLED_SECONDS = 5
"""How long a transaction that others wait for may do nothing."""

BRIEF = {"pulsemem": "brief"}
"""The metadata of a transaction that can be ended and run again. No other is ever ended."""

_TRANSACTIONS = "SHOW TRANSACTIONS YIELD transactionId, connectionId, currentQuery, status, metaData, pageHits"


class Liveness:
    """Watches the connections of a driver. It costs nothing while they are answered."""

    def __init__(self, open_driver: Callable[[], neo4j.Driver], database: str) -> None:
        self._open_driver, self._database = open_driver, database
        self._lock = threading.Lock()
        self._asking = threading.Thread()
        self._began_at = self._asked_at = -float("inf")
        self._away = self._suspected = False
        self._working: set[str] | None = None
        """The connections that the server was working for, if it said."""
        self._stalled: dict[tuple[str, int], float] = {}
        """When each idle transaction that holds others up was first seen, by its id and how much it had read."""

    def watched_driver(self) -> neo4j.Driver:
        return _with_timeouts(self._open_driver(), self._patience)

    def demand_presence(self) -> None:
        """Fail at once while the server is known to be silent, so that callers do not wait for it one after another."""
        if self._suspected:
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
        """Wait for a fresh answer. If the server was away, wait only as long as one that is back needs."""
        with self._lock:
            if not self._asking.is_alive():
                if time.monotonic() - self._asked_at < _FRESH_SECONDS:
                    return
                self._asking, self._began_at = threading.Thread(target=self._probe, daemon=True), time.monotonic()
                self._asking.start()
            asking, left = self._asking, self._began_at + _RETURN_SECONDS - time.monotonic()
        asking.join(left if self._away else None)

    def _probe(self) -> None:
        away, working = True, None
        failures = DriverError, Neo4jError, BufferError
        with suppress(*failures), _with_timeouts(self._open_driver(), _less_patience) as driver:
            driver.verify_connectivity()
            away = False
            with driver.session(database=self._database) as session:
                transactions = session.run(_TRANSACTIONS).data()
                working = {each["connectionId"] for each in transactions if not _is_idle(each)}
                self._end_stalled(session, transactions)
        self._away, self._suspected, self._working, self._asked_at = away, away, working, time.monotonic()

    def _end_stalled(self, session: neo4j.Session, transactions: list[dict[str, Any]]) -> None:
        now = time.monotonic()
        awaited = {word for each in transactions for word in re.findall(r"[\w.-]+", each["status"])}
        stalled = [
            (each["transactionId"], each["pageHits"])
            for each in transactions
            if each["transactionId"] in awaited and each["metaData"] == BRIEF and _is_idle(each)
        ]
        self._stalled = {state: self._stalled.get(state, now) for state in stalled}
        if due := [name for (name, _), since in self._stalled.items() if now - since >= STALLED_SECONDS]:
            session.run("TERMINATE TRANSACTIONS $due", due=due).consume()


def _is_idle(transaction: dict[str, Any]) -> bool:
    return not transaction["currentQuery"] and transaction["status"] == "Running"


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
