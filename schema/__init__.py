"""GraphQL types and thin resolvers over the Python API, and running a request against them."""

from .documents import Documents, InvalidQueryError
from .requests import Request
from .root import schema

__all__ = ["Documents", "InvalidQueryError", "Request", "schema"]
