"""The examples in the README and the docs, run as they are written."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from pulsemem.graph import connect
from pulsemem.server.app import create_app

from .server.conftest import start_server

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "graphql")], ids=lambda page: page.name)
def test_graphql_examples_run_in_order(page, tmp_path):
    with connect(tmp_path / "docs.db") as store, TestClient(create_app(store), base_url="http://localhost") as http:
        for query in blocks(page, "graphql"):
            assert "errors" not in http.post("/graphql", json={"query": query}).json(), query


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_run_in_order_and_print_what_their_comments_say(page, tmp_path):
    program = "\n".join(blocks(page, "python"))
    promised = printed_by(program)
    assert promised or "print(" not in program
    with ExitStack() as stack:
        environment = dict(os.environ)
        if "Client(" in program:
            server = stack.enter_context(start_server(str(tmp_path / "served.db"), "default"))
            environment["PULSEMEM_URL"] = str(server.http.base_url)
        command = [sys.executable, "-c", program]
        ran = subprocess.run(command, cwd=tmp_path, env=environment, text=True, capture_output=True)
    assert (ran.returncode, ran.stdout.splitlines()) == (0, promised), ran.stderr


def printed_by(program):
    """Return the comment on each line that prints, and the whole-line comments straight after it."""
    promised = []
    for same_line, below in re.findall(r"^ *print\(.*?\)(?:  # (.*))?$((?:\n *#.*)*)", program, re.MULTILINE):
        promised += [same_line] * bool(same_line) + re.findall(r"# ?(.*)", below)
    return promised


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], path
