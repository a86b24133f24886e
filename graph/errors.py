"""The one family of errors. Each carries the code that the GraphQL API reports."""

import traceback
from pathlib import Path
from typing import ClassVar


class PulsememError(Exception):
    """An error whose message names its cause and is fit to show to the caller."""

    code: ClassVar[str] = "INTERNAL"


class BadInputError(PulsememError, ValueError):
    """The input is not valid. Nothing was changed."""

    code = "BAD_INPUT"


class TooLargeError(BadInputError):
    """The input is past a stated limit. Nothing was changed."""

    code = "TOO_LARGE"


class NotFoundError(PulsememError, LookupError):
    """What the call names does not exist."""

    code = "NOT_FOUND"


class ConflictError(PulsememError):
    """The call contradicts what is stored. Nothing was changed."""

    code = "CONFLICT"


class UnauthenticatedError(PulsememError):
    """The caller has no API key, or one that is not good."""

    code = "UNAUTHENTICATED"

    def __init__(self, message: str = "An API key is needed: send it as `Authorization: Bearer KEY`.") -> None:
        super().__init__(message)


class ForbiddenError(PulsememError):
    """The caller may not do this. Nothing was changed."""

    code = "FORBIDDEN"


class UnavailableError(PulsememError):
    """The store cannot be used now."""

    code = "UNAVAILABLE"


class DamagedError(UnavailableError):
    """A memory's nodes were changed from outside. `pulsemem repair` mends it."""


class TransientError(UnavailableError):
    """A failure that another try may get past. If it was raised by a commit, the commit may have happened."""


def describe_fault(error: BaseException) -> str:
    """Describe an error for a log. Only our own messages are shown, since another's may quote stored text."""
    if isinstance(error, PulsememError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    where = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{where}"
