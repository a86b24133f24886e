"""Types, queries and mutations for streams."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Annotated, Any, NewType

import strawberry
from strawberry import UNSET
from strawberry.scalars import JSON

from .. import graph
from ..graph.kinds.streams import types as results
from .common import NEXT_PAGE, After, First, Info, MemoryName, about, blocking, field, given, optional

BigInt = NewType("BigInt", int)
StreamName = Annotated[str, about("The stream's name.")]

VALUES = "An object of channel -> number, string, boolean or null (no value at this step)."
_SETTINGS = {
    "threshold": "The anomaly that raises the alarm: above 0, and at most 1.",
    "keep_steps": "The history holds this many of the latest steps.",
    "keep_alarms": "An alarm is kept until it is this many steps old.",
    "columns": "About how many columns cover a numeric channel's range.",
    "context": "The longest run of columns that a cell stands for; 1 is the thesis's first-order memory.",
    "lifetime": "What one use adds to a link's strength, which decays by 1 a value.",
    "permanence": "A link stronger than this stays, and gets a name cell; with null, none does.",
    "capacity": "How many links a channel keeps in a layer through a sleep.",
    "layers": "Layers of regions. Each hears only the bursts of the one below.",
    "channels_per_region": "Channels that share a region of the first layer, and so its active columns a step.",
    "fan_in": "Regions that feed one of the next layer: 1 is a linear hierarchy, more is pyramidal.",
    "classifier": "What decides a step's label.",
    "silence": "The seconds without steps that raise the alarm. 0 is never; null goes by how often they have come.",
}
Since = Annotated[datetime | None, about("From this time on. A step without one counts as it came.")]
Until = Annotated[datetime | None, about("Before this time.")]

strawberry.enum(
    graph.Classifier,
    description="EXAMPLES grows a forest on the labelled steps. LINKS counts classes on links. OUTPUTS is the thesis's "
    "count table, and NAMES its supervised name cells.",
)
strawberry.enum(
    results.AlarmReason,
    description="ANOMALY: a channel did something new, or repeated a fault. MISSED: an event that keeps a timetable "
    "failed to come, or a channel stopped giving values. INCIDENT: a marked incident began again. "
    "GAP: the step came after an unusually long time. SILENCE: no step has come for an unusually long time.",
)
strawberry.enum(
    results.Skipped,
    description="REPEATED: it has the time and the values of the latest step. LATE: its time is before the latest.",
)


@strawberry.input(description="One moment of a stream.")
class StepInput:
    values: JSON = field(VALUES)
    label: str | None = optional("The state to learn for this step. A new one can come at any time.")
    time: datetime | None = optional("When it happened. It shows gaps, and steps that are repeated or late.")


@strawberry.input(description="Settings to change. After the first step only the first four can.")
class StreamSettingsInput:
    threshold: float | None = optional(_SETTINGS["threshold"])
    keep_steps: int | None = optional(_SETTINGS["keep_steps"])
    keep_alarms: int | None = optional(_SETTINGS["keep_alarms"])
    silence: float | None = optional(_SETTINGS["silence"])
    columns: int | None = optional(_SETTINGS["columns"])
    context: int | None = optional(_SETTINGS["context"])
    lifetime: int | None = optional(_SETTINGS["lifetime"])
    permanence: int | None = optional(_SETTINGS["permanence"])
    capacity: int | None = optional(_SETTINGS["capacity"])
    layers: int | None = optional(_SETTINGS["layers"])
    channels_per_region: int | None = optional(_SETTINGS["channels_per_region"])
    fan_in: int | None = optional(_SETTINGS["fan_in"])
    classifier: graph.Classifier | None = optional(_SETTINGS["classifier"])


@strawberry.type(description="How a stream learns, and what it keeps.")
class StreamSettings:
    threshold: float = field(_SETTINGS["threshold"])
    keep_steps: int = field(_SETTINGS["keep_steps"])
    keep_alarms: int = field(_SETTINGS["keep_alarms"])
    silence: float | None = field(_SETTINGS["silence"])
    columns: int = field(_SETTINGS["columns"])
    context: int = field(_SETTINGS["context"])
    lifetime: int = field(_SETTINGS["lifetime"])
    permanence: BigInt | None = field(_SETTINGS["permanence"])
    capacity: int = field(_SETTINGS["capacity"])
    layers: int = field(_SETTINGS["layers"])
    channels_per_region: int = field(_SETTINGS["channels_per_region"])
    fan_in: int = field(_SETTINGS["fan_in"])
    classifier: graph.Classifier = field(_SETTINGS["classifier"])


@strawberry.type(description="A channel's part in a step's anomaly.")
class ChannelScore:
    channel: str = field("The channel's name.")
    anomaly: float = field("Its own anomaly, from 0 to 1.")


@strawberry.type(description="A step, and what its stream made of it before learning it.")
class Observation:
    step: BigInt = field("Its number in the stream, counted from 0.")
    time: datetime | None = field("The time given with it.")
    values: JSON = field(VALUES)
    anomaly: float = field("0 to 1: the highest of any channel, or 1 for a gap or an incident. It marks an onset.")
    alarm: bool = field("Whether the anomaly reached the stream's threshold.")
    reason: results.AlarmReason | None = field("Why the alarm was raised; null if it was not.")
    skipped: results.Skipped | None = field("Why the step was neither judged nor learned; null if it was judged.")
    label: str | None = field("The state or incident that the stream recognised; null if it is like none taught.")
    confidence: float | None = field("The label's share of the evidence, from 0 to 1.")
    expected: JSON | None = field("An object of channel -> the value that it is expected to have next.")
    margins: JSON = field("An object of numeric channel -> half the width of its interval.")
    anomalies: JSON = field("An object of channel -> its own anomaly, where that is above 0, highest first.")
    intervals: JSON = field("An object of numeric channel -> [low, high], to hold nine in ten of its next values.")

    @field("The channels whose anomaly is above 0, highest first.", graphql_type=list[ChannelScore])
    def causes(self: Any, limit: First = 3) -> list[graph.ChannelScore]:
        return self.causes(limit)


@strawberry.type(description="Part of a stream's history.")
class ObservationPage:
    items: list[Observation] = field("The observations on this page.")
    next: str | None = field(NEXT_PAGE)
    count: strawberry.Private[Callable[[], int]]

    @blocking(BigInt, "How many observations there are on all pages together.")
    def total(self) -> int:
        return self.count()


@strawberry.type(description="An alarm of one of a memory's streams.")
class Alarm:
    stream: str = field("The stream's name.")
    reason: results.AlarmReason = field("Why it was raised.")
    time: datetime = field("The time of its step, or else when that came. For a silence, when it had lasted too long.")
    observation: Observation | None = field("Its step; null for a silence.")
    cursor: str = field("Pass as `after` for the alarms that follow this one, to any server.")


@strawberry.type(description="Some alarms, in the order in which they were raised.")
class AlarmPage:
    items: list[Alarm] = field("The alarms on this page.")
    cursor: str = field("Pass as `after` for the alarms that follow, now or later.")
    more: bool = field("Whether some follow already.")


@strawberry.type(description="A range of past steps that was marked as an incident or as normal.")
class Mark:
    first_step: BigInt = field("Its first step.")
    last_step: BigInt = field("Its last step.")
    label: str | None = field("The incident's label; null if it was marked as normal.")
    normal: bool = field("Whether it was marked as normal.")


@strawberry.type(description="A channel's next values.")
class Forecast:
    channel: str = field("The channel's name.")
    values: list[JSON] = field("One for each step ahead. Those of a text or boolean channel end with its pattern.")
    low: list[float] | None = field("With `high`, bounds for nine in ten values; null for symbols and a new channel.")
    high: list[float] | None = field("The upper bound of each value.")


@strawberry.type(description="Stands for a permanent link from one column to the next.")
class NameCell:
    id: strawberry.ID = field("The same for as long as the link lasts.")
    layer: int = field("Its layer, counted from 1.")
    source_channel: str = field("The channel that the link leaves.")
    source: JSON | None = field("The value that it leaves: for a number, the latest seen in that column.")
    channel: str = field("The channel that it leads to.")
    value: JSON = field("The value that it leads to.")
    strength: BigInt = field("Each use adds `lifetime` to it, and each value of its channel takes 1 away.")
    label: str | None = field("The label that it was most often active under.")


@strawberry.type(description="A stream. It comes into being at its first step or setting.")
class Stream:
    memory: strawberry.Private[str]
    name: str = field("Its name.")
    steps: BigInt = field("How many steps it has been fed, learned or not.")
    channels: list[str] = field("Its channels, in the order of their first values.")
    labels: list[str] = field("Its labels, in the order first taught.")
    settings: StreamSettings = field("How it learns, and what it keeps.")
    marks: list[Mark] = field("Its latest 100 marks, oldest first.")
    silent: bool = field("Whether no step has come for so long that it raised the alarm.")

    @blocking(list[Forecast], "The next values of its channels, with intervals.")
    def forecast(
        self,
        info: Info,
        horizon: Annotated[int, about("How many steps ahead.")] = 1,
        channels: Annotated[list[str] | None, about("Only these channels.")] = UNSET,
    ) -> list[results.Forecast]:
        return info.context.memory(self.memory).forecast(self.name, horizon, **given(channels=channels))

    @blocking(float, "The part of each channel's last 200 values that no link predicted.")
    def burst_rate(self, info: Info) -> float:
        return info.context.memory(self.memory).convergence(self.name).burst_rates[0]

    @blocking(list[float], "The burst rate of each layer, the first one first.")
    def burst_rates(self, info: Info) -> list[float]:
        return info.context.memory(self.memory).convergence(self.name).burst_rates

    @blocking(bool, "Whether the burst rate is within 0.05 of that of the 200 values before.")
    def converged(self, info: Info) -> bool:
        return info.context.memory(self.memory).convergence(self.name).converged

    @blocking(ObservationPage, "Recent steps, and alarms for longer: see `keepSteps` and `keepAlarms`.")
    def history(
        self,
        info: Info,
        alarms_only: Annotated[bool, about("Only the steps that raised the alarm.")] = False,
        since: Since = UNSET,
        until: Until = UNSET,
        newest_first: Annotated[bool, about("List from the latest step back.")] = False,
        first: First = 500,
        after: After = UNSET,
    ) -> ObservationPage:
        memory, where = info.context.memory(self.memory), given(alarms_only=alarms_only, since=since, until=until)
        page: Any = memory.history(self.name, **where, **given(newest_first=newest_first, first=first, after=after))
        return ObservationPage(
            items=page.items, next=page.next, count=partial(memory.count_history, self.name, **where)
        )

    @blocking(list[NameCell], "Its name cells, by layer and strongest first.")
    def name_cells(self, info: Info, limit: First = 100) -> list[graph.NameCell]:
        return info.context.memory(self.memory).name_cells(self.name, limit)

    @blocking(list[JSON], "The values that follow a cue in a channel's learned patterns.")
    def playback(
        self,
        info: Info,
        channel: Annotated[str, about("The channel to play.")],
        cue: Annotated[list[JSON], about("The values that the pattern starts with.")],
        limit: First = 50,
    ) -> list[Any]:
        return info.context.memory(self.memory).playback(self.name, **given(channel=channel, cue=cue, limit=limit))


@strawberry.type(description="Part of the list of a memory's streams.")
class StreamPage:
    items: list[Stream] = field("The streams on this page.")
    next: str | None = field(NEXT_PAGE)


@strawberry.type
class StreamQuery:
    @blocking(Stream | None, "One stream, or null if it does not exist.")
    def stream(self, info: Info, *, memory: MemoryName = "default", name: StreamName) -> graph.Stream | None:
        return info.context.memory(memory).stream(name)

    @blocking(StreamPage, "A memory's streams, in order of name.")
    def streams(
        self, info: Info, memory: MemoryName = "default", first: First = 50, after: After = UNSET
    ) -> graph.StreamPage:
        return info.context.memory(memory).streams(**given(first=first, after=after))

    @blocking(AlarmPage, "The alarms of a memory's streams, in the order in which they were raised.")
    def alarms(
        self,
        info: Info,
        memory: MemoryName = "default",
        streams: Annotated[list[str] | None, about("Only the alarms of these streams.")] = UNSET,
        after: Annotated[str | None, about("The `cursor` of an alarm or a page; without it, from the oldest.")] = UNSET,
        first: First = 500,
    ) -> results.AlarmPage:
        return info.context.memory(memory).alarms(**given(after=after, streams=streams, first=first))


@strawberry.type
class StreamMutation:
    @blocking(list[Observation], "Feed steps to a stream, all or nothing. Each is judged before it is learned.")
    def observe(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        stream: StreamName,
        steps: Annotated[list[StepInput], about("The steps, in order.")],
        learn: Annotated[bool, about("If false, only the context moves on, and labels are ignored.")] = True,
        id: Annotated[strawberry.ID | None, about("A recent batch's id returns its observations again.")] = UNSET,
    ) -> list[graph.Observation]:
        inputs = (graph.StepInput(**given(**vars(step))) for step in steps)
        observations = info.context.memory(memory).observe(stream, inputs, learn, **given(id=id))
        info.context.count_alarms(sum(each.alarm for each in observations))
        return observations

    @blocking(Mark, "Mark past steps as an incident, to be recognised next time, or as normal, to be left alone.")
    def mark_steps(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        stream: StreamName,
        label: Annotated[str | None, about("What to call the incident. Give this or `normal`.")] = UNSET,
        normal: Annotated[bool, about("True if the steps were normal.")] = False,
        since: Since = UNSET,
        until: Until = UNSET,
        first_step: Annotated[BigInt | None, about("From this step on. Give this or `since`.")] = UNSET,
        last_step: Annotated[BigInt | None, about("Up to and including this step.")] = UNSET,
    ) -> results.Mark:
        chosen = given(label=label, since=since, until=until, first_step=first_step, last_step=last_step)
        return info.context.memory(memory).mark_steps(stream, normal=normal, **chosen)

    @blocking(Stream, "Change a stream's settings, creating it if need be.")
    def configure_stream(
        self,
        info: Info,
        *,
        memory: MemoryName = "default",
        name: StreamName,
        settings: Annotated[StreamSettingsInput, about("The settings to change.")],
    ) -> graph.Stream:
        return info.context.memory(memory).configure_stream(name, **given(**vars(settings)))

    @blocking(Stream, "Remove a stream's spent links now. The next consolidation also stores its checkpoint.")
    def sleep_stream(self, info: Info, *, memory: MemoryName = "default", name: StreamName) -> graph.Stream:
        return info.context.memory(memory).sleep_stream(name)

    @blocking(bool, "Delete a stream and its history. Returns whether it existed.")
    def delete_stream(self, info: Info, *, memory: MemoryName = "default", name: StreamName) -> bool:
        return info.context.memory(memory).delete_stream(name)
