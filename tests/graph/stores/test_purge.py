"""What is forgotten or deleted leaves SQLite's files, while the store stays open."""

import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import apsw
import pytest

from pulsemem.graph import SentenceInput
from pulsemem.graph.stores.backend import Mode

from ..filling import fill

pytestmark = pytest.mark.parametrize("location", ["sqlite"], indirect=True)

_READ = "import glob, sys; [sys.stdout.buffer.write(open(path, 'rb').read()) for path in glob.glob(sys.argv[1] + '*')]"


def in_files(location):
    """Read by another process, since closing the file here would drop this one's locks on it."""
    return subprocess.check_output([sys.executable, "-IS", "-c", _READ, location]).lower()


def test_rows_that_were_moved_between_pages_leave_no_copy(location, store, other, memory):
    chance, numbers = random.Random(1), list(range(3_000))
    memory.store_sentences(
        SentenceInput(f"z{chance.randrange(10**6)}x{number}z {'a' * chance.randrange(1, 60)}", id=str(number))
        for number in numbers
    )
    memory.consolidate()
    chance.shuffle(numbers)
    for turn in range(4):
        forgotten, numbers = numbers[:600], numbers[600:]
        writer = (store, other)[turn % 2].memory(memory.name)
        writer.forget_sentences(list(map(str, forgotten)))
        writer.consolidate()
        assert set(map(int, re.findall(rb"\dx(\d+)z", in_files(location)))) == set(numbers)
    assert memory.check() == []
    with closing(apsw.Connection(location)) as file:
        assert file.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_every_kind_and_a_whole_memory_leave_nothing(location, store, memory):
    fill(memory)
    assert b"quokkas" in in_files(location)
    memory.consolidate()
    assert b"quokkas" not in in_files(location)
    memory.delete_stream("pump")
    memory.consolidate()
    assert re.findall(b"pump|valve", in_files(location)) == []
    memory.delete()
    store.sweep()
    assert re.findall(b"monkey|hunger|melon|" + memory.name.encode(), in_files(location)) == []


def test_a_long_reader_delays_the_purge_and_holds_up_no_writer(location, other, memory):
    memory.forget_sentences([memory.store_sentence("Quokkas guard the vault.").id])
    waits = []
    with other.engine.backend.transaction(Mode.LONG) as reader, ThreadPoolExecutor(1) as thread:
        reader.count(other.engine.backend.tables[0], "#0")
        consolidating = thread.submit(memory.consolidate)
        while not consolidating.done():
            began = time.monotonic()
            other.memory(f"{memory.name}-busy").store_sentence("A fox.")
            waits.append(time.monotonic() - began)
        assert (consolidating.result().pending, b"quokkas" in in_files(location)) == (0, True)
    assert max(waits) < 5  # SQLite itself would wait for the reader for 30 seconds.
    other.sweep()
    assert b"quokkas" not in in_files(location)


def test_a_worker_purges_what_another_process_erased(location, store, other, memory):
    memory.forget_sentences([memory.store_sentence("Quokkas guard the vault.").id])
    store.engine.consolidator.take_turn(memory.name)
    assert b"quokkas" in in_files(location)
    other.consolidate_in_background()
    deadline = time.monotonic() + 60
    while b"quokkas" in in_files(location):
        assert time.monotonic() < deadline
        time.sleep(0.1)
