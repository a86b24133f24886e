"""Find the tests a real Neo4j: the one named in the environment, else a container, else the local Java's."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from docker.errors import DockerException
from testcontainers.community.neo4j import Neo4jContainer
from testcontainers.core.docker_client import DockerClient

from .neo4j_server import (
    DEFAULT_RELEASE,
    HEAP,
    RELEASES,
    Neo4j,
    Neo4jUnavailable,
    Release,
    credentials,
    for_tests,
    run_neo4j,
)

__all__ = ["Neo4jUnavailable", "provide_neo4j"]

URL_VARIABLE = "PULSEMEM_TEST_NEO4J"
ACCESS_VARIABLES = ("NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE")


@contextmanager
def provide_neo4j() -> Iterator[Neo4j]:
    """Yield a running Neo4j, or raise Neo4jUnavailable. One started here is removed when the block ends."""
    release = for_tests(RELEASES[DEFAULT_RELEASE])
    with ExitStack() as cleanup:
        if url := os.environ.get(URL_VARIABLE):
            yield Neo4j(url, {name: os.environ[name] for name in ACCESS_VARIABLES if name in os.environ})
        elif docker_runs():
            password = secrets.token_hex(16)
            container = cleanup.enter_context(neo4j_container(release, password))
            yield Neo4j(container.get_connection_url(), credentials(password))
        else:
            home = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="pulsemem-neo4j-")))
            try:
                server = cleanup.enter_context(run_neo4j(home, release))
            except Neo4jUnavailable as error:
                raise Neo4jUnavailable(f"{URL_VARIABLE} is not set and Docker is not running. {error}") from error
            cleanup.callback(server.process.kill)  # The data is thrown away, so spare the slow, orderly stop.
            yield server


def docker_runs() -> bool:
    try:
        with closing(DockerClient().client) as client:
            return client.ping()
    except (DockerException, OSError):
        return False


def neo4j_container(release: Release, password: str) -> Neo4jContainer:
    settings = release.settings | {"server.memory.heap.max_size": HEAP}
    container = Neo4jContainer(release.image, username="neo4j", password=password)
    return container.with_envs(**{container_variable(name): value for name, value in settings.items()})


def container_variable(setting: str) -> str:
    """The environment variable through which Neo4j's image takes a setting."""
    return "NEO4J_" + setting.replace("_", "__").replace(".", "_")
