"""What streams write to the journal. Each plan validates against the `Stream` node alone."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple

import orjson

from ....dynamics.cortex import (
    MAX_CHANNELS,
    MAX_LABELS,
    Channels,
    Kind,
    StreamInputError,
    StreamLimitError,
    are_known_numbers,
)
from ... import limits
from ...engine.items import share_of_call
from ...engine.pending_commit import PendingCommit
from ...errors import BadInputError, ConflictError, NotFoundError, TooLargeError
from ...validation import check_list, check_name, check_text, check_time, naming
from ..times import microseconds
from . import silence
from .kind import STREAMS
from .settings import StreamSettings, read_settings
from .sizes import check_steps, check_values
from .tables import FEED, KEPT_IDS, RECEIPT, STREAM, FeedRow, NoticeRow, ReceiptRow, StreamRow, place
from .types import StepInput

_FEED_VALUES = 20_000
"""A batch is cut into feeds of about this many values, so that each is quick to replay."""
_FEED_CHARACTERS = 1_000_000
"""A feed that is longer than this is cut again."""
_KEPT_MARKS = 100


class Written(NamedTuple):
    """A stream after a write. A batch that was a repeat has no feeds, and the steps that it was first stored as."""

    key: str
    stream: StreamRow
    feeds: list[FeedRow]
    steps: range


class Steps:
    """A batch, checked as far as it can be without its stream."""

    def __init__(self, steps: Iterable[Mapping[str, Any] | StepInput], learn: bool) -> None:
        if not isinstance(learn, bool):
            raise BadInputError("learn must be true or false.")
        self.action = "learn" if learn else "judge"
        rows: list[Any] = [
            _row(at, step) if isinstance(step, StepInput) else (step, None, None)
            for at, step in enumerate(check_list("steps", steps))
        ]
        first = rows[0][0] if rows else None
        if type(first) is dict and are_known_numbers(rows, first.keys(), set()) and None not in first.values():
            self.kinds, self.labels = _numeric_channels(tuple(first)), []
        else:
            self.kinds, self.labels = _channels_and_labels(rows, learn)
        self.longest_text = 0
        texts = Kind.TEXT in self.kinds.values()
        for channel in [channel for channel, kind in self.kinds.items() if kind is Kind.TEXT] if texts else ():
            for symbol in {row[0].get(channel) for row in rows} - {None}:
                check_text(f"A value of channel {channel!r}", symbol, blank=True)
                self.longest_text = max(self.longest_text, len(symbol))
        self.count = len(rows)
        self.last_time = microseconds(datetime.fromisoformat(rows[-1][2])) if rows and rows[-1][2] else None
        check_values(self.count, len(self.kinds))
        size = max(_FEED_VALUES // max(len(self.kinds), 1), 1)
        try:
            self.contents = [_json(rows[start : start + size]) for start in range(0, len(rows), size)]
        except orjson.JSONEncodeError as error:
            for channel, value in (item for row in rows for item in row[0].items()):
                if isinstance(value, int) and not -(2**63) <= value < 2**64:
                    raise BadInputError(f"Channel {channel!r} got more than a 64-bit integer; send a float.") from None
            raise BadInputError(f"steps cannot be stored: {error}.") from None
        self.share = share_of_call("steps", [self.contents])

    def digest(self) -> str:
        """What must be the same for a batch under a used id to be a repeat."""
        return blake2b("".join([self.action, *self.contents]).encode(), digest_size=16).hexdigest()


def _channels_and_labels(rows: Sequence[Any], learn: bool) -> tuple[dict[str, Kind], list[str]]:
    """Return the kinds of some steps' channels and the labels that they teach, or refuse the steps."""
    try:
        segments = Channels().check(rows, learn)
    except StreamInputError as error:
        raise (TooLargeError if isinstance(error, StreamLimitError) else BadInputError)(f"In steps, {error}.") from None
    kinds = {check_name("A channel's name", name): kind for each in segments for name, kind in each.channels.items()}
    return kinds, [check_name("A label", label) for each in segments for label in each.labels]


