"""Neo4j as people run it: with their own constraints, with TLS, read-only, or short of memory."""

import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from neo4j import GraphDatabase
from neo4j.exceptions import Neo4jError

from pulsemem.graph import ConflictError, ExportFile, UnavailableError, connect
from pulsemem.graph.stores.backend import Mode, ReadOnlyError, TransactionTooLargeError
from pulsemem.graph.stores.neo4j_errors import translated

from ...neo4j_server import DEFAULT_RELEASE, RELEASES, for_tests, run_neo4j
from ...server.conftest import start_server
from ..filling import fill


@pytest.mark.parametrize("location", ["neo4j"], indirect=True)
def test_a_users_constraint_on_our_label_is_named_without_the_text(store, memory):
    execute = store.engine.backend.execute
    memory.store_sentence("Quokkas guard the vault.", source=memory.name)
    execute("CREATE CONSTRAINT mine FOR (n:Episode) REQUIRE (n.memoryKey, n.source, n.name, n.speaker) IS UNIQUE")
    try:
        memory.store_sentence("Quokkas sleep.", source=memory.name, speaker=memory.name)
        with pytest.raises(ConflictError, match=r"`mine` on Episode\(memoryKey, source") as refusal:
            memory.store_sentence("Quokkas sleep.", source=memory.name, speaker=memory.name)
    finally:
        execute("DROP CONSTRAINT mine")
    assert "Quokkas" not in str(refusal.value)
    assert memory.sentences().total == 2


@pytest.mark.parametrize("scheme", ["neo4j", "bolt"])
def test_a_missing_database_is_named(neo4j_url, scheme, monkeypatch):
    monkeypatch.setenv("NEO4J_DATABASE", "absent")
    with pytest.raises(UnavailableError, match=r"does not have the database 'absent'.*NEO4J_DATABASE"):
        connect(f"{scheme}://{urlsplit(neo4j_url).netloc}")


def test_tls_to_a_server_without_it_is_named(neo4j_url):
    with pytest.raises(UnavailableError, match="TLS handshake"):
        connect(f"neo4j+s://{urlsplit(neo4j_url).netloc}")


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
@pytest.mark.parametrize(
    ("scheme", "cause"),
    [("neo4j+s", "certificate is not trusted"), ("bolt+s", "certificate is not trusted"), ("neo4j", "needs TLS")],
)
def test_an_untrusted_certificate_and_a_missing_tls_are_named(tmp_path, scheme, cause):
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")

    def shake_hands():
        with suppress(OSError):
            while client := listener.accept()[0]:
                with client, suppress(OSError):
                    context.wrap_socket(client, server_side=True).close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=shake_hands, daemon=True).start()
        with pytest.raises(UnavailableError, match=cause):
            connect(f"{scheme}://127.0.0.1:{listener.getsockname()[1]}")
        listener.shutdown(socket.SHUT_RDWR)


def test_a_quota_is_named():
    class QuotaError(Neo4jError):
        """Only Aura has quotas, so this stands in for its error."""

        code = "Neo.ClientError.Transaction.TransactionHookFailed"
        message = "You have exceeded the logical size limit of 400000 relationships in your database"

    with pytest.raises(UnavailableError, match="quota of 400000 relationships"), translated("neo4j"):
        raise QuotaError


@pytest.fixture
def own_neo4j(tmp_path, monkeypatch):
    """Start a Neo4j with some settings, on the same data each time."""
    monkeypatch.delenv("NEO4J_DATABASE", raising=False)
    release = for_tests(RELEASES[DEFAULT_RELEASE])

    @contextmanager
    def start(settings):
        with run_neo4j(
            tmp_path / "neo4j", replace(release, settings=release.settings | settings), auth=False
        ) as server:
            yield server.url

    return start


@pytest.mark.slow
def test_a_home_database_with_a_full_memory_pool_and_then_read_only(own_neo4j, tmp_path):
    home = {"initial.dbms.default_database": "mine"}
    with own_neo4j(home | {"dbms.memory.transaction.total.max": "64m"}) as url, connect(url) as store:
        backend = store.engine.backend
        assert backend.database == "mine"
        fill(store.memory())
        store.memory().store_sentence("A red fox.")
        answer = store.memory().ask("fox")
        secret = store.keys.create("app", write=["default"])

        large, tries = "UNWIND range(1, $count) AS n CREATE (:Filler {text: $text + n})", []

        def write(tx, count):
            tries.append(count)
            if len(tries) == 2:
                theirs.rollback()
            tx.execute(large, count=count, text="x" * 10_000)
            tx.abandon()

        with GraphDatabase.driver(url) as driver, driver.session() as session, session.begin_transaction() as theirs:
            theirs.run(large, count=2_000, text="x" * 10_000).consume()
            backend.run(Mode.WRITE, lambda tx: write(tx, 2_000))
        assert len(tries) >= 2
        with pytest.raises(TransactionTooLargeError, match="transaction memory"):
            backend.run(Mode.WRITE, lambda tx: write(tx, 20_000))

    with own_neo4j(home | {"server.databases.default_to_read_only": "true"}) as url:
        for scheme in ("neo4j", "bolt"):
            with connect(url.replace("neo4j", scheme)) as store:
                assert store.memory().ask("fox") == answer
                assert store.memory().check() == []
                store.export_memories(export := tmp_path / f"{scheme}.jsonl")
                with pytest.raises(ReadOnlyError, match="read-only"):
                    store.memory().store_sentence("A blue fox.")
            with connect(tmp_path / f"{scheme}.db") as copy:
                copy.import_memories(ExportFile(export))
                assert copy.memory().sentences().total > 1
        with start_server(url, "default") as api:
            api.http.headers["Authorization"] = f"Bearer {secret}"
            asked = api(
                'query($m: String!) { askQuestion(memory: $m, question: "fox") { best { sentence { text } } } }'
            )
            assert asked["best"]["sentence"]["text"] == "A red fox."
            code, message = api.error('mutation($m: String!) { storeSentence(memory: $m, text: "No.") { id } }')
            assert (code, "read-only" in message) == ("UNAVAILABLE", True)
            assert api.http.get("/readyz").status_code == 200
