"""How often the `pulsemem` program looks for reference cycles. The library leaves that to its host."""

import atexit
import gc


def collect_as_a_command() -> None:
    """Collections among the libraries' objects, at import and at exit, would be a quarter of a quick command."""
    gc.set_threshold(300_000)
    atexit.register(gc.freeze)


def collect_as_a_server() -> None:
    """Call this once started. A collection stops every thread, so it leaves out the objects that exist by now."""
    gc.freeze()
    gc.set_threshold(10_000)  # At Python's default, every batch of questions starts several.
