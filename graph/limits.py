"""The limits on input. Each is well above real use; past one, a call fails with TOO_LARGE."""

NAME_CHARACTERS = 256
"""A memory's name, an id, a speaker or an attribute's name."""

SOURCE_CHARACTERS = 1_500
"""Fits a long URL, and stays under Neo4j's 8 kB index key in any script."""

TEXT_CHARACTERS = 20_000
"""One sentence, question or text value."""

CALL_ITEMS = 50_000
"""Sentences, records or ids in one call."""

CALL_CHARACTERS = 16_000_000
"""Everything that one call stores: several times the longest novel."""

MARKDOWN_CHARACTERS = 4_000_000
"""One Markdown document: about as much as holds the most sentences of one call."""

SOURCE_PARTS = 200
"""The calls that one learned file may fill."""

QUESTIONS = 1_000
QUESTIONS_CHARACTERS = 500_000
QUESTIONS_MATCHES = 20_000
"""The questions of one call, their total length, and their number times the call's `limit`."""

ALSO = 16
"""Memories asked beside the first."""

METADATA_CHARACTERS = 65_536
JSON_DEPTH = 32

ATTRIBUTES = 4_096
"""In one record, and distinct ones in all of a memory's records."""

CELLS = 100_000_000
"""A memory's records times its distinct attributes. Loaded, each takes nine bytes, even if its value is missing."""

ARRAY_NUMBERS = 1_048_576
"""One vector or image."""

RESULTS = 10_000
"""A page's size, or a ranking's length."""

CUE_WORDS = 500
"""A recall's cue, counted once for each repeat."""

REPEATS = 20
RECALLED_WORDS = 1_000
TRACES = 20

SUBGRAPH_NODES = 1_000
SUBGRAPH_DEPTH = 5
SUBGRAPH_READS = 100_000
"""The links of one type that a subgraph reads in one step. Past it, the subgraph is truncated and not refused."""

KEY_GRANTS = 256
"""The names and prefixes that one API key may read, and again those that it may write to."""

STREAMS = 10_000
"""In one memory. The limits on a stream's channels and labels are the cortex's own."""

CALL_STREAM_VALUES = 2_000_000
"""A call's steps times its stream's channels."""

KEPT_STEPS = 1_000_000
KEPT_ALARM_STEPS = 1_000_000_000
"""The longest retentions of a stream."""
