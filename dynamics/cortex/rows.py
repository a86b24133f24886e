"""A cortex's whole state as flat rows of numbers, text and lists of them, shaped to be stored as a graph."""

import math
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import asdict, fields
from typing import Any, NamedTuple

import numpy as np

from .arrays import Ints
from .channels import Kind, symbol_code
from .cortex import Cortex
from .patterns import named_slots, usual_label
from .ranges import split_column
from .region import Region, context_cells, link_keys, plain_cells, split_site
from .settings import Classifier, CortexSettings, HierarchySettings, RegionSettings
from .traces import Traces

Row = dict[str, Any]


class CortexRows(NamedTuple):
    """Ids are signed 64-bit integers, unique within their list and the same in every export of a stream.

    The order of rows does not matter. `stream` holds JSON values. In the others no value is null, NaN or infinite,
    and a list holds one type.
    """

    stream: Row
    channels: list[Row]
    """`arrays` is a channel's state in Base64, in the order and the shapes of the stream's `shapes`."""
    regions: list[Row]
    cells: list[Row]
    """`region` is a region's id."""
    name_cells: list[Row]
    """`source` and `target` are the ids of the two cells it stands for."""
    links: list[Row]
    """From the cell `source` to the cell `target`; at most one for each pair."""


def export_rows(cortex: Cortex) -> CortexRows:
    """Return all that later outputs depend on."""
    settings, inputs, layers = cortex.settings, cortex.inputs, cortex.layers
    layers.catch_up()
    stream = {
        "steps": cortex.steps,
        "layerSteps": layers.steps,
        "learnedSteps": layers.learned_steps,
        "labels": cortex.labels,
        "evidence": layers.states.evidence.tolist(),
        "symbols": sorted(layers.symbols_in_use().values()),
        "threshold": float(settings.threshold),
        "classifier": str(settings.classifier),
        **asdict(settings.region),
        **asdict(settings.hierarchy),
        "permanence": settings.region.permanence or 0,
        "shapes": {name: list(array.shape[1:]) for name, array in inputs.state.items()},
        "timing": cortex.timing.stored(),
        "monitor": cortex.monitor.stored(),
        "onsets": cortex.onsets.stored(),
        "examples": cortex.examples.stored(),
    }
    arrays = [array.astype(array.dtype.newbyteorder("<"), copy=False) for array in inputs.state.values()]
    channels = [
        {"id": place, "name": name, "kind": str(kind), "arrays": _as_text(array[place] for array in arrays)}
        for place, (name, kind) in enumerate(inputs.kinds.items())
    ]
    rows = CortexRows(deepcopy(stream), channels, [], [], [], [])
    for region in layers.regions:
        _Export(cortex, region, rows).run()
    return rows


def _as_text(arrays: Iterable[np.ndarray]) -> str:
    return b64encode(b"".join(array.tobytes() for array in arrays)).decode()


def import_rows(rows: CortexRows) -> Cortex:
    """Return the cortex that was exported as these rows. Properties it does not know are ignored."""
    stream, channels = deepcopy(rows.stream), sorted(rows.channels, key=lambda row: row["id"])
    cortex = Cortex(settings_of(stream))
    inputs, start = cortex.inputs, 0
    cortex.steps = stream["steps"]
    cortex.grow({row["name"]: Kind(row["kind"]) for row in channels}, stream["labels"])
    states = [b64decode(row["arrays"]) for row in channels]
    for name, shape in stream["shapes"].items():
        array = np.empty((len(channels), *shape), inputs.state[name].dtype)
        stop = start + math.prod(shape) * array.itemsize
        stored = b"".join(state[start:stop] for state in states)
        array[:], start = np.frombuffer(stored, array.dtype.newbyteorder("<")).reshape(array.shape), stop
        inputs.replace(name, array)
    cortex.timing.restore(stream["timing"])
    cortex.monitor.restore(stream["monitor"])
    cortex.monitor.prepare(cortex.settings.threshold)
    cortex.onsets.restore(stream["onsets"])
    cortex.examples.restore(stream["examples"])
    cortex.layers.steps, cortex.layers.learned_steps = stream["layerSteps"], stream["learnedSteps"]
    cortex.layers.states.evidence = np.array(stream["evidence"], np.float64)
    inputs.keep_symbols({symbol_code(symbol): symbol for symbol in stream["symbols"]})
    import_links(rows, cortex.layers.regions, inputs.state["clock"])
    return cortex


def settings_of(stream: Row) -> CortexSettings:
    """Return the settings in the row of a stream."""
    stream = {**stream, "permanence": stream["permanence"] or None}
    region, hierarchy = (
        {field.name: stream[field.name] for field in fields(kind)} for kind in (RegionSettings, HierarchySettings)
    )
    classifier = Classifier(stream["classifier"])
    return CortexSettings(stream["threshold"], RegionSettings(**region), HierarchySettings(**hierarchy), classifier)


def import_links(rows: CortexRows, regions: list[Region], clocks: Ints) -> None:
    """Put the cells and links of some regions back into them, given each channel's clock."""
    cells = {cell["id"]: cell for cell in rows.cells}
    links, forecasts = defaultdict(list), defaultdict(list)
    for cell in rows.cells:
        bank = split_site(cell["site"])[0]
        if "strength" in cell:
            links[bank].append((cell, cell, {"site": cell["site"], "columns": []}))
        if "use" in cell:
            trace = {
                "strength": cell["use"],
                "permanent": cell["lasting"],
                "value": cell["expects"],
                "lead": cell["lead"],
            }
            forecasts[bank].append((trace, cell, cell))
    for link in rows.links:
        target = cells[link["target"]]
        links[split_site(target["site"])[0]].append((link, target, cells[link["source"]]))
    for region in regions:
        _fill(clocks, region.links, links[region.bank], keyed_by_source=False)
        _fill(clocks, region.cells, forecasts[region.bank], keyed_by_source=True)


