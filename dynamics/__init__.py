"""The algorithms, on arrays: no I/O, no threads, no clock."""
