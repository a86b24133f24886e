"""Neo4j Community on the local Java, from its Maven artifacts: `make neo4j`, and the tests' server without Docker.

It uses the standard library only, so that it runs before anything is installed.
"""

import argparse
import hashlib
import os
import re
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

POM = Path(__file__).with_name("neo4j-pom.xml")
LOOPBACK = "127.0.0.1"
USERNAME = "neo4j"
HEAP = "512m"
START_SECONDS = 180
STOP_SECONDS = 60
JDK_FOLDERS = {"/usr/lib/jvm": "*/bin/java", "/Library/Java/JavaVirtualMachines": "*/Contents/Home/bin/java"}


class Neo4jUnavailable(Exception):
    """No Neo4j can be had; the message says why."""


@dataclass(frozen=True)
class Neo4j:
    """A running server: its URL, and the environment variables that let pulsemem in."""

    url: str
    env: dict[str, str] = field(repr=False)


@dataclass(frozen=True)
class LocalNeo4j(Neo4j):
    browser_url: str
    process: subprocess.Popen


@dataclass(frozen=True)
class Release:
    version: str
    java_versions: tuple[int, ...]
    main_class: str
    settings: dict[str, str]
    java_options: tuple[str, ...] = ()

    @property
    def image(self) -> str:
        return f"neo4j:{self.version}-community"


NO_REPORTING = {"dbms.usage_report.enabled": "false", "client.allow_telemetry": "false"}
RELEASES = {
    "long-term": Release("5.26.30", (17, 21), "CommunityEntryPoint", NO_REPORTING),
    "recent": Release("2026.08.1", (21, 25), "Neo4jCommunity", NO_REPORTING | {"dbms.fleet_manager.enabled": "false"}),
}
DEFAULT_RELEASE = "long-term"


def for_tests(release: Release) -> Release:
    """Tune a release for a few minutes of many different, small statements, on data that comes and goes."""
    settings = {"dbms.cypher.min_replan_interval": "1h", "db.tx_log.preallocate": "false"}
    java_options = ("-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256m", "-XX:+UseSerialGC", f"-Xms{HEAP}")
    return replace(release, settings=release.settings | settings, java_options=java_options)


def credentials(password: str) -> dict[str, str]:
    return {"NEO4J_USERNAME": USERNAME, "NEO4J_PASSWORD": password}


def find_java(release: Release) -> str:
    """The first Java that the release supports: JAVA_HOME's, then PATH's, then one in the system's JDK folder."""
    candidates = [f"{os.environ['JAVA_HOME']}/bin/java"] if os.environ.get("JAVA_HOME") else []
    candidates.append("java")
    candidates += [str(java) for folder, pattern in JDK_FOLDERS.items() for java in sorted(Path(folder).glob(pattern))]
    for java in filter(None, map(shutil.which, candidates)):
        banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
        version = re.search(r'version "(\d+)', banner)
        if version and int(version[1]) in release.java_versions:
            return java
    wanted = " or ".join(map(str, release.java_versions))
    raise Neo4jUnavailable(f"Neo4j {release.version} needs Java {wanted}: install it, or point JAVA_HOME at it")


def fetch_jars(release: Release) -> Path:
    """The folder of the release's jars, in the user's cache. It appears whole or not at all."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pulsemem"
    jars = cache / f"neo4j-{release.version}-{hashlib.sha256(POM.read_bytes()).hexdigest()[:8]}"
    if jars.is_dir():
        return jars
    maven = shutil.which("mvn")
    if maven is None:
        raise Neo4jUnavailable("Maven (mvn) is not on PATH, and is needed once to fetch Neo4j: install it")
    print(f"Fetching Neo4j {release.version} into {jars}", file=sys.stderr)
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        fetched = Path(scratch, "jars")
        options = ["--batch-mode", "--quiet", f"-Dneo4j.version={release.version}", f"-DoutputDirectory={fetched}"]
        shutil.copy(POM, Path(scratch, "pom.xml"))
        run_step("fetch Neo4j with Maven", [maven, *options, "dependency:copy-dependencies"], cwd=scratch)
        try:
            fetched.rename(jars)
        except OSError:
            if not jars.is_dir():  # Otherwise another process fetched them first.
                raise
    return jars


def run_step(purpose: str, command: list[str], **options) -> None:
    step = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    if step.returncode:
        raise Neo4jUnavailable(f"Could not {purpose}:\n{step.stdout[-2000:]}")


def free_ports(*ports: int) -> list[int]:
    """Check that the ports are free, and choose a free one for each 0."""
    listeners = []
    try:
        for port in ports:
            listeners.append(socket.create_server((LOOPBACK, port)))
        return [listener.getsockname()[1] for listener in listeners]
    except (OSError, OverflowError) as error:
        raise Neo4jUnavailable(f"Port {ports[len(listeners)]} cannot be used, so choose another: {error}") from error
    finally:
        for listener in listeners:
            listener.close()


def write_settings(home: Path, release: Release, bolt_port: int, http_port: int, auth: bool) -> None:
    settings = {
        "server.default_listen_address": LOOPBACK,
        "server.default_advertised_address": LOOPBACK,
        "server.bolt.enabled": "true",
        "server.bolt.listen_address": f":{bolt_port}",
        "server.bolt.advertised_address": f":{bolt_port}",
        "server.http.enabled": "true",
        "server.http.listen_address": f":{http_port}",
        "server.http.advertised_address": f":{http_port}",
        "dbms.security.auth_enabled": str(auth).lower(),
        **release.settings,
    }
    (home / "conf").mkdir(exist_ok=True)
    (home / "conf/neo4j.conf").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))


def ensure_password(home: Path, java: list[str]) -> str:
    """The home's password, generated at its first start."""
    kept = home / "password"
    if not kept.exists():
        if (home / "data/databases").exists():
            raise Neo4jUnavailable(f"{home} holds a database but no password: write its password to {kept}")
        pending = home / "password.new"
        pending.touch(mode=0o600)
        pending.write_text(secrets.token_hex(16))
        # "@file" keeps the password out of the process list.
        command = [*java, "org.neo4j.cli.AdminTool", "dbms", "set-initial-password", f"@{pending}"]
        folders = {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}
        run_step("set Neo4j's password", command, env=os.environ | folders)
        pending.rename(kept)
    return kept.read_text().strip()


