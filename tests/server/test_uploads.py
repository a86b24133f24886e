"""PUT and DELETE /files."""

import gzip

import pytest

from pulsemem.server import uploads


def send(api, name, content=b"Bees hum.", method="PUT", headers=None, **parameters):
    parameters = {"memory": api.memory, "name": name, **parameters}
    return api.http.request(method, "/files", params=parameters, content=content, headers=headers)


def test_a_file_is_a_source_that_is_replaced_only_on_request(api, memory):
    assert send(api, "bees.md").json() == {"data": {"kind": "sentences", "count": 1, "notes": []}}
    assert send(api, "bees.md", b"Bees dance.").status_code == 409
    assert send(api, "bees.md", b"Bees dance.", replace="true").status_code == 200
    assert [(each.text, each.source) for each in memory.sentences().items] == [("Bees dance.", "bees.md")]
    assert send(api, "fruit.csv.gz", gzip.compress(b"fruit,grams\nplum,60\n")).json()["data"]["kind"] == "records"
    assert send(api, "fruit.csv.gz", b"", "DELETE").json() == {"data": {"sentences": 0, "records": 1}}


def test_a_name_is_never_read_as_a_path(api, memory, tmp_path):
    (file := tmp_path / "private.txt").write_text("Owls hoot.")
    assert send(api, str(file)).status_code == 200
    assert [each.text for each in memory.sentences().items] == ["Bees hum."]


@pytest.mark.parametrize(
    ("file", "content", "parameters"),
    [
        ("", b"Bees hum.", {}),
        ("a.txt", b"", {}),
        ("a.txt", b"\xff\x00\xfe", {}),
        ("a.png", b"Bees hum.", {}),
        ("a.txt", b"Bees hum.", {"as": "rows"}),
        ("a.txt", b"Bees hum.", {"source": "b"}),
        ("a.txt", b"Bees hum.", {"memory": ""}),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(api, memory, file, content, parameters):
    response = send(api, file, content, **parameters)
    assert (response.status_code, response.json()["errors"][0]["extensions"]["code"]) == (400, "BAD_INPUT")
    assert memory.info() is None


def test_a_file_needs_the_write_grant_the_own_origin_and_a_size_within_the_limit(api, memory, keys, monkeypatch):
    reader, writer = (keys.create(grant, **{grant: [api.memory]}) for grant in ("read", "write"))
    as_writer = {"authorization": f"Bearer {writer}"}
    for method in ("PUT", "DELETE"):
        assert send(api, "a.txt", method=method).status_code == 401
        assert send(api, "a.txt", method=method, headers={"authorization": f"Bearer {reader}"}).status_code == 403
        assert send(api, "a.txt", method=method, headers=as_writer | {"origin": "http://a.example"}).status_code == 403
    monkeypatch.setattr(uploads, "BODY_BYTES", 20)
    assert send(api, "a.txt", b"Bees hum. " * 3, headers=as_writer).status_code == 413
    assert memory.info() is None
    assert send(api, "a.txt", headers=as_writer).status_code == 200
