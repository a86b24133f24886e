"""A Python client for a running server, with the embedded API's names, results and errors."""

from .connection import AsyncClient, Client
from .memories import AsyncRemoteMemory, RemoteMemory

__all__ = ["AsyncClient", "AsyncRemoteMemory", "Client", "RemoteMemory"]
