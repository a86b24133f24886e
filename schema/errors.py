"""Giving every error a code, and hiding the details of unexpected ones."""

import logging

from graphql import GraphQLError

from ..graph import BadInputError, PulsememError
from ..graph.errors import describe_fault

_log = logging.getLogger("pulsemem")

_LONGEST_MESSAGE = 1_000


def code_error(error: GraphQLError) -> None:
    """Set an error's `extensions.code`, and replace the message of one that we did not mean to raise."""
    cause = error.original_error or error
    if isinstance(cause, PulsememError):
        code = cause.code
    elif error.path is None or isinstance(cause, GraphQLError):  # The request does not fit the schema.
        code = BadInputError.code
        if len(error.message) > _LONGEST_MESSAGE:  # It quotes the input.
            error.message = f"{error.message[: _LONGEST_MESSAGE // 2]} … {error.message[-_LONGEST_MESSAGE // 2 :]}"
    else:
        _log.error("Unexpected error in %s: %s", error.path[0], describe_fault(cause))
        code, error.message = PulsememError.code, "Unexpected error; the server's log says where."
    error.extensions = {"code": code}
