"""Looking up names agrees with a dictionary."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from betamend.errors import BetamendError
from betamend.frame import as_text
from betamend.names import positions, refuse_repeats

# Names that differ only late, where a fingerprint changes its method.
NAMES = st.builds(
    str.__add__, st.sampled_from(["", "cg00000029_TC", "é" * 11, "x" * 40]), st.text("12é", max_size=5)
)


@settings(derandomize=True, deadline=None)
@given(st.lists(NAMES), st.lists(NAMES, min_size=1, unique=True))
def test_positions(wanted, known):
    expected = [known.index(name) if name in known else -1 for name in wanted]
    assert positions(as_text(wanted), as_text(known)).tolist() == expected


def test_a_million_similar_ids_are_told_apart():
    ids = as_text([f"cg{number:08d}_TC11{copy}" for number in range(100_000) for copy in range(10)])
    order = np.random.default_rng(0).permutation(len(ids))

    refuse_repeats(ids, "probe", "table")
    np.testing.assert_array_equal(positions(ids[order], ids), order)


@pytest.mark.parametrize("name", ["A", "a name that is longer than a fingerprint"])
def test_repeats_are_named(name):
    with pytest.raises(BetamendError, match=f"table: repeated sample names: '{name}';"):
        refuse_repeats(as_text([name, f"{name}2", name]), "sample", "table")