def _cell_ids(ends: Ints) -> tuple[Ints, Ints]:
    """Return the source and the target cell of traces."""
    return context_cells(plain_cells(ends[:, 2:3], ends[:, 4:]), ends[:, 3]), plain_cells(ends[:, 0], ends[:, 1])


def _fill(clocks: Ints, traces: Traces, found: list[tuple[Row, Row, Row]], keyed_by_source: bool) -> None:
    """Put back traces, each given as its own row, its target cell and its source cell."""
    if not found:
        return
    padding = [0] * traces.settings.context
    ends = np.array(
        [
            [
                target["site"],
                target["columns"][0],
                source["site"],
                len(source["columns"]),
                *(source["columns"] + padding)[: len(padding)],
            ]
            for _, target, source in found
        ]
    )
    sources, targets = _cell_ids(ends)
    slots = traces.add(sources if keyed_by_source else link_keys(sources, targets), ends)
    clocks = clocks[[split_site(site)[2] for site in ends[:, 0].tolist()]]
    traces.expiry[slots] = clocks + [row["strength"] for row, _, _ in found]
    traces.widen(max(len(row.get("counts", ())) for row, _, _ in found))
    for field in ("permanent", "value", "lead"):
        getattr(traces, field)[slots] = [row.get(field, 0) for row, _, _ in found]
    for slot, (row, _, _) in zip(slots.tolist(), found, strict=True):
        if "counts" in row:
            traces.counts[slot, : len(row["counts"])] = row["counts"]


class _Export:
    """Adds the rows of one bank of regions."""

    def __init__(self, cortex: Cortex, region: Region, rows: CortexRows) -> None:
        self._inputs, self._region, self._rows = cortex.inputs, region, rows
        self._channels = cortex.channels
        self._symbols = {symbol_code(symbol): symbol for symbol in rows.stream["symbols"]}
        self._cells: dict[int, Row] = {}
        self._regions: dict[int, int] = {}
        """The region of each site that has a cell."""
        self._captions: dict[tuple[int, int], str] = {}

    def run(self) -> None:
        region, clocks, cells = self._region, self._inputs.state["clock"], self._cells
        for source, target, ends, row in self._traces(region.links):
            cell = cells.get(target) or self._cell(target, ends[0], ends[1:2])
            if ends[3]:
                if source not in cells:
                    self._cell(source, ends[2], ends[4 : 4 + ends[3]])
                row["source"], row["target"] = source, target
                self._rows.links.append(row)
            else:
                cell |= row
        for source, _, ends, row in self._traces(region.cells):
            self._cell(source, ends[2], ends[4 : 4 + ends[3]]).update(
                use=row["strength"], lasting=row["permanent"], expects=row.get("value", 0.0), lead=row["lead"]
            )
        self._rows.cells.extend(self._cells.values())
        named = named_slots(region, clocks)[0]
        for slot, source, target in zip(named, *_cell_ids(region.links.ends[named]), strict=True):
            first, second = self._cells[source], self._cells[target]
            row = {"id": int(region.links.keys[slot]), "name": f"{first['name']} → {second['name']}"}
            row |= {"region": second["region"], "source": first["id"], "target": second["id"]}
            label = usual_label(region, slot, self._inputs)
            self._rows.name_cells.append(row if label is None else row | {"label": label})

    def _traces(self, traces: Traces) -> Iterable[tuple[int, int, list[int], Row]]:
        slots, strengths = self._region.living(traces, self._inputs.state["clock"])
        rows: list[Row] = [
            {"strength": strength, "permanent": permanent}
            for strength, permanent in zip(strengths.tolist(), (traces.permanent[slots] * 1).tolist(), strict=True)
        ]
        for field in ("value", "lead", "counts"):
            values = getattr(traces, field)[slots]
            places = (values.any(axis=1) if values.ndim > 1 else values).nonzero()[0]
            for place, value in zip(places.tolist(), values[places].tolist(), strict=True):
                rows[place][field] = value
        ends = traces.ends[slots]
        return zip(*(ids.tolist() for ids in _cell_ids(ends)), ends.tolist(), rows, strict=True)

    def _cell(self, cell_id: int, site: int, columns: list[int]) -> Row:
        """Return a cell's row, made on first use. Its columns run from its own back through its context."""
        if cell_id not in self._cells:
            name = " ".join([self._captions.get((site, each)) or self._caption(site, each) for each in columns[::-1]])
            region = self._regions.get(site) or self._region_of(site)
            self._cells[cell_id] = {"id": cell_id, "name": name, "region": region, "site": site, "columns": columns}
        return self._cells[cell_id]

    def _caption(self, site: int, column: int) -> str:
        index, level = split_column(column)
        value = index * 2.0**level
        if self._inputs.symbolic[split_site(site)[2]]:
            caption = self._symbols.get(value, f"{value:.0f}")
        else:
            caption = f"{value / self._region.settings.columns:.4g}"
        return self._captions.setdefault((site, column), caption)

    def _region_of(self, site: int) -> int:
        region = self._region
        _, view, channel = split_site(site)
        first = channel - channel % region.width
        region_id = region.site(first, view)
        if region_id not in self._regions.values():
            channels = self._channels[first : first + region.width]
            name = f"{region.name}: {region.views[view]} of {', '.join(channels)}"
            self._rows.regions.append({"id": region_id, "name": name, "purpose": region.name, "channels": channels})
        return self._regions.setdefault(site, region_id)
