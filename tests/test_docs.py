"""The examples in the README and the docs, run as they are written."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from pulsemem.graph import connect
from pulsemem.server.app import create_app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "graphql")], ids=lambda page: page.name)
def test_graphql_examples_run_in_order(page, tmp_path):
    with connect(tmp_path / "docs.db") as store, TestClient(create_app(store), base_url="http://localhost") as http:
        for query in blocks(page, "graphql"):
            assert "errors" not in http.post("/graphql", json={"query": query}).json(), query


def test_the_readmes_python_example_answers(tmp_path):
    program = [sys.executable, "-c", blocks(ROOT / "README.md", "python")[0]]
    assert subprocess.check_output(program, cwd=tmp_path, text=True) == "It likes to sit on my head.\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], path
