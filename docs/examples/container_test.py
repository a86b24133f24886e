"""An app's tests against pulsemem in a container: pytest docs/examples/container_test.py

Build the image first, as docs/apps.md shows. `client.py`, beside this file, stands for the app's own code.
"""

import uuid
from collections.abc import Iterator

import pytest
from client import ASK, STORE, Client
from testcontainers.core.container import DockerContainer
from testcontainers.core.wait_strategies import LogMessageWaitStrategy

START = "pulsemem keys create tests --write '*' && exec pulsemem serve --host 0.0.0.0 --port 8000"
"""The key is the first line of its standard output."""
READY = "pulsemem is serving"


@pytest.fixture(scope="session")
def graphql() -> Iterator[Client]:
    container = DockerContainer("pulsemem").with_kwargs(entrypoint=["sh", "-c"]).with_command([START])
    with container.with_exposed_ports(8000).waiting_for(LogMessageWaitStrategy(READY)):
        url = f"http://{container.get_container_host_ip()}:{container.get_exposed_port(8000)}/graphql"
        output, _ = container.get_logs()
        yield Client(url, key=output.decode().split()[0])


@pytest.fixture
def memory() -> str:
    """Memories are isolated, so a new name is a clean slate."""
    return f"test-{uuid.uuid4()}"


def test_what_is_stored_answers(graphql: Client, memory: str) -> None:
    graphql(STORE, memory=memory, text="Ada keeps bees.")
    assert graphql(ASK, memory=memory, question="Who keeps bees?")["best"]["sentence"]["text"] == "Ada keeps bees."
