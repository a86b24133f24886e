"""Memories: the Python API."""
