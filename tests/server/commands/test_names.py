"""The `names`, `name` and `connection` commands."""

from ..test_names_api import FACTS
from .conftest import sqlite_only


@sqlite_only
def test_names_their_facts_and_their_connections_are_printed(pulsemem, memory):
    memory.store_sentences([*FACTS, "We flew to Rome."])
    assert pulsemem("names", "--limit", 2) == "3  Anna\n1  Glasgow\n"
    assert pulsemem("name", "leeds") == "Leeds: 1 sentence\n  Anna lives in Leeds. (replaced)\nLinked to: Anna (1)\n"
    assert pulsemem("connection", "Tom", "Glasgow") == f"1. Tom > Anna > Glasgow\n   {FACTS[2]}\n   {FACTS[1]}\n"
    assert pulsemem.json("name", "Anna")["sentenceCount"] == 3
    assert "No chain" in pulsemem.run("connection", "Tom", "Rome").err
    assert "Glasgow" in pulsemem.error("connection", "Tom", "Glas")
