"""API keys, through GraphQL and the command line."""

import pytest
from graphql import (
    get_named_type,
    get_nullable_type,
    is_enum_type,
    is_input_object_type,
    is_leaf_type,
    is_list_type,
    is_required_argument,
    is_required_input_field,
)
from starlette.testclient import TestClient

from pulsemem.schema.documents import SCHEMA
from pulsemem.server.app import create_app

from .test_program import run

ASK = 'query($m: String!) { askQuestion(memory: $m, question: "fox") { best { sentence { text } } } }'
SAMPLES = {"String": "fox", "ID": "fox", "Boolean": True, "JSON": {"fox": 1}, "DateTime": "2026-03-01T00:00:00Z"}


def sample(kind):
    kind = get_nullable_type(kind)
    if is_list_type(kind):
        return [sample(kind.of_type)]
    if is_input_object_type(kind):
        return {name: sample(field.type) for name, field in kind.fields.items() if is_required_input_field(field)}
    return next(iter(kind.values)) if is_enum_type(kind) else SAMPLES.get(kind.name, 1)


def every_field(operation, memory, **more):
    """Yield a valid request for each root field of the schema that names a memory and takes the other arguments."""
    for name, field in getattr(SCHEMA, f"{operation}_type").fields.items():
        if name == "memories" or not more.keys() <= field.args.keys():
            continue
        variables = {key: sample(each.type) for key, each in field.args.items() if is_required_argument(each)}
        variables |= {"memory" if "memory" in field.args else "name": memory, **more}
        declared = ", ".join(f"${key}: {field.args[key].type}" for key in variables)
        passed = ", ".join(f"{key}: ${key}" for key in variables)
        selected = "" if is_leaf_type(get_named_type(field.type)) else "{ __typename }"
        yield name, {"query": f"{operation}({declared}) {{ {name}({passed}) {selected} }}", "variables": variables}


def bearer(secret):
    return {"authorization": f"Bearer {secret}"}


def outcomes(api, requests, headers):
    """Return the error code of each request, or None."""
    responses = {name: api.http.post("/graphql", json=body, headers=headers).json() for name, body in requests}
    return {
        name: each["errors"][0]["extensions"]["code"] if "errors" in each else None for name, each in responses.items()
    }


def refused_with(code, found):
    return found == dict.fromkeys(found, code)


def test_no_field_of_the_schema_works_without_its_grant(api, keys, memory):
    memory.store_sentence("A red fox.", id="fox")
    before = memory.info()
    queries, mutations = list(every_field("query", memory.name)), list(every_field("mutation", memory.name))
    assert len(queries + mutations) >= 15
    neighbour = bearer(keys.create("neighbour", write=[f"{memory.name}x*", memory.name[:-1]]))
    reader, writer = bearer(keys.create("reader", read=[memory.name])), bearer(keys.create("writer", write=["test-*"]))

    for stranger in ({}, bearer("pm_guess"), bearer("")):
        assert refused_with("UNAUTHENTICATED", outcomes(api, queries + mutations, stranger))
    assert refused_with("FORBIDDEN", outcomes(api, queries + mutations, neighbour))
    assert refused_with(
        "FORBIDDEN", outcomes(api, every_field("query", memory.name[:-1], also=[memory.name]), neighbour)
    )
    assert refused_with("FORBIDDEN", outcomes(api, mutations, reader))
    assert memory.info() == before
    listed = api.http.post("/graphql", json={"query": "{ memories { items { name } } }"}, headers=neighbour)
    assert listed.json() == {"data": {"memories": {"items": []}}}

    granted = outcomes(api, queries, reader) | outcomes(api, mutations, writer)
    assert {"FORBIDDEN", "UNAUTHENTICATED", "INTERNAL"}.isdisjoint(granted.values()), granted


def test_no_field_works_with_a_key_that_another_process_revoked(api, other, keys, memory):
    unlisted = [(query, {"query": query}) for query in ("{ __typename }", "{ nonsense }", "{ memories { next } }")]
    for request in (*every_field("query", memory.name), *every_field("mutation", memory.name), *unlisted):
        headers = bearer(other.keys.create("app", write=["*"]))
        assert api.http.get("/metrics", headers=headers).status_code == 200
        other.keys.revoke("app")
        assert refused_with("UNAUTHENTICATED", outcomes(api, [request], headers))
    assert memory.info() is None


@pytest.mark.parametrize("host", ["0.0.0.0", "memory.example"])
def test_an_app_beyond_loopback_never_falls_open(store, keys, host):
    http = TestClient(create_app(store, [host]), base_url="http://localhost")
    keys.create("app")
    keys.reset()
    for response in (http.post("/graphql", json={"query": "{ __typename }"}), http.get("/metrics")):
        assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_keys_made_and_revoked_on_the_command_line_reach_a_running_server(serve, location, keys, memory):
    memory.store_sentence("A red fox.")
    server = serve()
    assert server(ASK)["best"]
    secret = run("keys", "create", "app", "--read", memory.name, "--store", location).stdout.strip()
    assert server.error(ASK)[0] == "UNAUTHENTICATED"
    server.http.headers.update(bearer(secret))
    assert server(ASK)["best"]
    listed = run("keys", "list", "--store", location).stdout
    assert (memory.name in listed, secret in listed) == (True, False)
    assert run("keys", "revoke", "app", "--store", location).returncode == 0
    assert server.error(ASK)[0] == "UNAUTHENTICATED"


def test_the_server_does_not_start_beyond_loopback_without_keys(tmp_path):
    for option in (["--host", "0.0.0.0"], ["--allow-host", "memory.example"]):
        refused = run("serve", "--store", tmp_path / "test.db", "--port", 0, *option)
        assert (refused.returncode, "pulsemem keys create" in refused.stderr) == (1, True)
