"""A store that is open when its process forks. Each case is a program of its own, since pytest has threads."""

import subprocess
import sys

import pytest

_START = """
import os, sys, threading
from pulsemem.graph import UnavailableError, connect
from pulsemem.graph.stores.backend import Mode
store = connect(sys.argv[1])
memory = store.memory(sys.argv[2])
memory.store_sentence("A red fox.")
memory.ask("fox")
"""


def printed(program, location, name):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", _START + program, location, name]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout


def test_parent_and_children_all_go_on_using_the_store(location, memory):
    program = """
for child in range(3):
    if os.fork() == 0:
        for _ in range(10 * child):
            memory.store_sentence("A blue fox.")
        if child == 1:
            store.close()
        sys.exit()
for _ in range(10):
    memory.store_sentence("A grey fox.")
print([os.wait()[1] for _ in range(3)], memory.sentences().total)
store.close()
"""
    assert printed(program, location, memory.name) == "[0, 0, 0] 41\n"
    assert memory.check() == []


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_a_fork_in_the_middle_of_a_transaction_is_explained(location, memory):
    program = """
inside, forked = threading.Event(), threading.Event()
threading.Thread(target=store.engine.backend.run, args=(Mode.WRITE, lambda tx: (inside.set(), forked.wait()))).start()
inside.wait()
if os.fork() == 0:
    for use in (lambda: memory.ask("fox"), lambda: memory.store_sentence("A fox."), lambda: connect(sys.argv[1])):
        try:
            use()
        except UnavailableError as error:
            print(error, flush=True)
    os._exit(0)
os.wait()
forked.set()
memory.store_sentence("A blue fox.")
"""
    assert printed(program, location, memory.name).count("forked while another thread") == 3
    assert memory.sentences().total == 2
