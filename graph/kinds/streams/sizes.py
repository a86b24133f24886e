"""How many steps one call can take or give, which depends on the stream's channels, names, labels and settings."""

from ... import limits
from ...errors import TooLargeError
from .settings import read_settings
from .tables import StreamRow

_LINKS_PER_VALUE = 64
"""A value that touches more links than this counts as several."""
_CHARACTERS = 64_000_000
"""The most that the names and the expected text values in one call's observations can come to."""


def most_steps(stream: StreamRow) -> int:
    """Return how many of a stream's observations one call can give."""
    characters = 2 * sum(map(len, stream.channels)) + stream.kinds.count("text") * stream.longest_text
    return min(limits.CALL_STREAM_VALUES // max(len(stream.channels), 1), _CHARACTERS // max(characters, 1))


def check_values(steps: int, channels: int) -> None:
    if steps * channels > limits.CALL_STREAM_VALUES:
        limit = f"the limit for one call is {limits.CALL_STREAM_VALUES:,}"
        raise TooLargeError(f"{steps:,} steps of {channels:,} channels come to {steps * channels:,} values; {limit}.")


def check_steps(stream: StreamRow, steps: int) -> None:
    """Refuse more steps than one call can feed to a stream, as it is with their channels and labels."""
    if steps == 1:
        return
    channels = len(stream.channels)
    check_values(steps, channels)
    links = read_settings(stream.settings).cortex.links_per_value(channels, len(stream.labels)) * max(channels, 1)
    for cause, most in (
        ("the length of its channels' names and text values", most_steps(stream)),
        ("its channels, labels and settings", limits.CALL_STREAM_VALUES * _LINKS_PER_VALUE // links),
    ):
        if steps > most:
            raise TooLargeError(f"With {cause}, the stream takes {most:,} steps in one call, and not {steps:,}.")
