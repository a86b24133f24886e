"""The driver's errors as our own. Neo4j's messages can quote stored text, so they are matched but never shown."""

import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from neo4j.exceptions import AuthError, DriverError, Neo4jError

from ..errors import TransientError, UnavailableError
from .backend import ReadOnlyError, TransactionTooLargeError

OLDEST_VERSION = (5, 26)

_READ_ONLY = ("ForbiddenOnReadOnlyDatabase", "WriteOnReadOnlyAccessDatabase", "Statement.AccessMode")
_TIMED_OUT = ("TransactionTimedOut", "TransactionTimedOutClientConfiguration", "LockClientStopped")
_RACES = ("EntityNotFound", "EquivalentSchemaRuleAlreadyExists", "IndexAlreadyExists", "ConstraintAlreadyExists")
_UNUSABLE = ("Neo.ClientError.Security", "Neo.ClientError.Database", "Neo.DatabaseError")


class MemoryPoolFullError(TransientError):
    """The memory that all of Neo4j's transactions share is used up."""


class TimedOutError(TransientError):
    """Neo4j ended a transaction at its time limit."""


@contextmanager
def translated(database: str | None) -> Iterator[None]:
    """Raise the driver's errors as ours, except those that show a fault in our own statements."""
    named = "the user's home database" if database is None else f"the database {database!r}"
    try:
        with translated_read_only():
            yield
    except Neo4jError as error:
        if ours := _from_server(error, named):
            raise ours from error
        raise
    except DriverError as error:
        raise _from_driver(error, named) from error


@contextmanager
def translated_read_only() -> Iterator[None]:
    """Raise only the refusal of a read-only database as our own error."""
    try:
        yield
    except Neo4jError as error:
        if error.code.endswith(_READ_ONLY):
            raise ReadOnlyError("The Neo4j database is read-only, as a full Aura instance is.") from error
        raise


def require_version(agent: str) -> None:
    """Refuse an older server at once. It would refuse the statements one by one, as bad syntax."""
    if (found := re.search(r"Neo4j/(\d+)\.(\d+)", agent)) and tuple(map(int, found.groups())) < OLDEST_VERSION:
        oldest = ".".join(map(str, OLDEST_VERSION))
        raise UnavailableError(f"The server is {found[0]}: upgrade it to {oldest} or newer.")


def _from_server(error: Neo4jError, database: str) -> UnavailableError | None:
    code, message = error.code, error.message or ""
    if isinstance(error, AuthError):
        return UnavailableError("Neo4j refused the login: set NEO4J_USERNAME and NEO4J_PASSWORD.")
    if code.endswith("DatabaseNotFound"):
        return UnavailableError(f"Neo4j does not have {database}: create it, or name another in NEO4J_DATABASE.")
    if code.endswith("DatabaseUnavailable"):
        return TransientError(f"Neo4j has not started {database}: start it, or name another in NEO4J_DATABASE.")
    if code.endswith("TransactionHookFailed"):
        if quota := re.search(r"size limit of (\d+ (?:nodes|relationships))", message):
            return UnavailableError(f"The Neo4j database has reached its quota of {quota[1]}: delete data or raise it.")
        return UnavailableError(f"A trigger or quota in Neo4j refused the write ({code}).")
    if "Memory" in code:
        # Neo4j calls all of these transient, but only a pool that transactions share can have room on the next try.
        sort = MemoryPoolFullError if "total.max" in message else TransactionTooLargeError
        return sort("Neo4j ran out of transaction memory: give it a larger heap, or raise its limit on that memory.")
    if code.endswith(_TIMED_OUT):
        return TimedOutError("Neo4j ended the work, which took too long or waited for a lock.")
    if error.is_retryable() or code.endswith((*_RACES, "Terminated")):
        return TransientError(f"Neo4j could not finish the work ({code}).")
    if code.startswith(_UNUSABLE):
        return UnavailableError(f"Neo4j cannot use {database} ({code}).")
    return None


def _from_driver(error: DriverError, database: str) -> UnavailableError:
    require_version(str(error))  # The driver itself refuses a much older server, and names it.
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, Neo4jError) and (ours := _from_server(cause, database)):
            return ours
        if isinstance(cause, ssl.SSLCertVerificationError):
            return UnavailableError(
                f"Neo4j's TLS certificate is not trusted ({cause.verify_message}). "
                "Name its authority's file in SSL_CERT_FILE, or use neo4j+ssc:// for one that is self-signed."
            )
    if any(isinstance(cause, ssl.SSLError) or "establish encrypted connection" in str(cause) for cause in causes):
        return TransientError("The TLS handshake with Neo4j failed. If it has no TLS, use neo4j:// or bolt://.")
    if any("handshake response" in str(cause) for cause in causes):
        return TransientError("Neo4j cannot be reached: the handshake got no answer. If it needs TLS, use neo4j+s://.")
    return TransientError("Neo4j cannot be reached.")


def _causes(error: BaseException) -> Iterator[BaseException]:
    yield error
    if isinstance(error, BaseExceptionGroup):
        for each in error.exceptions:
            yield from _causes(each)
    if error.__cause__:
        yield from _causes(error.__cause__)
