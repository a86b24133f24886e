"""A relay on loopback in front of a Neo4j, which can freeze connections or cut one around a commit."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

_COMMIT = b"\x00\x02\xb0\x12\x00\x00"
"""Bolt's COMMIT message, in its chunk."""
_WRITE_IF = b"= $expected"
"""Part of the statement that commits by itself."""


class Relay:
    """Passes bytes on. A frozen connection stays open and swallows them.

    The next commit meets what is in `cuts`: the connection ends "before" it reaches Neo4j, or "after" Neo4j has
    answered it, or is "stranded": it ends for the client alone, so that Neo4j waits for the commit with its locks held.
    """

    def __init__(self, url):
        self.target = urlsplit(url).hostname, urlsplit(url).port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"bolt://127.0.0.1:{self.listener.getsockname()[1]}"
        self.sockets, self.frozen, self.all_frozen = [], set(), False
        self.cuts, self._unanswered = [], set()
        threading.Thread(target=self.accept, daemon=True).start()

    def close(self):
        for each in (self.listener, *self.sockets):
            hang_up(each)
            each.close()

    def accept(self):
        with suppress(OSError):
            while True:
                client = self.listener.accept()[0]
                try:
                    ends = client, socket.create_connection(self.target)
                except OSError:
                    client.close()
                    continue
                self.sockets += ends
                for direction in (ends, ends[::-1]):
                    direction[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.pass_on, args=direction, daemon=True).start()

    def pass_on(self, source, sink):
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and source not in self._unanswered:
                if self.all_frozen or source in self.frozen:
                    continue
                cut = None
                with suppress(IndexError):
                    due = data == _COMMIT or (_WRITE_IF in data and self.cuts[-1] != "stranded")
                    cut = self.cuts.pop() if due else None
                if cut == "stranded":
                    return hang_up(source)
                if cut == "before":
                    break
                if cut == "after":
                    self._unanswered.add(sink)
                sink.sendall(data)
        hang_up(sink)
        source.close()


def hang_up(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
