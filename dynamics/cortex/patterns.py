"""Reading out what a region has learned: its name cells, and patterns played back (thesis table 8)."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .arrays import Ints
from .channels import Channels, Value
from .region import Region, split_site


class NameCell(NamedTuple):
    """Stands for a permanent link from one column to the next."""

    id: int
    layer: int
    """Counted from 1."""
    source_channel: str
    source: Value
    """For a number, the latest value seen in the column."""
    channel: str
    value: Value
    strength: int
    label: str | None
    """The class it was most often active under."""


def named_slots(region: Region, clocks: Ints) -> tuple[Ints, Ints]:
    """Return the slots of the links that have a name cell, strongest first, and their strengths."""
    links = region.links
    slots, strengths = region.living(links, clocks)
    named = links.permanent[slots] & (links.ends[slots, 3] == 1)
    order = np.lexsort((links.keys[slots[named]], -strengths[named]))
    return slots[named][order], strengths[named][order]


def usual_label(region: Region, slot: int, channels: Channels) -> str | None:
    """Return the class that a link was most often used under."""
    counts = region.links.counts[slot]
    return list(channels.labels)[counts.argmax()] if counts.any() else None


def name_cells(region: Region, layer: int, channels: Channels) -> Iterator[NameCell]:
    """List a layer's name cells, strongest first."""
    links, clocks, kinds = region.links, channels.state["clock"], list(channels.kinds.items())
    living = region.living(links, clocks)[0]
    plain = living[links.ends[living, 3] == 0]
    latest = dict(zip(map(tuple, links.ends[plain, :2].tolist()), links.value[plain].tolist(), strict=True))
    for slot, strength in zip(*(array.tolist() for array in named_slots(region, clocks)), strict=True):
        site, _, source_site, _, source_column = links.ends[slot, :5].tolist()
        (source_channel, source_kind), (channel, kind) = kinds[split_site(source_site)[2]], kinds[split_site(site)[2]]
        source = latest.get((source_site, source_column))
        yield NameCell(
            int(links.keys[slot]),
            layer,
            source_channel,
            None if source is None else channels.decode(source_kind, source),
            channel,
            channels.decode(kind, float(links.value[slot])),
            strength,
            usual_label(region, slot, channels),
        )


def play(region: Region, channel: int, cue: list[int], clocks: Ints) -> Iterator[float]:
    """Yield the encoded values that follow a run of columns.

    Permanent links are preferred, then longer contexts, then strength. A pattern that has run on permanent
    links ends where they do.
    """
    links, site = region.links, region.site(channel)
    slots, strengths = region.living(links, clocks)
    own = (links.ends[slots, 0] == site) & (links.ends[slots, 2] == site)
    following = defaultdict(list)
    for slot, strength in zip(slots[own].tolist(), strengths[own].tolist(), strict=True):
        _, column, _, order, *context = links.ends[slot].tolist()
        following[*context[:order]].append((bool(links.permanent[slot]), order, strength, column, links.value[slot]))
    context, named = cue[::-1][: region.settings.context], False
    while choices := [link for order in range(len(context)) for link in following[*context[: order + 1]]]:
        permanent, _, _, column, value = max(choices)
        if named and not permanent:
            return
        yield float(value)
        context, named = [column, *context][: region.settings.context], permanent
