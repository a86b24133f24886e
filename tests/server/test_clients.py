"""The client examples and the shell lines of the docs, run as they are written."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ..test_docs import ROOT, blocks

EXAMPLES = ROOT / "docs" / "examples"
ANSWER = "It likes to sit on my head."

pytestmark = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


@pytest.fixture
def environment(location):
    programs = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return os.environ | {"PATH": programs, "PULSEMEM_STORE": location, "PULSEMEM_KEY": "", "no_proxy": "*"}


def test_the_readmes_curl_lines_and_each_client_get_an_answer(serve, keys, environment):
    def run(*command):
        return subprocess.check_output(command, env=environment, text=True)

    if missing := [program for program in ("curl", "node") if not shutil.which(program)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"No {missing[0]}")
    url = serve().http.base_url.join("/graphql")
    lines = "".join(block for block in blocks(ROOT / "README.md", "sh") if block.startswith("curl"))
    printed = run("sh", "-ec", lines.replace(":8000/", f":{url.port}/"))
    assert (ANSWER in printed, '"errors"' in printed) == (True, False)

    environment |= {"PULSEMEM_URL": str(url), "PULSEMEM_KEY": keys.create("examples", (), ["*"])}
    assert ANSWER in run("sh", EXAMPLES / "client.sh")
    assert run("python", EXAMPLES / "client.py") == run("node", EXAMPLES / "client.mjs") == ANSWER + "\n"


def test_the_container_example_works_on_a_local_process(environment, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setenv("no_proxy", "*")
    example = runpy.run_path(EXAMPLES / "container_test.py")
    calls = re.findall(r"\.((?:with|get|waiting)_\w+)\(", (EXAMPLES / "container_test.py").read_text())
    assert {hasattr(example["DockerContainer"], name) for name in calls} == {True}

    start = example["START"].replace("0.0.0.0 --port 8000", "127.0.0.1 --port 0")
    with subprocess.Popen(["sh", "-c", start], env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            key, url = (
                process.stdout.readline().split()[0],
                process.stdout.readline().split(example["READY"])[1].split()[0],
            )
            example["test_what_is_stored_answers"](example["Client"](url, key), "test")
            with pytest.raises(RuntimeError, match="UNAUTHENTICATED"):
                example["Client"](url)("{ memories { next } }")
        finally:
            process.terminate()
