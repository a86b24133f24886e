"""GraphQL types and thin resolvers over the Python API."""

from .common import Context
from .root import schema

__all__ = ["Context", "schema"]
