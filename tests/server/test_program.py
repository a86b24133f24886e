"""The `pulsemem` command, as real processes."""

import socket
import subprocess
import time

import psutil

from pulsemem.graph import connect
from pulsemem.graph.kinds.sentences.tables import WORD
from pulsemem.graph.stores.backend import Mode

from ..examples import MONKEY
from ..graph.stored import key_of, rows
from .conftest import PULSEMEM

STORE = "mutation($m: String!, $t: String!) { storeText(memory: $m, text: $t) { id } }"
ASK = "query($m: String!, $q: String!) { askQuestion(memory: $m, question: $q) { matches { score sentence { id } } } }"
PENDING = "query($m: String!) { memory(name: $m) { pending } }"


def run(*arguments):
    return subprocess.run([*PULSEMEM, *map(str, arguments)], capture_output=True, text=True, timeout=600)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_server_loses_nothing_and_a_second_follows(serve, memory):
    first, second = serve(), serve()
    first(STORE, t=" ".join(MONKEY))
    answer = first(ASK, q="small monkey")
    assert second(ASK, q="small monkey") == answer

    (worker,) = psutil.Process(first.process.pid).children()
    first.process.kill()
    eventually(lambda: has_ended(worker))
    restarted = serve()
    assert restarted(ASK, q="small monkey") == answer

    best = answer["matches"][0]["sentence"]
    restarted("mutation($m: String!, $id: ID!) { forgetSentences(memory: $m, ids: [$id]) }", id=best["id"])
    assert best not in [match["sentence"] for match in second(ASK, q="small monkey")["matches"]]
    eventually(lambda: second(PENDING) == {"pending": 0})
    assert memory.check() == []


def test_a_worker_that_dies_is_replaced(serve):
    server = serve()
    eventually(psutil.Process(server.process.pid).children)
    psutil.Process(server.process.pid).children()[0].kill()
    server(STORE, t="A red fox.")
    eventually(lambda: server(PENDING) == {"pending": 0})
    server.process.terminate()
    assert server.process.wait(30) == 0


def test_check_exits_zero_only_for_a_sound_graph(location, store, memory):
    memory.store_sentences(MONKEY)
    options = ["--store", location, "--memory", memory.name]
    assert (run("consolidate", *options).returncode, memory.info().pending) == (0, 0)
    assert run("check", *options).returncode == 0
    key, word = key_of(store, memory.name), rows(store, memory.name, WORD)[0]
    store.engine.backend.run(Mode.WRITE, lambda tx: tx.update(WORD, key, [word._replace(ends=5)]))
    checked = run("check", *options)
    assert (checked.returncode, "Word: 1 different" in checked.stdout) == (1, True)


def test_an_error_is_one_line(tmp_path):
    connect(tmp_path / "empty.db").close()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        failures = {
            "no store at": run("check", "--store", tmp_path / "typo.db"),
            "no memory called": run("check", "--store", tmp_path / "empty.db", "--memory", "ada"),
            "Cannot listen": run("serve", "--store", tmp_path / "typo.db", "--port", taken.getsockname()[1]),
        }
    for cause, result in failures.items():
        assert (result.returncode, cause in result.stderr, result.stderr.count("\n")) == (1, True, 1)
    assert not (tmp_path / "typo.db").exists()
