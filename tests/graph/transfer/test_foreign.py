"""Importing the files of the MCP memory server and of mem0."""

import json

import pytest

from pulsemem.graph import BadInputError, connect
from pulsemem.graph.transfer.foreign import ForeignFile
from pulsemem.server.cli import main

GRAPH = [
    {"type": "entity", "name": "Mara_Voss", "entityType": "person", "observations": ["Keeps bees", "Speaks Czech"]},
    {"type": "entity", "name": "Tom", "entityType": "person", "observations": ["Speaks Welsh", "Tom rows.", ""]},
    {"type": "relation", "from": "Mara_Voss", "to": "Kestrel Labs", "relationType": "works_at"},
]


def mem0(id, text, user="ada", day=1, **more):
    made = f"2026-03-0{day}T09:30:00.123456-08:00"
    return {"id": id, "memory": text, "metadata": None, "created_at": made, "updated_at": None, "user_id": user} | more


@pytest.fixture
def run(tmp_path, capsys):
    def import_text(text, *options):
        (tmp_path / "in").write_text(text)
        with pytest.raises(SystemExit):
            main(["import", str(tmp_path / "in"), "--store", str(tmp_path / "test.db"), *options])
        return "".join(capsys.readouterr()).strip()

    return import_text


def texts(memory):
    return [each.text for each in memory.sentences().items]


def test_an_mcp_graph_becomes_sentences_that_name_their_entity_once(tmp_path, run):
    lines = "\n".join(map(json.dumps, GRAPH))
    assert run(lines, "--memory", "ours") == "Imported 7 sentences into the memory 'ours'."
    assert run(lines, "--as", "ours") == "Imported 0 sentences into the memory 'ours'."
    with connect(tmp_path / "test.db") as store:
        memory = store.memory("ours")
        assert texts(memory)[-3:] == ["Tom: Speaks Welsh", "Tom rows.", "Mara Voss works at Kestrel Labs."]
        assert memory.ask("What does Mara Voss speak?").matches[0].sentence.text == "Mara Voss: Speaks Czech"


@pytest.mark.parametrize("wrap", [list, lambda items: {"count": 3, "next": None, "results": items}])
def test_mem0_users_stay_apart_and_a_later_version_replaces_the_earlier(tmp_path, run, wrap):
    items = [mem0("b", "Lives in Oslo", day=2, metadata={"n": 1}), mem0("a", "Likes tea"), mem0("c", "Rows", "tom")]
    assert run(json.dumps(wrap(items), indent=2)) == "Imported 3 sentences into 2 memories."
    later = items[0] | {"memory": "Lives in Bergen", "updated_at": "2026-04-01T00:00:00Z"}
    assert run(json.dumps(wrap([later, *items[1:]]))) == "Imported 1 sentence into 2 memories."
    assert run(json.dumps(wrap(items))) == "Imported 0 sentences into 2 memories."
    with connect(tmp_path / "test.db") as store:
        assert [texts(each) for each in store] == [["Likes tea", "Lives in Bergen"], ["Rows"]]
        assert store.memory("ada").sentence("b").metadata == {"user_id": "ada", "n": 1}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("Dear diary", "not from `pulsemem export`"),
        ("[1]", "not from `pulsemem export`"),
        (json.dumps(GRAPH[0]) + '\n{"type": "ent', "line 2 is neither"),
        (json.dumps(GRAPH[0] | {"observations": [3]}), "line 1: An observation must be a string"),
        (json.dumps([mem0("a", "Fine"), mem0("b", "Late", created_at="noon")]), r"results\[1\]: 'noon'"),
    ],
)
def test_a_bad_file_is_refused_whole_with_its_cause(tmp_path, text, cause):
    (tmp_path / "in").write_text(text)
    with pytest.raises(BadInputError, match=cause):
        ForeignFile(tmp_path / "in")
