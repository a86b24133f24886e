"""Feeds streams for `benchmarks.scale.streams`. It runs on any checkout's Python, and so uses only the public API.

Each line of standard input is a stream's name, a batch size and steps, as JSON. Without steps it asks for
consolidation. The reply is the seconds that it took, elapsed and of CPU time.
"""

import json
import sys
import time

from pulsemem.graph import connect


def main(location: str, name: str) -> None:
    with connect(location) as store:
        memory = store.memory(name)
        for stream, batch, steps in map(json.loads, sys.stdin):
            elapsed, used = time.perf_counter(), time.process_time()
            for start in range(0, len(steps), batch):
                memory.observe(stream, steps[start : start + batch])
            if not steps:
                memory.consolidate()
            print(json.dumps([time.perf_counter() - elapsed, time.process_time() - used]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
