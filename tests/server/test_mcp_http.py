"""MCP over streamable HTTP, through the SDK's own client and a real socket."""

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from pulsemem.server import mcp_http

from .test_access import bearer

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
ACCEPT = {"accept": "application/json, text/event-stream"}


def call(api, query, secret, tool, mode="auto", **arguments):
    """Return a tool's result, or the text of its error."""

    async def session():
        async with httpx2.AsyncClient(headers=bearer(secret), trust_env=False, timeout=60) as http:
            transport = streamable_http_client(f"{api.http.base_url}/mcp{query}", http_client=http)
            async with Client(transport, mode=mode) as client:
                return await client.call_tool(tool, arguments)

    result = anyio.run(session)
    return result.content[0].text if result.is_error else result.structured_content


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_agent_works_through_any_server_within_its_grants(serve_here, store, keys, name, mode):
    store.memory(f"{name}-shared").store_sentence("The office opens at nine.")
    one, two, secret = serve_here(), serve_here(), keys.create("agent", [f"{name}-shared"], [name])
    mine = f"?memory={name}&also={name}-shared"
    assert len(call(one, mine, secret, "remember", mode, text="I keep bees.")["ids"]) == 1
    assert "I keep bees." in str(call(two, mine, secret, "ask", mode, question="Do I keep bees?"))
    assert "opens at nine" in str(call(two, mine, secret, "ask", mode, question="When does the office open?"))
    assert "keeps to the memory" in call(one, mine, secret, "overview", mode, memory=f"{name}-shared")
    assert "FORBIDDEN" in call(one, "", secret, "remember", mode, text="No.", memory=f"{name}-shared")
    assert "FORBIDDEN" in call(one, f"?memory={name}&also={name}-other", secret, "ask", mode, question="Who?")


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_it_is_under_the_checks_of_graphql(serve_here, other, keys, monkeypatch):
    api, key = serve_here(), bearer(other.keys.create("agent", write=["*"]))

    def status(path="/mcp", **headers):
        return api.http.post(path, json=LIST, headers=ACCEPT | key | headers).status_code

    assert status() == 200
    assert [status(authorization=""), status(authorization="Bearer pm_guess")] == [401, 401]
    assert [status(host="rebound.example"), status(origin="https://other.example")] == [403, 403]
    assert [status("/mcp?memroy=ada"), api.http.get("/mcp", headers=key).status_code] == [400, 405]
    with monkeypatch.context() as patch:
        patch.setattr(mcp_http, "BODY_BYTES", 10)
        assert status() == 413
    other.keys.revoke("agent")
    assert status() == 401


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_without_the_extra_it_says_what_to_install(api, monkeypatch):
    monkeypatch.setattr(mcp_http, "find_spec", lambda _: None)
    response = api.http.post("/mcp", json=LIST, headers=ACCEPT)
    assert (response.status_code, "pulsemem[mcp]" in response.text) == (501, True)