def wait_until_started(process: subprocess.Popen, logs: list[Path]) -> None:
    deadline = time.monotonic() + START_SECONDS
    while True:
        ended = process.poll() is not None
        logged = "".join(log.read_text(errors="replace") for log in logs if log.exists())
        if ended or time.monotonic() > deadline:
            raise Neo4jUnavailable(f"Neo4j did not start:\n{logged[:4000]}")
        if re.search(r"INFO +Started\.", logged):
            return
        time.sleep(0.1)


@contextmanager
def run_neo4j(
    home: Path, release: Release, ports: tuple[int, int] = (0, 0), *, heap: str = HEAP, auth: bool = True
) -> Iterator[LocalNeo4j]:
    """Run Neo4j on loopback until the block ends, with its data in `home`. The ports are Bolt's and HTTP's."""
    java = [find_java(release), f"-Xmx{heap}", *release.java_options, "-cp", str(fetch_jars(release) / "*")]
    java += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.nio", "java.io", "sun.nio.ch")]
    bolt_port, http_port = free_ports(*ports)
    home = home.resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "logs").mkdir(exist_ok=True)
    write_settings(home, release, bolt_port, http_port, auth)
    env = credentials(ensure_password(home, java)) if auth else {}

    log, console = home / "logs/neo4j.log", home / "logs/console.log"
    with suppress(FileNotFoundError):  # An earlier run's "Started." must not count.
        log.replace(home / "logs/neo4j.previous.log")
    command = [*java, f"org.neo4j.server.{release.main_class}", f"--home-dir={home}", f"--config-dir={home / 'conf'}"]
    with console.open("w") as output:
        process = subprocess.Popen(command, cwd=home, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        wait_until_started(process, [log, console])
        yield LocalNeo4j(f"neo4j://{LOOPBACK}:{bolt_port}", env, f"http://{LOOPBACK}:{http_port}/browser/", process)
    finally:
        process.terminate()
        try:
            process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m tests.neo4j_server",
        description="Run Neo4j Community and its Browser on loopback until Ctrl-C.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument("--home", type=Path, default=Path(".neo4j"), help="folder of the data, logs and password")
    parser.add_argument("--bolt-port", type=int, default=7687, help="port of the drivers; 0 for any free one")
    parser.add_argument("--http-port", type=int, default=7474, help="port of Neo4j Browser; 0 for any free one")
    parser.add_argument("--release", choices=RELEASES, default=DEFAULT_RELEASE, help="line of Neo4j releases")
    parser.add_argument("--heap", default=HEAP, help="Java's largest heap")
    parser.add_argument("--no-auth", action="store_true", help="let in any local program or web page")
    return parser.parse_args()


def interrupt_once(*_) -> None:
    """Make passes a signal on to its child, so a second one often follows; it must not cut the shutdown short."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    arguments = parse_arguments()
    release, home = RELEASES[arguments.release], arguments.home
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt_once)
    ports = (arguments.bolt_port, arguments.http_port)
    try:
        with run_neo4j(home, release, ports, heap=arguments.heap, auth=not arguments.no_auth) as server:
            print(f"Neo4j {release.version} is running, with its data in {home}. Ctrl-C stops it.")
            print(f"Browser: {server.browser_url}")
            print("To use it, in another terminal:")
            if server.env:
                password_file = shlex.quote(str(home.resolve() / "password"))
                print(f'  export NEO4J_USERNAME={USERNAME} NEO4J_PASSWORD="$(cat {password_file})"')
            print(f"  make serve STORE={server.url}", flush=True)
            server.process.wait()
            sys.exit(f"Neo4j stopped by itself: see {home / 'logs'}")
    except Neo4jUnavailable as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        print("Neo4j has stopped.")


if __name__ == "__main__":
    main()
