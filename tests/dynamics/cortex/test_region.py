"""The vectorised region does what the thesis's pseudocode does one link and one step at a time."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.cortex import RegionSettings
from pulsemem.dynamics.cortex.arrays import Runs
from pulsemem.dynamics.cortex.region import Region, RegionInput, pathways

CONTEXT = 2


def slowly(columns, lifetime, permanence):
    """Yield for each step and context length whether a link predicted the column, and if it was permanent."""
    strengths, permanent = {}, set()
    for step in range(len(columns)):
        links = [tuple(columns[step - order : step + 1]) if order <= step else None for order in range(CONTEXT + 1)]
        yield [[link in strengths or link in permanent for link in links], [link in permanent for link in links]]
        for link in filter(None, links):
            strengths[link] = strengths.get(link, 0) + lifetime
            if strengths[link] > permanence:
                permanent.add(link)
        strengths = {link: strength - 1 for link, strength in strengths.items() if strength > 1}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(-1, 2), min_size=10, max_size=60), st.integers(1, 9), st.integers(1, 25))
def test_links_grow_decay_and_become_permanent_as_in_the_pseudocode(columns, lifetime, permanence):
    region = Region("test", 0, RegionSettings(context=CONTEXT, lifetime=lifetime, permanence=permanence), ["value"])
    region.wire(np.array([0]), pathways(0, 0, np.arange(CONTEXT + 1)))
    clock = np.arange(len(columns))[:, None]
    history = np.array(columns)[clock - np.arange(CONTEXT + 1)][:, None]
    always = np.ones_like(clock, bool)
    activity = region.activate(RegionInput(history, always, clock, clock), always[:, 0])
    found = np.stack([activity.predicted, activity.permanent], axis=1).tolist()
    assert found == list(slowly(columns, lifetime, permanence))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.sampled_from([0, 1, 2, -(2**63), 2**63 - 1]), st.integers(-9, 9)), max_size=20))
def test_running_totals_keep_to_their_group(events):
    keys, values = np.array(events, np.int64).reshape(-1, 2).T
    runs = Runs(keys)
    so_far = [values[: place + 1][keys[: place + 1] == key] for place, key in enumerate(keys)]
    assert runs.restore(runs.sum_before(values[runs.order])).tolist() == [sum(group[:-1]) for group in so_far]
    assert runs.restore(runs.running_max(values[runs.order])).tolist() == [max(group) for group in so_far]


def test_a_running_maximum_does_not_overflow_with_many_groups_of_large_values():
    keys, values = np.arange(3000).repeat(2), np.tile([2**52, 0], 3000)
    assert (Runs(keys).running_max(values) == 2**52).all()
