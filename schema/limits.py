"""The limits on one GraphQL request. Each is well above real use; past one, the request fails with TOO_LARGE."""

BODY_BYTES = 64 << 20
"""A variable counts once for each time that it is used."""

BODY_VALUES = 8_000_000
BODY_CONTAINERS = 1_000_000
"""Objects and lists. Parsed, each takes up to a hundred times its size in the body."""

QUERY_CHARACTERS = 1_000_000
QUERY_TOKENS = 20_000
QUERY_DEPTH = 20
"""Tools send an introspection query that is 15 deep."""

QUERY_ALIASES = 100
QUERY_SELECTIONS = 2_000
"""Fields and fragments, with each fragment written out wherever it is used."""

OPERATIONS = 2_000
"""Fields that use a memory, each counted once for every item of the lists around it."""

ITEMS = 200_000
"""What all of a request's operations take in or ask for: the lengths of their lists, or their `first` or `limit`."""

RESPONSE_VALUES = 2_000_000
RESPONSE_CHARACTERS = 64_000_000

STREAMED_BYTES = 1 << 20
"""One message that a WebSocket's client gets, or one event of a subscription."""

STREAMED_REQUEST_BYTES = 64 << 10
"""One message that a WebSocket's client sends, or a subscription's body. Hundreds may be kept in parsed form."""

SECONDS = 30
"""After this, a request starts no further operation."""
