"""Groups of integers as bytes."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pulsemem.dynamics.varints import pack_groups, unpack_groups


def test_the_bytes_are_leb128():
    assert pack_groups(np.array([[0], [127], [128], [624_485]]), np.array([2, 4])) == [b"\0\x7f", b"\x80\1\xe5\x8e\x26"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.lists(st.integers(0, 2**63 - 1), min_size=2, max_size=2), max_size=4), max_size=4))
def test_groups_come_back_as_they_were(groups):
    rows, sizes = [row for group in groups for row in group], [len(group) for group in groups]
    packed = pack_groups(np.array(rows, np.int64).reshape(-1, 2), np.cumsum(sizes, dtype=np.int64))
    assert [part.tolist() for part in unpack_groups(packed, 2)] == [rows, sizes]
