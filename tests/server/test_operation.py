"""Running in front of an app: busy memories, stopping, metrics and logs."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import apsw
import pytest
from prometheus_client.parser import text_string_to_metric_families
from starlette.testclient import TestClient

from pulsemem.graph import Memory, connect
from pulsemem.graph.engine.system_tables import MEMORY, ROOT
from pulsemem.graph.stores.backend import Mode
from pulsemem.server import workers
from pulsemem.server.app import create_app

from .conftest import Api
from .test_program import eventually

STORE = 'mutation($m: String!) { storeSentence(memory: $m, text: "Quokkas guard the vault.") { id } }'
ASK = 'query($m: String!) { askQuestion(memory: $m, question: "quokkas") { best { sentence { text } } } }'


def metrics(api):
    """Return each sample's value, by its name and the values of its labels."""
    families = text_string_to_metric_families(api.http.get("/metrics").text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def test_a_queue_on_one_memory_holds_up_no_other(store, memory, monkeypatch):
    monkeypatch.setattr(workers, "THREADS", 6)
    monkeypatch.setattr(workers, "THREADS_PER_MEMORY", 3)
    memory.store_sentence("Quokkas smile.")
    key = store.engine.loader.head(memory.name).key
    with TestClient(create_app(store), base_url="http://localhost") as http, ThreadPoolExecutor(20) as clients:
        busy, quiet = Api(http, memory.name), Api(http, f"{memory.name}-quiet")
        busy(ASK)
        with store.engine.cache.use(key, "sentences", None):  # As a cold load holds it.
            beside = ASK.replace("memory: $m", 'memory: "user", also: [$m]')
            queued = [clients.submit(busy, ASK) for _ in range(10)]
            queued += [clients.submit(busy, beside.replace("user", f"user{number}")) for number in range(10)]
            eventually(lambda: metrics(quiet)["pulsemem_requests_in_flight",] == 20)
            quiet(STORE)
            assert quiet(ASK)["best"]
            assert http.get("/healthz").status_code == 200
            assert not any(each.done() for each in queued)
        assert all(each.result()["best"] for each in queued)


def test_a_question_whose_turn_does_not_come_is_refused_while_it_waits(api, store, memory, monkeypatch):
    monkeypatch.setattr(workers, "_QUEUE_SECONDS", 0.05)
    memory.store_sentence("Quokkas smile.")
    api(ASK)
    with ThreadPoolExecutor(1) as client:
        with store.engine.cache.use(store.engine.loader.head(memory.name).key, "sentences", None):
            hits, first = store.engine.cache.hits, client.submit(api, ASK)
            eventually(lambda: store.engine.cache.hits > hits)
            assert api.error(ASK)[0] == "UNAVAILABLE"
        assert first.result()["best"]
    assert api(ASK)["best"]


def test_sigterm_refuses_new_requests_and_finishes_those_in_flight(serve, store, memory):
    def is_refused():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", server.http.base_url.port)) != 0

    server = serve()
    server(STORE)
    with ThreadPoolExecutor(5) as clients:
        with store.engine.backend.transaction(Mode.WRITE) as tx:
            tx.lock(MEMORY, ROOT, memory.name)
            writes = [clients.submit(server, STORE) for _ in range(5)]
            eventually(lambda: metrics(server)["pulsemem_requests_in_flight",] == 5)
            server.process.terminate()
            eventually(is_refused)
        assert len({write.result()["id"] for write in writes}) == 5
    assert (server.process.wait(30), memory.info().sentence_count) == (0, 6)


def test_metrics_show_latency_backlog_and_cache_and_none_of_the_callers_words(api):
    before = metrics(api)["pulsemem_backlog_items",]
    api(STORE)
    api(ASK)
    api(ASK.replace("query", "query quokkas").replace("{ ask", "{ quokkas: ask"))
    api.error("{ quokkas }")
    found = metrics(api)
    assert found["pulsemem_request_seconds_count", "askQuestion"] == 2
    assert found["pulsemem_errors_total", "BAD_INPUT"] == 1
    assert found["pulsemem_backlog_items",] == before + 1
    assert (found["pulsemem_cache_misses_total",], found["pulsemem_cache_hits_total",]) == (1, 1)
    assert 0 < found["pulsemem_cache_bytes",] < found["pulsemem_cache_budget_bytes",]
    assert "quokka" not in str(found).lower()
    assert api.memory not in str(found)


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_a_fault_while_building_a_response_shows_no_stored_text(api, memory, monkeypatch, caplog):
    memory.store_sentence("Quokkas guard the vault.")
    answer = replace(memory.ask("quokkas"), confidence="Quokkas guard the vault.")
    monkeypatch.setattr(Memory, "ask_questions", lambda *_, **__: [answer])
    code, message = api.error('{ askQuestion(question: "a") { confidence } }')
    assert (code, "Quokkas" in message + caplog.text, "confidence" in caplog.text) == ("INTERNAL", False, True)


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_broken_requests_leave_no_trace_in_the_log(capfd, serve):
    server = serve()
    head = b"POST /graphql HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n"
    for broken in (head + b'{"query": "quokkas', b"quokkas\x00\r\n\r\n"):
        with socket.create_connection(("127.0.0.1", server.http.base_url.port)) as client:
            client.sendall(broken)
    server(STORE)
    server.process.terminate()
    server.process.wait(30)
    log = capfd.readouterr().err
    assert ("Traceback" in log, "quokkas" in log.lower()) == (False, False)


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_a_backup_of_a_live_sqlite_store_holds_memories_and_keys(location, keys, memory, tmp_path):
    memory.store_sentence("Quokkas guard the vault.")
    secret = keys.create("app", read=["*"])
    with closing(apsw.Connection(location)) as live:
        live.execute("VACUUM INTO ?", [str(tmp_path / "backup.db")])
    with connect(tmp_path / "backup.db") as restored:
        assert restored.caller(secret).memory(memory.name).ask("quokkas") == memory.ask("quokkas")
        assert restored.memory(memory.name).consolidate().pending == 0
        assert restored.memory(memory.name).check() == []
