"""Fixtures that run a test on both real stores."""

import compileall
import os
import secrets
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from pulsemem.graph import UnavailableError, connect
from pulsemem.graph.kinds.encoder import DEFAULT_ENCODER, REVISIONS, load_encoder

from .neo4j_provider import Neo4jUnavailable, provide_neo4j

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_sessionstart():
    """Where Python writes no bytecode, each process that a test starts would compile the source again."""
    for folder in ("server", "schema", "graph", "dynamics"):
        compileall.compile_dir(Path(__file__).parent.parent / folder, quiet=1)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keys and workers reach a whole store, so one process runs all the tests on Neo4j, and another the rest."""
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        if "neo4j_url" in item.fixturenames or "neo4j" in map(str, parameters):
            item.add_marker(pytest.mark.xdist_group("neo4j"))
            if item.get_closest_marker("slow_on_neo4j"):
                item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def neo4j_url():
    try:
        with provide_neo4j() as server, pytest.MonkeyPatch.context() as patch:
            for name, value in server.env.items():
                patch.setenv(name, value)
            yield server.url
    except Neo4jUnavailable as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"No Neo4j: {error}")


@pytest.fixture(params=["sqlite", "neo4j"])
def location(request, tmp_path):
    return str(tmp_path / "test.db") if request.param == "sqlite" else request.getfixturevalue("neo4j_url")


@pytest.fixture
def store(location):
    with connect(location) as opened:
        yield opened


@pytest.fixture
def other(location):
    """A second connection with nothing loaded: another server, or this one after a restart."""
    with connect(location) as opened:
        yield opened


@pytest.fixture
def name(store):
    """A name that no other test uses. Memories whose names start with it are deleted afterwards."""
    prefix = f"test-{secrets.token_hex(6)}"
    yield prefix
    for memory in list(store):
        if memory.name.startswith(prefix):
            memory.delete()


@pytest.fixture
def memory(store, name):
    return store.memory(name)


@pytest.fixture
def keys(store):
    """The store's API keys. It is open again afterwards."""
    yield store.keys
    store.keys.reset()


@pytest.fixture(scope="session")
def encoder_folder():
    try:
        load_encoder(DEFAULT_ENCODER)
    except UnavailableError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"No encoder: {error}")
    from huggingface_hub import try_to_load_from_cache

    return Path(try_to_load_from_cache(DEFAULT_ENCODER, "tokenizer.json", revision=REVISIONS[DEFAULT_ENCODER])).parent