@lru_cache(maxsize=64)
def _numeric_channels(names: tuple[str, ...]) -> dict[str, Kind]:
    """Check the names of numeric channels, which most calls repeat. The result must not be changed."""
    return _channels_and_labels([(dict.fromkeys(names, 0.0), None, None)], learn=False)[0]


def _row(position: int, step: StepInput) -> tuple[Any, Any, str | None]:
    if step.time is None:
        return step.values, step.label, None
    with naming(f"steps[{position}]"):
        return step.values, step.label, check_time("time", step.time).isoformat()


def _json(rows: list[Any]) -> str:
    def plain(value: Any) -> Any:
        return dict(value) if isinstance(value, Mapping) else value.item() if hasattr(value, "item") else float(value)

    return orjson.dumps(rows, default=plain, option=orjson.OPT_SORT_KEYS).decode()


def _short_parts(content: str) -> list[str]:
    """Cut the JSON of some steps in halves, until each part is short or holds one step."""
    if len(content) <= _FEED_CHARACTERS or len(rows := orjson.loads(content)) == 1:
        return [content]
    return [part for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]) for part in _short_parts(_json(half))]


def _check_number(what: str, number: int, limit: int) -> None:
    if number > limit:
        raise TooLargeError(f"The stream would have {number:,} {what}; the limit is {limit:,}.")


def _with_channels(stream: StreamRow, given: dict[str, Kind]) -> StreamRow:
    kinds = dict(zip(stream.channels, stream.kinds, strict=True))
    for channel, kind in given.items():
        if channel not in kinds:
            kinds[channel] = kind.value
        elif kinds[channel] != kind:
            raise BadInputError(f"Channel {channel!r} carries {kinds[channel]} values, but got a {kind} value.")
    _check_number("channels", len(kinds), MAX_CHANNELS)
    return stream._replace(channels=list(kinds), kinds=list(kinds.values()))


def _with_labels(stream: StreamRow, new: Sequence[str]) -> list[str]:
    labels = list(dict.fromkeys([*stream.labels, *new]))
    _check_number("labels", len(labels), MAX_LABELS)
    return labels


def no_stream(name: str) -> NotFoundError:
    return NotFoundError(f"This memory has no stream called {name!r}.")


def feed_steps(pending: PendingCommit, name: str, steps: Steps, batch_id: str | None) -> Written:
    """Append a batch, making the stream if need be."""
    stream = pending.node(STREAM, name) or _new_stream(pending, name)
    owned_id = f"{stream.stream}:{batch_id}"
    for receipt in pending.nodes(RECEIPT, "id", owned_id) if batch_id else ():
        if receipt.place > place(stream.stream, max(stream.receipts - KEPT_IDS, 0)):
            if receipt.digest != steps.digest():
                raise ConflictError(f"The id {batch_id!r} is already used for other steps.")
            return Written(pending.memory.key, stream, [], range(receipt.first, receipt.last + 1))

    if stream.channels != list(steps.kinds) or stream.kinds != list(steps.kinds.values()):
        stream = _with_channels(stream, steps.kinds)
    taken = range(stream.steps, stream.steps + steps.count)
    stream = silence.after_steps(stream, silence.now(), steps.last_time)
    stream = stream._replace(
        labels=_with_labels(stream, steps.labels) if steps.labels else stream.labels,
        steps=taken.stop,
        longest_text=max(stream.longest_text, steps.longest_text),
        silent_at=silence.deadline(stream, read_settings(stream.settings).silence),
    )
    check_steps(stream, steps.count)
    if batch_id:
        stream = stream._replace(receipts=stream.receipts + 1)
        receipt = ReceiptRow(place(stream.stream, stream.receipts), owned_id, steps.digest(), taken[0], taken[-1])
        pending.put(RECEIPT, receipt.place, receipt)
    actions = [] if stream.position else [("configure", stream.settings)]
    actions += [(steps.action, part) for content in steps.contents for part in _short_parts(content)]
    return Written(pending.memory.key, *_append(pending, stream, actions, urgent=False), taken)


