"""Gives every error a code, and hides the details of unexpected ones."""

import logging
from collections.abc import Sequence
from typing import Any

from graphql import GraphQLError

from ..graph import BadInputError, PulsememError
from ..graph.errors import describe_fault

_log = logging.getLogger("pulsemem")

_LONGEST_MESSAGE = 1_000
_MOST_ERRORS = 100


def format_errors(errors: Sequence[GraphQLError]) -> list[dict[str, Any]]:
    """Return the first errors as a response holds them."""
    return [_format(error) for error in errors[:_MOST_ERRORS]]


def format_failure(cause: BaseException, where: object = "a request") -> dict[str, Any]:
    """Return an exception as a response holds it. An unexpected one is logged, and its details are hidden."""
    if not isinstance(cause, PulsememError):
        _log.error("Unexpected error in %s: %s", where, describe_fault(cause))
        cause = PulsememError("Unexpected error; the server's log says where.")
    return {"message": str(cause), "extensions": {"code": cause.code}}


def _format(error: GraphQLError) -> dict[str, Any]:
    cause = error.original_error or error
    # A GraphQLError that points at input means that the request does not fit the schema.
    is_invalid = error.path is None or (isinstance(cause, GraphQLError) and cause.nodes)
    if is_invalid and not isinstance(cause, PulsememError):
        message = error.message
        if len(message) > _LONGEST_MESSAGE:  # The message quotes the input, which can be long.
            message = f"{message[: _LONGEST_MESSAGE // 2]} … {message[-_LONGEST_MESSAGE // 2 :]}"
        cause = BadInputError(message)
    field = getattr(error.nodes[0], "name", None) if error.nodes else None
    return {**error.formatted, **format_failure(cause, field and field.value)}
