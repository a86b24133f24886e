"""What the soak starts and breaks: two servers, and a Neo4j of its own behind a relay, or a SQLite file."""

import resource
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from functools import partial

import psutil

from ..neo4j_server import DEFAULT_RELEASE, RELEASES, free_ports, run_neo4j
from ..relay import Relay

PULSEMEM = [sys.executable, "-m", "pulsemem.server"]
_OUTAGE_SECONDS = 2
_SMALL_DISK_BYTES = 256 << 20


def wait_for(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(0.02)


class Rig(ExitStack):
    """Each fault is a method, which returns once its cause is gone. It restarts only what it killed."""

    def __init__(self, folder, kind, chance):
        super().__init__()
        self._folder, self._kind, self._chance = folder, kind, chance
        *self._ports, self._bolt_port = free_ports(0, 0, 0)
        self.urls = [f"http://127.0.0.1:{port}" for port in self._ports]
        self._servers = {}
        self.faults = {"Server killed": self._kill_server, "Worker killed": self._kill_worker}

    def start(self):
        if self._kind == "neo4j":
            self.location = self._start_neo4j().url
            self._relay = Relay(self.location)
            self.callback(self._relay.close)
            self._served = self._relay.url
            self.faults |= {
                "Cut before a commit": partial(self._cut, "before"),
                "Cut after a commit": partial(self._cut, "after"),
                "Neo4j killed": self._kill_neo4j,
                "Neo4j silent": self._silence,
                "Cut off with a lock held": partial(self._cut, "stranded"),
            }
        else:
            self.location = self._served = str(self._folder / "soak.db")
            small = psutil.disk_usage(self._folder).total <= _SMALL_DISK_BYTES
            self.faults |= {"Disk full": self._fill_disk} if small else {"Writes to files refused": self._limit_files}
        self.callback(self.stop_servers)
        self._start_servers(0, 1)

    def stop_servers(self):
        while self._servers:
            with self._servers.popitem()[1] as server:
                server.terminate()

    def _start_servers(self, *numbers):
        for number in numbers:
            command = [*PULSEMEM, "serve", "--store", self._served, "--port", str(self._ports[number])]
            self._servers[number] = subprocess.Popen(command, stdout=subprocess.PIPE)
        for number in numbers:
            if not self._servers[number].stdout.readline():
                raise RuntimeError("A server did not start.")

    def _start_neo4j(self):
        running = run_neo4j(self._folder / "neo4j", RELEASES[DEFAULT_RELEASE], (self._bolt_port, 0), auth=False)
        self._neo4j = self.enter_context(running)
        self.callback(self._neo4j.process.kill)
        return self._neo4j

    def _kill_server(self):
        number = self._chance.randrange(2)
        with self._servers[number] as server:
            server.kill()
        self._start_servers(number)

    def _kill_worker(self):
        server = psutil.Process(self._servers[self._chance.randrange(2)].pid)

        def killed():
            with suppress(psutil.Error, StopIteration):
                next(child for child in server.children() if "pulsemem.graph.worker" in child.cmdline()).kill()
                return True

        wait_for(killed, "a worker")

    def _cut(self, how):
        self._relay.cuts.append(how)
        wait_for(lambda: not self._relay.cuts, "a commit")

    def _kill_neo4j(self):
        self._neo4j.process.kill()
        self._neo4j.process.wait()
        self._start_neo4j()

    def _silence(self):
        """Pause Neo4j for longer than a request waits for it."""
        process = psutil.Process(self._neo4j.process.pid)
        process.suspend()
        time.sleep(20)
        process.resume()

    def _fill_disk(self):
        ballast, until = self._folder / "ballast", time.monotonic() + 3 * _OUTAGE_SECONDS
        with ballast.open("wb", buffering=0) as file:
            while time.monotonic() < until:  # Whatever comes free is taken too.
                try:
                    file.write(bytes(1 << 20))
                except OSError:
                    time.sleep(0.005)
        ballast.unlink()

    def _limit_files(self):
        """Stand in for a full disk, where there is no small one: Linux refuses the servers every write to a file."""
        for limit, seconds in ((0, _OUTAGE_SECONDS), (resource.RLIM_INFINITY, 0)):
            for server in (psutil.Process(each.pid) for each in self._servers.values()):
                server.rlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
                for child in server.children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        child.rlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
            time.sleep(seconds)
