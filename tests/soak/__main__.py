"""Break things under a mixed load, and then prove that no acknowledged write was lost or doubled."""

import argparse
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import closing, suppress
from itertools import cycle, islice, product
from pathlib import Path

import apsw

from pulsemem.graph import connect

from .clients import KEPT_STEPS, MEMORIES, Clients, UnansweredError
from .rig import PULSEMEM, Rig, wait_for


def recovered(clients):
    """Whether both servers take a write for each memory."""
    with suppress(UnansweredError):
        for server, memory in product((0, 1), (*MEMORIES, "brief")):
            clients.call(server, 'forgetSentences(memory: $m, ids: ["none"])', memory, writing=True)
        return True


def break_things(rig, clients, arguments, chance):
    """Return for each sort of fault the slowest refusal and the time to recover, each time that it was made.

    A request that was under way when the fault came is timed from then.
    """
    results, deadline = defaultdict(list), time.monotonic() + 60 * arguments.minutes
    for name, fault in islice(cycle(rig.faults.items()), arguments.faults):
        if time.monotonic() > deadline:
            clients.wrong.append("The time ran out before the last fault.")
            break
        due = len(clients.acknowledged) + chance.randrange(20, 60)
        wait_for(lambda due=due: len(clients.acknowledged) >= due, "writes")
        earlier, began = len(clients.refusals), time.monotonic()
        fault()
        ended = time.monotonic()
        wait_for(lambda: recovered(clients), f"recovery from: {name}")
        waits = [refused - max(sent, began) for sent, refused in clients.refusals[earlier:]]
        results[name].append((max(waits, default=0), time.monotonic() - ended))
        print(f"{name}: recovered in {results[name][-1][1]:.1f} s", file=sys.stderr)
    return results


def soak(folder, arguments):
    chance, stopping = random.Random(arguments.seed), threading.Event()
    with Rig(folder, arguments.store, chance) as rig:
        rig.start()
        clients = Clients(rig.urls)
        for memory in MEMORIES:
            keep = f'configureStream(memory: $m, name: "pump", settings: {{keepSteps: {KEPT_STEPS}}}) {{ name }}'
            clients.call(0, keep, memory, writing=True)
        threads = [
            threading.Thread(target=clients.run, args=(job, chance.random(), stopping), daemon=True)
            for job in clients.jobs()
        ]
        for thread in threads:
            thread.start()
        try:
            results = break_things(rig, clients, arguments, chance)
        finally:
            stopping.set()
        for thread in threads:
            thread.join()
        for memory in MEMORIES:
            wait_for(lambda m=memory: not clients.call(0, "memory(name: $m) { pending }", m)["pending"], "the workers")
        rig.stop_servers()

        sound = subprocess.run([*PULSEMEM, "check", "--store", rig.location], stdout=sys.stderr).returncode == 0
        if arguments.store == "sqlite":
            with closing(apsw.Connection(rig.location)) as file:
                sound &= file.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        with connect(rig.location) as store:
            lost, doubled = clients.audit(store)

    print("| Fault | Times | Slowest `UNAVAILABLE` | Slowest recovery |\n| --- | --- | --- | --- |")
    for name, times in results.items():
        refusal, recovery = map(max, zip(*times, strict=True))
        print(f"| {name} | {len(times)} | {f'{refusal:.1f} s' if refusal else 'none'} | {recovery:.1f} s |")
    unknown = sum(len(versions) > 1 for versions in clients.possible.values())
    print(f"\n{len(clients.acknowledged):,} acknowledged, {unknown:,} unanswered, {lost} lost, {doubled} doubled.")
    print(f"{len(clients.wrong)} wrong answers. The check {'passes' if sound else 'FAILS'}.", *clients.wrong, sep="\n")
    return sound and not (lost or doubled or clients.wrong)


def main():
    parser = argparse.ArgumentParser(
        prog="python -m tests.soak", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("store", choices=["sqlite", "neo4j"])
    parser.add_argument("--faults", type=int, default=30, help="how many to make, each sort in turn")
    parser.add_argument("--minutes", type=float, default=20, help="no fault is begun after this long")
    parser.add_argument("--seed", type=int, default=0, help="of the clients' choices; timing varies anyway")
    parser.add_argument("--folder", type=Path, help="for the store; a disk of up to 256 MiB is really filled")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="pulsemem-soak-", dir=arguments.folder) as folder:
        sys.exit(0 if soak(Path(folder), arguments) else 1)


if __name__ == "__main__":
    main()
