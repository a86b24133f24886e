"""A running server, and a client that takes little of the processor from it."""

import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Self

import orjson
import psutil

PULSEMEM = [sys.executable, "-m", "pulsemem.server"]
ASK = """query($m: String!, $q: String!) {
  askQuestion(memory: $m, question: $q) { confidence matches { score sentence { id text } } } }"""
HEALTH, METRICS = (f"GET /{path} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode() for path in ("healthz", "metrics"))

_POST = b"POST /graphql HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def request(query: str, **variables: Any) -> bytes:
    """Return a whole GraphQL request, so that building it is not timed."""
    body = orjson.dumps({"query": query, "variables": variables})
    return _POST % (len(body), body)


class Client:
    """One connection that is kept alive. The server closes one that is idle for five seconds."""

    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self, message: bytes) -> bytes:
        """Return the response's body, and raise if the request failed."""
        self._socket.sendall(message)
        received = self._receive()
        while b"\r\n\r\n" not in received:
            received += self._receive()
        head, _, start = received.partition(b"\r\n\r\n")
        body, length = bytearray(start), int(_LENGTH.search(head)[1])
        while len(body) < length:
            body += self._receive()
        if not head.startswith(b"HTTP/1.1 200") or b'"errors":' in body:
            raise RuntimeError(f"A request failed: {body[:300].decode(errors='replace')}")
        return bytes(body)

    def seconds(self, message: bytes) -> float:
        began = time.perf_counter()
        self.send(message)
        return time.perf_counter() - began

    def data(self, query: str, **variables: Any) -> Any:
        return orjson.loads(self.send(request(query, **variables)))["data"]

    def _receive(self) -> bytes:
        if not (received := self._socket.recv(1 << 16)):
            raise ConnectionError("The server closed the connection.")
        return received

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()


class Server:
    def __init__(self, pid: int, port: int) -> None:
        self.process, self.port = psutil.Process(pid), port

    def connect(self) -> Client:
        return Client(self.port)


def peak_bytes(process: psutil.Process) -> int:
    """Return the most that was ever resident on Linux, and elsewhere what is now."""
    status = Path(f"/proc/{process.pid}/status")
    if not status.exists():
        return process.memory_info().rss
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1])


@contextmanager
def running(command: Sequence[str]) -> Iterator[Server]:
    """Run a server whose first line of output holds its URL, as in http://127.0.0.1:8000/graphql."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not (port := re.search(r":(\d+)/", process.stdout.readline())):
                raise RuntimeError(f"This did not start: {' '.join(command)}")
            yield Server(process.pid, int(port[1]))
        finally:
            process.terminate()


def serving(location: str, *options: str) -> AbstractContextManager[Server]:
    """Run `pulsemem serve`. Its worker consolidates whatever is pending in the store."""
    return running([*PULSEMEM, "serve", "--store", location, "--port", "0", *options])
