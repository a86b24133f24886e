"""A stream's outputs depend on its steps alone: not on batches, restarts or what comes later."""

import json
import random
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.cortex import (
    Classifier,
    Cortex,
    CortexRows,
    CortexSettings,
    HierarchySettings,
    RegionSettings,
    Step,
    export_rows,
    import_rows,
)

SETTINGS = st.builds(
    CortexSettings,
    region=st.builds(
        RegionSettings,
        columns=st.sampled_from([3, 16]),
        context=st.integers(1, 3),
        lifetime=st.sampled_from([3, 12, 2000]),
        permanence=st.sampled_from([None, 20, 6000]),
        capacity=st.sampled_from([10, 8192]),
    ),
    hierarchy=st.builds(
        HierarchySettings, layers=st.integers(1, 3), channels_per_region=st.integers(1, 2), fan_in=st.integers(1, 2)
    ),
    classifier=st.sampled_from(Classifier),
)
LENGTH = 240


def unruly_steps(seed):
    """Channels and classes that come late, with gaps, spikes and changes of scale."""
    rng = random.Random(seed)
    sources = {
        "wave": lambda step: float(np.sin(step / 2)) * (1 + step // 90 * 5),
        "wild": lambda _: rng.choice([0, 1, 2, rng.random(), rng.random()]) if rng.random() < 0.98 else -1e308,
        "word": lambda step: rng.choice(["abcab"[step % 5]] * 4 + ["x", str(step)]),
        "flag": lambda step: step % 3 == 0,
    }
    plans = {name: (rng.choice([0, 2, 40, 150, LENGTH]), rng.choice([1, 0.8, 0.2])) for name in sources}
    labelled_from = rng.choice([0, 50, LENGTH])
    return [
        Step(
            {
                name: sources[name](step) if rng.random() < density else None
                for name, (start, density) in plans.items()
                if step >= start
            },
            f"class {rng.randint(0, step // 25)}" if step >= labelled_from and rng.random() < 0.8 else None,
        )
        for step in range(LENGTH)
    ]


def restarted(cortex):
    rows = export_rows(cortex)
    rows = rows._replace(stream=json.loads(json.dumps(rows.stream, allow_nan=False)))
    return import_rows(CortexRows(rows.stream, *(part[::-1] for part in rows[1:])))


def run(options, steps, frozen, cuts, between=lambda cortex: cortex):
    cortex, observations = Cortex(options), []
    with patch("pulsemem.dynamics.cortex.layers.SLEEP_INTERVAL", 100):
        for start, stop in pairwise(sorted({0, len(steps), *frozen, *cuts})):
            observations += cortex.observe(steps[start:stop], learn=not min(frozen) <= start < max(frozen))
            cortex = between(cortex)
    return observations, cortex.name_cells(), cortex.burst_rates


PLACES = st.integers(0, LENGTH)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(SETTINGS, st.integers(0, 10**6), st.tuples(PLACES, PLACES), st.sets(PLACES, max_size=8), st.integers(0, 220))
def test_outputs_do_not_depend_on_batches(options, seed, frozen, cuts, singly):
    steps = unruly_steps(seed)
    assert run(options, steps, frozen, {*cuts, *range(singly, singly + 15)}) == run(options, steps, frozen, [])


@settings(derandomize=True, deadline=None, max_examples=10)
@given(SETTINGS, st.integers(0, 10**6), st.tuples(PLACES, PLACES), st.sets(PLACES, max_size=2))
def test_a_restart_changes_no_later_output(options, seed, frozen, cuts):
    steps = unruly_steps(seed)
    assert run(options, steps, frozen, cuts, restarted) == run(options, steps, frozen, [])


@pytest.mark.parametrize("classifier", Classifier)
def test_a_steps_own_label_does_not_reach_its_observation(classifier):
    steps = [Step({"x": step % 7, "y": "ab"[step % 2]}, "even" if step % 2 else "odd") for step in range(200)]
    last = [
        Cortex(CortexSettings(classifier=classifier)).observe([*steps, Step({"x": 4, "y": "a"}, label)])[-1]
        for label in ("even", "odd", None)
    ]
    assert last[0] == last[1] == last[2]
    assert last[0].label == "odd"


def test_an_empty_cortex_survives_a_restart():
    options = CortexSettings(threshold=0.7, region=RegionSettings(permanence=None))
    assert restarted(Cortex(options)).settings == options


def test_rows_are_flat_and_form_a_graph():
    cortex = Cortex(CortexSettings(hierarchy=HierarchySettings(layers=2, fan_in=2)))
    cortex.observe([Step({"x": step % 5, "y": "abc"[step % 3]}, str(step // 50)) for step in range(150)])
    rows = export_rows(cortex)
    for row in (row for part in rows[1:] for row in part):
        for value in row.values():
            kinds = set(map(type, value)) if type(value) is list else {type(value)}
            assert kinds in ({int}, {float}, {str}, set())
    cells, regions = {cell["id"] for cell in rows.cells}, {region["id"] for region in rows.regions}
    assert len(cells) == len(rows.cells)
    assert {cell["region"] for cell in rows.cells} == regions
    assert len({(link["source"], link["target"]) for link in rows.links}) == len(rows.links)
    assert {row[end] for row in rows.links + rows.name_cells for end in ("source", "target")} <= cells
    assert "a → b" in {cell["name"] for cell in rows.name_cells}


def test_state_stays_bounded_on_a_stream_that_never_repeats():
    cortex, sizes = Cortex(CortexSettings(region=RegionSettings(lifetime=500))), []
    for start in range(0, 6 * 2048, 2048):
        cortex.observe([Step({"count": step, "id": f"request {step}"}) for step in range(start, start + 2048)])
        sizes.append(cortex.nbytes)
    assert sizes[-1] < 1.3 * sizes[1]
    assert len(export_rows(cortex).stream["symbols"]) <= 500
