"""The kinds of item that a memory holds. Each has its tables, its API, a view and a graph builder."""
