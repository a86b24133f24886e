"""What the app accepts over HTTP."""

import pytest
from starlette.testclient import TestClient

from pulsemem.graph import connect
from pulsemem.schema import limits
from pulsemem.server import app

QUERY = {"query": "{ memory { name } }"}
JSON = {"content-type": "application/json"}


@pytest.fixture
def http(tmp_path):
    with connect(tmp_path / "test.db") as store:
        served = app.create_app(store, ["memory.example"], ["https://app.example"])
        key = {"authorization": f"Bearer {store.keys.create('app', write=['*'])}"}
        yield TestClient(served, base_url="http://localhost:8000", headers=key)


def code(response):
    return response.status_code, response.json()["errors"][0]["extensions"]["code"]


def test_only_known_hosts_and_the_servers_own_origin_get_in(http):
    for headers in ({}, {"host": "[::1]:8000"}, {"host": "Memory.example"}, {"origin": "http://localhost:8000"}):
        assert http.post("/graphql", json=QUERY, headers=headers).json() == {"data": {"memory": None}}
    for headers in ({"host": "rebound.example"}, {"host": "[x"}, {"origin": "http://localhost:9"}, {"origin": "null"}):
        assert code(http.post("/graphql", json=QUERY, headers=headers)) == (403, "FORBIDDEN")


def test_only_listed_origins_get_cors_headers(http):
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "authorization,content-type"}
    for origin, allowed in (("https://app.example", "https://app.example"), ("https://other.example", None)):
        before = http.options("/graphql", headers={"origin": origin, "authorization": "", **asking})
        response = http.post("/graphql", json=QUERY, headers={"origin": origin})
        for each in (before, response):
            assert (each.is_success, each.headers.get("access-control-allow-origin")) == (bool(allowed), allowed)


def test_probes_need_no_key_and_no_known_host(http):
    stranger = {"host": "pod.example", "authorization": ""}
    assert [http.get(path, headers=stranger).status_code for path in ("/healthz", "/readyz")] == [200, 200]


def test_only_a_json_post_is_a_request(http, monkeypatch):
    assert http.get("/graphql", params=QUERY).status_code == 405
    assert code(http.post("/graphql", data=QUERY)) == (415, "BAD_INPUT")
    for body in (b"{", b"[]", b"\xff", b'{"query": ""}', b'{"query": "{a}", "variables": 3}'):
        assert code(http.post("/graphql", content=body, headers=JSON)) == (400, "BAD_INPUT")
    assert code(http.post("/graphql", json=QUERY | {"operationName": "Absent"})) == (200, "BAD_INPUT")
    monkeypatch.setattr(limits, "BODY_BYTES", 10)
    assert code(http.post("/graphql", json=QUERY)) == (413, "TOO_LARGE")


def test_a_lone_surrogate_is_refused(http):
    body = rb'{"query": "mutation($t: String!) { storeSentence(text: $t) { id } }", "variables": {"t": "a\ud800"}}'
    assert code(http.post("/graphql", content=body, headers=JSON)) == (200, "BAD_INPUT")


def test_readiness_follows_the_store_and_health_does_not(tmp_path):
    (tmp_path / "data").mkdir()
    with connect(tmp_path / "data" / "test.db") as store:
        http = TestClient(app.create_app(store), base_url="http://localhost")
        assert [http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
        store.engine.backend.close()
        (tmp_path / "data").rename(tmp_path / "gone")
        assert [http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        assert code(http.post("/graphql", json=QUERY)) == (200, "UNAVAILABLE")
