"""The container files keep their promises. No container is started."""

from pathlib import Path

import yaml

from .neo4j_provider import container_variable
from .neo4j_server import DEFAULT_RELEASE, RELEASES

DOCKER = Path(__file__).parents[1] / "docker"
SERVICES = yaml.safe_load((DOCKER / "compose.yaml").read_text())["services"]


def test_ports_are_published_on_loopback_only():
    addresses = {port.split(":")[0] for service in SERVICES.values() for port in service["ports"]}
    assert addresses == {"127.0.0.1"}


def test_compose_demands_a_password_and_has_none_of_its_own():
    assert SERVICES["neo4j"]["environment"]["NEO4J_AUTH"].startswith("neo4j/${NEO4J_PASSWORD:?")
    assert SERVICES["pulsemem"]["environment"]["NEO4J_PASSWORD"].startswith("${NEO4J_PASSWORD:?")


def test_compose_runs_the_tested_release_with_reporting_off():
    release, neo4j = RELEASES[DEFAULT_RELEASE], SERVICES["neo4j"]
    assert neo4j["image"] == release.image
    assert {name: neo4j["environment"][container_variable(name)] for name in release.settings} == release.settings


def test_the_image_runs_without_root():
    last_stage = (DOCKER / "Dockerfile").read_text().split("\nFROM ")[-1]
    users = [line.split()[1] for line in last_stage.splitlines() if line.startswith("USER ")]
    assert int(users[-1].split(":")[0]) > 0