def mark(pending: PendingCommit, read: StreamRow, first: int, last: int, label: str | None, content: list[Any]) -> None:
    """Append a mark of steps that were read from a stream's history. `content` is the arguments of `Cortex.mark`."""
    stream = pending.node(STREAM, read.name)
    if stream is None or stream.stream != read.stream:
        raise no_stream(read.name)
    if orjson.loads(stream.marks)[-1:] == [[first, last, label]]:  # A repeated call changes nothing.
        return
    marks = _json([*orjson.loads(stream.marks), [first, last, label]][-_KEPT_MARKS:])
    stream = stream._replace(labels=_with_labels(stream, [] if label is None else [label]), marks=marks)
    _append(pending, stream, [("mark", _json(content))], urgent=True)


def configure(pending: PendingCommit, name: str, changes: dict[str, Any]) -> StreamRow:
    """Change a stream's settings, making it if need be."""
    stream = pending.node(STREAM, name) or _new_stream(pending, name)
    before = read_settings(stream.settings)
    after = before.changed(changes)
    if stream.steps and after.reshapes(before):
        raise ConflictError("Only threshold, keepSteps, keepAlarms and silence can change once a stream has steps.")
    if stream.position and after == before:
        return stream
    if after.silence != before.silence:
        # A silence is never dated back, since a reader's cursor may have passed that moment.
        deadline = silence.deadline(stream, after.silence)
        stream = stream._replace(silent_at=deadline and max(deadline, silence.now()))
    return _append(pending, stream._replace(settings=after.stored()), [("configure", after.stored())], urgent=True)[0]


def sleep(pending: PendingCommit, name: str) -> StreamRow:
    if (stream := pending.node(STREAM, name)) is None:
        raise no_stream(name)
    return _append(pending, stream, [("sleep", "null")], urgent=True)[0]


def delete(pending: PendingCommit, name: str) -> str | None:
    """Remove the `Stream` node, and return the memory's key if there was one. Consolidation erases the rest."""
    if (stream := pending.node(STREAM, name)) is None:
        return None
    pending.put(STREAM, name, None)
    _notify(pending, stream, urgent=True)
    return pending.memory.key


def _new_stream(pending: PendingCommit, name: str) -> StreamRow:
    if pending.count(STREAM) >= limits.STREAMS:
        raise TooLargeError(f"The memory has {limits.STREAMS:,} streams, which is the limit.")
    return StreamRow(name, pending.tally(STREAMS).stored + 1, StreamSettings().stored(), [], [], [])


def _append(
    pending: PendingCommit, stream: StreamRow, actions: Sequence[tuple[str, str]], urgent: bool
) -> tuple[StreamRow, list[FeedRow]]:
    """Stage a feed for each action, and return them after the stream's new node."""
    now, serial, settings = silence.now(), pending.tally(STREAMS).stored + 1, read_settings(stream.settings)
    feeds = [
        FeedRow(place(stream.stream, position), action, now, content, serial)
        for position, (action, content) in enumerate(actions, stream.position + 1)
    ]
    first_shown = max(stream.first_shown, stream.steps - settings.keep_steps)
    after = stream._replace(
        position=stream.position + len(feeds),
        serial=serial,
        first_shown=first_shown,
        first_alarm=max(stream.first_alarm, stream.steps - settings.keep_alarms),
        first_held=first_shown if actions[-1][0] == "configure" else stream.first_shown,
    )
    for feed in feeds:
        pending.put(FEED, feed.place, feed)
    pending.put(STREAM, stream.name, after)
    _notify(pending, after, urgent)
    return after, feeds


def _notify(pending: PendingCommit, stream: StreamRow, urgent: bool) -> None:
    serial = pending.tally(STREAMS).stored + 1
    pending.add(STREAMS, [NoticeRow(serial, stream.name, stream.stream, stream.position, stream.steps, urgent)])
