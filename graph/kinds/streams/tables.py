"""The nodes and links of streams. Writers own the first four labels, and consolidation writes the rest."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...stores.backend import Transaction
from ...stores.tables import Label, Link, PairRow, Row

KEPT_IDS = 10_000
"""A stream knows this many of its latest batch ids."""

END = 16**15
"""Past every position and step."""


class StreamRow(NamedTuple):
    """All that a write is validated against, so that no cortex is needed under the memory's lock."""

    name: str
    stream: int
    """The serial of its first notice. A stream made again under the same name has another."""
    settings: str
    channels: list[str]
    kinds: list[str]
    labels: list[str]
    position: int = 0
    """How many feeds it has had."""
    steps: int = 0
    receipts: int = 0
    first_shown: int = 0
    """The first step of the history. Like the next two it never falls, so a longer retention brings nothing back."""
    first_alarm: int = 0
    first_held: int = 0
    """`first_shown` before the latest write, so that a batch longer than the retention can still be repeated."""
    serial: int = 0
    """That of its latest notice."""
    longest_text: int = 0
    """The characters of the longest text value that it has had."""
    marks: str = "[]"
    """JSON: the first step, the last step and the label of its latest marks."""
    written_at: int = 0
    """When it last got steps. Like the next three it is in microseconds, and serves to tell when it is silent."""
    live_since: int = 0
    pause: int = 0
    """The longest usual time between two batches."""
    silent_at: int = 0
    """When it is silent unless more steps come, or 0 for never."""
    pauses: int = 0
    """How many pauses of about that length it has made since `live_since`."""


class NoticeRow(NamedTuple):
    """The journal's item: it tells consolidation how far a write took a stream."""

    serial: int
    name: str
    stream: int
    position: int
    steps: int
    urgent: bool
    """Whether a checkpoint is due, however few the steps since the last."""


class FeedRow(NamedTuple):
    """One thing that happened to a stream. A cortex is the fold of its feeds, in order of position."""

    place: str
    action: str
    """`learn`, `judge` or `mark` steps, `configure`, or `sleep`."""
    stored_at: int
    """Microseconds since 1970."""
    content: str
    """JSON: the settings, or each step's values, label and time. A mark has its steps and the rest of its arguments."""
    serial: int = 0
    """That of its notice, which orders the alarms of all streams."""


class ReceiptRow(NamedTuple):
    """A batch that came with an id."""

    place: str
    id: str
    """The stream's number, a colon and the caller's id."""
    digest: str
    first: int
    last: int


class SpanRow(NamedTuple):
    """What a `HistoryRow` covers."""

    place: str
    first: int
    last: int
    earliest: int
    latest: int
    size: int
    serial: int


class HistoryRow(NamedTuple):
    """A run of observations. Its place is that of its last step."""

    place: str
    first: int
    last: int
    earliest: int
    latest: int
    observations: str
    size: int = 0
    """How many observations it holds."""
    serial: int = 0
    """That of its last step's feed."""


class CheckpointRow(NamedTuple):
    """A stream's current checkpoint, whose nodes have the numbers in (after_node, last_node]."""

    name: str
    stream: int
    position: int = 0
    steps: int = 0
    after_node: int = 0
    last_node: int = 0
    rows: int = 0
    """Its nodes and links."""
    digest: str = ""
    state: str = ""
    """JSON: what belongs to no channel or cell."""


class ChannelRow(NamedTuple):
    number: int
    name: str
    kind: str
    state: str
    """JSON: its latest values, and what it has learned of them."""


class RegionRow(NamedTuple):
    number: int
    name: str
    purpose: str


class StreamCellRow(NamedTuple):
    """A column's plain cell has a `strength`; a cell that forecasts has a `use`."""

    number: int
    name: str
    site: int
    columns: list[int]
    strength: int | None
    permanent: int | None
    value: float | None
    counts: list[int] | None
    use: int | None
    lasting: int | None
    expects: float | None
    lead: int | None


class NameCellRow(NamedTuple):
    number: int
    name: str
    label: str | None


class HebbianRow(NamedTuple):
    source: int
    target: int
    strength: int
    permanent: int
    value: float
    counts: list[int]


class MemberRow(NamedTuple):
    source: int
    target: str


class ActivityRow(NamedTuple):
    """What a `StreamRow` says about when it may have raised an alarm."""

    name: str
    stream: int
    serial: int
    silent_at: int


class PlaceRow(NamedTuple):
    place: str


STREAM = Label("Stream", StreamRow)
NOTICE = Label("StreamNotice", NoticeRow)
FEED = Label("StreamFeed", FeedRow)
RECEIPT = Label("StreamReceipt", ReceiptRow, indexed=["id"])
HISTORY = Label("StreamHistory", HistoryRow)
ALARMS = Label("StreamAlarms", HistoryRow)
CHECKPOINT = Label("Checkpoint", CheckpointRow, indexed=["stream"])
CHANNEL = Label("Channel", ChannelRow)
REGION = Label("Region", RegionRow)
STREAM_CELL = Label("StreamCell", StreamCellRow)
NAME_CELL = Label("NameCell", NameCellRow)
IN_STREAM = Link("IN_STREAM", MemberRow, CHANNEL, CHECKPOINT)
HEARS = Link("HEARS", PairRow, REGION, CHANNEL)
IN_REGION = Link("IN_REGION", PairRow, STREAM_CELL, REGION)
HEBBIAN = Link("HEBBIAN", HebbianRow, STREAM_CELL, STREAM_CELL)
NAMES = Link("NAMES", PairRow, NAME_CELL, STREAM_CELL)

PLACED = (FEED, RECEIPT, HISTORY, ALARMS)
"""The labels whose key is a `place`."""
NODES: tuple[Label[Any], ...] = (NAME_CELL, STREAM_CELL, REGION, CHANNEL)
"""A checkpoint's labels, in the order that their nodes are numbered and deleted: a link's source before its target."""
LINKS = (NAMES, HEBBIAN, IN_REGION, HEARS, IN_STREAM)

ACTIVITY = STREAM.narrowed(ActivityRow)
PLACES = {label: label.narrowed(PlaceRow) for label in PLACED}
SPANS = {label: label.narrowed(SpanRow) for label in (HISTORY, ALARMS)}


def place(stream: int, number: int) -> str:
    """Return a key that sorts by stream, and then by a position, a step or a count."""
    return f"{stream:016x}:{number:016x}"


def placed(tx: Transaction, label: Label[Row], key: str, stream: int, start: int = 0, stop: int = END) -> Iterator[Row]:
    """Yield a stream's nodes from one place up to, and not including, another."""
    after, bound, size = place(stream, start - 1) if start else place(stream - 1, END), place(stream, stop), 100
    while True:
        page = [row for row in tx.scan(label, key, after, size) if row[0] < bound]
        yield from page
        if len(page) < size:
            return
        after, size = page[-1][0], 2_000
