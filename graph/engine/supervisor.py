"""Keeping a consolidation worker running beside a long-lived process."""

import logging
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_log = logging.getLogger("pulsemem")

_RESTART_SECONDS = 1
_POLL_SECONDS = 0.1


@contextmanager
def supervised_worker(location: str, memory_budget: int) -> Iterator[None]:
    """Run the worker in a child process, so that placement does not fight requests for the GIL; restart it if it dies.

    The child exits when its standard input closes, which also happens when this process is killed.
    """
    stopping = threading.Event()

    def supervise() -> None:
        command = [sys.executable, "-P", "-m", "pulsemem.graph.worker", location, str(memory_budget)]
        while not stopping.is_set():
            # In a session of its own, so that Ctrl-C reaches only the parent, which then ends it.
            with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as child:
                while child.poll() is None and not stopping.wait(_POLL_SECONDS):
                    pass
            if not stopping.wait(_RESTART_SECONDS):
                _log.warning("The consolidation worker ended with status %s; restarting it.", child.returncode)

    supervisor = threading.Thread(target=supervise, name="pulsemem-supervisor", daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()
