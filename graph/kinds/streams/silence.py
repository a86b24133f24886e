"""When a stream that gets no more steps raises the alarm. Each write stores that moment, so any server can tell."""

from time import time_ns

from .tables import StreamRow

_SECOND = 10**6
_FACTOR = 4
"""A silence is this many times the longest usual pause between two batches."""
_SHORTEST = 10 * _SECOND
_PAUSES = 8
"""A stream must have made this many such pauses, so that loading a file does not make it a live stream."""
_HALF_LIFE = 7 * 86_400 * _SECOND
"""The longest usual pause halves in this time."""
_LIVE_DELAY = 3_600 * _SECOND
"""Steps whose times are further than this from the clock, and from a silence, are a recording and not live."""


def now() -> int:
    """Return the time in microseconds since 1970."""
    return time_ns() // 1_000


def is_silent(stream: StreamRow) -> bool:
    return 0 < stream.silent_at <= now()


def after_steps(stream: StreamRow, moment: int, last_time: int | None) -> StreamRow:
    """Return a stream's node once steps have come at some moment. `last_time` is the time of the last of them."""
    waited, pause, pauses = max(moment - stream.written_at, 0), stream.pause, stream.pauses
    recorded = last_time is not None and abs(moment - last_time) > _LIVE_DELAY + _allowance(stream)
    if recorded or not stream.written_at:
        return stream._replace(written_at=moment, live_since=moment, pause=0, pauses=0)
    if waited <= _FACTOR * pause or (_is_live(stream) and waited <= _allowance(stream)):
        pause, pauses = max(waited, int(pause * 0.5 ** (waited / _HALF_LIFE))), pauses + (_FACTOR * waited >= pause)
    elif _is_live(stream):
        pause = _allowance(stream) // 2  # One outage must not make the next seem usual.
    else:
        pause, pauses = waited, 1
    return stream._replace(written_at=moment, pause=pause, pauses=pauses)


def deadline(stream: StreamRow, setting: float | None) -> int:
    """Return when a stream is silent unless more steps come, or 0 for never."""
    if setting is None:
        return stream.written_at + _allowance(stream) if _is_live(stream) else 0
    return stream.written_at + round(setting * _SECOND) if setting and stream.written_at else 0


def _allowance(stream: StreamRow) -> int:
    return max(_FACTOR * stream.pause, _SHORTEST)


def _is_live(stream: StreamRow) -> bool:
    return stream.pauses >= _PAUSES and stream.written_at - stream.live_since >= _allowance(stream)
