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


def test_a_listed_origin_may_put_and_delete_files(http):
    for method in ("PUT", "DELETE"):
        asking = {"origin": "https://app.example", "access-control-request-method": method}
        assert http.options("/files", headers=asking).is_success


def test_only_listed_origins_get_cors_headers(http):
    sent = "authorization,content-type,apollo-require-preflight,apollographql-client-name,x-apollo-operation-name"
    asking = {"access-control-request-method": "POST", "access-control-request-headers": sent}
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


def test_the_graphql_media_type_gives_request_errors_a_status_and_no_data(http):
    def post(accept, query, **more):
        response = http.post("/graphql", json={"query": query, **more}, headers={"accept": accept})
        return response.status_code, response.headers["content-type"], sorted(response.json())

    new, old = "application/graphql-response+json", "application/json"
    variable = "query($n: Int!) { sentences(first: $n) { total } }"
    for accept, media_type, refused in (
        (new, new, 400),
        (f"{new},{old};q=0.9", new, 400),
        (f"multipart/mixed;deferSpec=20220824, {new}, {old}, text/event-stream", new, 400),
        (f"{new};q=0.5, {old}", old, 200),
        (old, old, 200),
        ("*/*", old, 200),
    ):
        assert post(accept, variable, variables={"n": 1}, extensions={"a": 1}) == (200, media_type, ["data"])
        assert post(accept, variable, variables={"n": -1}) == (200, media_type, ["data", "errors"])
        for query in ("{", "{ nonsense }", variable, "{a" * 30 + "}" * 30):
            assert post(accept, query) == (refused, media_type, ["errors"])
        assert post(accept, variable, extensions="text") == (400, media_type, ["errors"])


def test_an_omitted_variable_inside_a_json_value_is_left_out(http):
    query = """mutation($x: String, $y: Int = 3) {
        storeSentence(text: "A fox.", metadata: {a: $x, b: [$x, $y], c: {d: $x}}) { metadata } }"""
    stored = http.post("/graphql", json={"query": query}).json()["data"]["storeSentence"]
    assert stored == {"metadata": {"b": [None, 3], "c": {}}}


def test_a_browser_gets_graphiql_and_runs_nothing(http):
    page = http.get("/graphql", params=QUERY, headers={"accept": "text/html,*/*;q=0.8", "authorization": ""})
    assert (page.status_code, "GraphiQL.createFetcher" in page.text) == (200, True)
    assert "shouldPersistHeaders: false" in page.text
    assert "connect-src 'self'" in page.headers["content-security-policy"]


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
