"""The benchmark of operations leaves none out."""

from benchmarks.scale import calls
from pulsemem.graph import SentenceInput


def test_every_root_field_is_timed():
    sentences = calls.sentence_calls(None, "any", [], [SentenceInput("Any.")])
    listed = [*sentences, *calls.graph_calls([]), *calls.record_calls([]), *calls.stream_calls([]), *calls.GOAL_CALLS]
    assert {call.field for call in listed} == {*calls.schema().query_type.fields, *calls.schema().mutation_type.fields}
