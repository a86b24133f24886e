"""Adapters for app frameworks. Each needs its own extra, and takes an embedded memory or one on a server."""
