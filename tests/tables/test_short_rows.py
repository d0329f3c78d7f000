"""The reader of five-decimal rows agrees with Python, or declines."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from betamend.formats.tables.cells import number_in
from betamend.formats.tables.lines import Lines
from betamend.formats.tables.short_rows import read_short_rows

USUAL = ["0.12345"] * 5


def read(rows, separator="\t"):
    text = "".join(f"{separator.join(row)}\n" for row in rows)
    return read_short_rows(Lines(text.encode()), separator.encode(), len(rows[0]) - 1)


def assert_read(rows, separator="\t"):
    names, values = read(rows, separator)
    assert names.decode().splitlines() == [row[0] for row in rows]
    np.testing.assert_array_equal(values, np.float32([list(map(number_in, row[1:])) for row in rows]))


@pytest.mark.parametrize("form", ["{:.5f}", "{:g}", "{!r}"])
@pytest.mark.parametrize("separator", "\t,; |")
def test_every_value_of_five_decimals(form, separator):
    numbers = np.random.default_rng(1).permutation(100_001).reshape(-1, 11) / 1e5
    assert_read([[f"p{n}", *map(form.format, row)] for n, row in enumerate(numbers.tolist())], separator)


def test_missing_values_among_even_cells():
    cells = np.random.default_rng(3).choice(["0.12345", "1.00000", "NA"], (500, 30), p=[0.9, 0.03, 0.07])
    rows = [["a", *USUAL * 6], *(["b", *row] for row in cells)]
    assert_read(rows)
    assert_read([*rows, ["N", "NA", *(USUAL * 6)[1:]], ["N", "10", *(USUAL * 6)[1:]]])


def test_short_cells_and_names_of_any_length_at_any_place_in_a_word():
    random = np.random.default_rng(2)
    cells = ["", "0", "1", "10", "NA", "NaN", ".5", "0.5", "0.25", "1e-04", "1e-10", "-0.1", "1.00000", "0,5"]
    rows = [
        [("0.5" * 11)[: random.integers(1, 32)], *random.permutation([*random.choice(cells, 6), *USUAL])]
        for _ in range(2000)
    ]
    assert_read([["first", *["0.12345"] * 11], *rows])


@pytest.mark.parametrize(
    "rows",
    [
        [["b", "0.12345", "0.123456", *USUAL[2:]]],
        [["b", "0.1234", "0.123456", *USUAL[2:]]],  # as long as an even row
        [["b", "0.1\t345", *USUAL[1:]]],
        [["b", "0:12345", *USUAL[1:]]],
        [["b", *USUAL[1:]], ["c", *USUAL, "0.5"]],
        [["b", "NNNNNNA", *USUAL[1:]], ["c", "NA", *USUAL[1:]]],
        [["", *USUAL]],
        [["b" * 32, *USUAL]],
        [[""]],
    ],
)
def test_other_rows_are_declined(rows):
    assert read([["a", *USUAL], *rows]) is None


@settings(derandomize=True, max_examples=1500, deadline=None)
@given(
    st.text("0123456789.,-+eNA/:%\0\x1e\u00b0 ", max_size=9)
    | st.from_regex(r"[019][-./0][0-9]{0,9}[-:e/ ]?[0-9]?", fullmatch=True),
    st.integers(0, 5),
    st.integers(1, 8),
)
def test_any_cell_is_read_as_by_itself_or_declined(cell, column, name_length):
    rows = [["a", "0.12345", *USUAL], ["b" * name_length, *USUAL[:column], cell, *USUAL[column:]]]
    if number_in(cell) is None or len(cell.encode()) > 7:
        assert read(rows) is None
    else:
        with np.errstate(over="ignore"):
            assert_read(rows)
