"""GraphQL types and thin resolvers over the Python API, and running a request against them."""

from .documents import Documents, InvalidQueryError
from .questions import ask_together
from .requests import Request
from .root import schema

__all__ = ["Documents", "InvalidQueryError", "Request", "ask_together", "schema"]
