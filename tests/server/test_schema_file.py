"""The checked-in SDL file."""

from pulsemem.schema import schema

from ..test_docs import ROOT


def test_the_schema_file_is_current():
    saved = (ROOT / "schema" / "schema.graphql").read_text(encoding="utf-8")
    assert saved.splitlines() == schema.as_str().splitlines(), "Run `make schema`."
