"""Running a format's library in a process of its own, under limits on memory and time that follow the file's size.

No check beforehand can tell what a PDF or a workbook will expand to, and a library that crashes ends only that process.
"""

import multiprocessing
import signal
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from typing import Any, TypeVar, cast

import psutil

from ...graph import BadInputError, TooLargeError, UnavailableError
from .archives import check_unpacked, counted_size

Content = TypeVar("Content")
Result = TypeVar("Result")

_LEAST_BYTES = 300_000_000
_BYTES_PER_BYTE = 300
_LEAST_SECONDS = 10
_SECONDS_PER_BYTE = 60e-6
_POLL_SECONDS = 0.02
_LONGEST_WAIT = 20

_lock = threading.Lock()


def run_isolated(convert: Callable[[Content], Result], content: Content, size: int, what: str) -> Result:
    """Return `convert(content)`, for a function that is defined at the top of a module."""
    if not _lock.acquire(timeout=_LONGEST_WAIT):
        raise UnavailableError("Other files are being read; try again.")
    try:
        return _run(convert, content, counted_size(size), what)
    finally:
        _lock.release()


def _run(convert: Callable[[Content], Result], content: Content, size: int, what: str) -> Result:
    process, pipe = _worker()
    try:
        most_bytes = process.memory_info().rss + _LEAST_BYTES + _BYTES_PER_BYTE * size
        most_seconds = sum(process.cpu_times()[:2]) + _LEAST_SECONDS + _SECONDS_PER_BYTE * size
        pipe.send((convert, content))
        while not pipe.poll(_POLL_SECONDS):
            if process.memory_info().rss > most_bytes or sum(process.cpu_times()[:2]) > most_seconds:
                raise TooLargeError("It unpacks to far more than its size allows: reading it was stopped.")
        result, fault = pipe.recv()
    except BaseException as error:
        _worker.cache_clear()
        with suppress(psutil.Error):
            process.kill()
        if isinstance(error, EOFError | OSError | psutil.Error):
            raise BadInputError(f"It cannot be read as {what}: the reader crashed.") from None
        raise
    if fault is not None:
        raise fault if isinstance(fault, BadInputError) else BadInputError(f"It cannot be read as {what}: {fault}.")
    check_unpacked(len(result) if isinstance(result, str) else 0, size)
    return cast(Result, result)


@cache
def _worker() -> tuple[psutil.Process, Any]:
    """Start the process. It serves one file after another, and ends with its parent."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    return psutil.Process(process.pid), ours


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore")
    with suppress(EOFError, OSError):
        while True:
            convert, content = pipe.recv()
            try:
                answer = convert(content), None
            except BadInputError as error:
                answer = None, error
            except Exception as error:  # The libraries have no common class for their errors.
                answer = None, str(error)[:200].rstrip(".") or type(error).__name__
            pipe.send(answer)
