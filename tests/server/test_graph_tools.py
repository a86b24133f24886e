"""The subgraph query, `pulsemem graph`, and the queries for Neo4j Browser."""

import os
import re

import neo4j
import networkx
import pytest

from pulsemem.graph import connect
from pulsemem.graph.memory import KINDS

from ..examples import MONKEY, fill
from ..test_docs import ROOT, blocks
from .test_program import run

SUBGRAPH = """query ($m: String!) {
  subgraph(memory: $m, around: ["His"], limit: 2) {
    nodes { label name properties } edges { type weight properties } truncated pending
  }
}"""
INDUCED = "MATCH (a)-[r]->(b) WHERE elementId(a) IN $ids AND elementId(b) IN $ids RETURN count(r)"


def test_a_subgraph_shows_what_was_just_stored(api, memory):
    memory.store_sentences(MONKEY)
    assert api(SUBGRAPH) == {
        "nodes": [
            {"label": "Word", "name": "his", "properties": {"activations": 1, "starts": 1, "ends": 0}},
            {"label": "Word", "name": "dog", "properties": {"activations": 2, "starts": 0, "ends": 1}},
        ],
        "edges": [{"type": "ASSOCIATES", "weight": 1, "properties": {"gaps": [1, 0, 0, 0, 0], "efficiency": 1}}],
        "truncated": True,
        "pending": 0,
    }


def test_the_command_writes_a_layer_or_says_why_not(tmp_path):
    with connect(location := tmp_path / "test.db") as store:
        store.memory().store_sentence("Bees hum.")
    assert run("graph", tmp_path / "out.GEXF", "--layer", "episodes", "--store", location).returncode == 0
    labels = networkx.read_gexf(tmp_path / "out.GEXF").nodes(data="label")
    assert [label for _, label in labels] == ["Bees hum.", "bees", "hum"]
    refused = run("graph", location, "--store", location)
    assert (refused.returncode, ".gexf or .graphml" in refused.stderr) == (1, True)


@pytest.mark.parametrize("location", ["neo4j"], indirect=True)
def test_each_browser_query_gives_a_small_picture_or_the_weights(location, store, memory):
    fill(memory)
    people = store.memory(f"{memory.name}-people")
    people.store_text("Anna lives in Leeds. Tom married Anna. Tom works at Acme. Anna lives in York.")
    people.consolidate()
    about, related, figure, table, *others = blocks(ROOT / "docs/neo4j-browser.md", "cypher")
    password = os.environ.get("NEO4J_PASSWORD")
    auth = password and (os.environ.get("NEO4J_USERNAME", "neo4j"), password)
    with neo4j.GraphDatabase.driver(location, auth=auth or None) as driver, driver.session() as session:
        words = memory.to_networkx()
        names = dict(words.nodes(data="label"))
        shares = {(a, b): gaps[0] / words.nodes[a]["activations"] for a, b, gaps in words.edges(data="gaps") if gaps[0]}
        weights = {(names[a], names[b]): 100 / (2 - share) for (a, b), share in shares.items()}
        found = {(row["source"], row["target"]): row["weight"] for row in session.run(table, memory=memory.name)}
        assert found == pytest.approx(weights, abs=0.051)
        assert {node["name"] for node in session.run(figure, memory=memory.name).graph().nodes} == set(names.values())
        for query, shown in ((about, {"Anna", "Leeds", "York", "Tom"}), (related, {"Anna", "Tom", "Acme"})):
            nodes = session.run(query, memory=people.name, name="Anna", other="Acme").graph().nodes
            assert {node["name"] for node in nodes if "Name" in node.labels} == shown
        for query in others:
            ids = [node.element_id for node in session.run(query, memory=memory.name).graph().nodes]
            assert 2 < len(ids) <= 30, query
            assert session.run(INDUCED, ids=ids).single()[0] <= 3 * len(ids), query


def test_the_style_names_only_stored_labels_and_properties():
    tables = {table.name: table for kind in KINDS for table in kind.tables}
    rules = re.findall(r"^\w+\.(\w+) \{(.*)\}$", (ROOT / "docs/pulsemem.grass").read_text(), re.MULTILINE)
    assert rules
    for name, rule in rules:
        assert set(re.findall(r"\{(\w+)\}", rule)) <= tables[name].columns.keys()
