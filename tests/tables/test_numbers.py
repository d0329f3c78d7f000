"""The quick ways of reading numbers agree with Python's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from betamend.formats.tables.cells import Cells, NotANumberError, number_in
from betamend.formats.tables.lines import Lines


def read(texts):
    cells = Cells.split(Lines("".join(f"{text}\n" for text in texts).encode()), b"\t", 1)
    return cells.numbers(np.array([True]))[:, 0]


def test_every_fraction_of_six_decimals():
    texts = [f"0.{n:06d}".rstrip("0") for n in range(1_000_000)]
    np.testing.assert_array_equal(read(texts), np.array(list(map(float, texts)), np.float32))


@pytest.mark.parametrize("form", ["{:.9f}", "{:.14f}", "{:.15g}", "{!r}", "{:.22f}", "{:.30f}"])
def test_long_fractions_of_every_size(form):
    texts = [form.format(value) for value in (10 ** np.random.default_rng(1).uniform(-4, 0, 50_000)).tolist()]
    np.testing.assert_array_equal(read(texts), np.array(list(map(float, texts)), np.float32))


@pytest.mark.parametrize("form", ["{:.0f}", "{:.2f}", "{:.5g}", "{:.7f}", "{!r}", "{:.3e}"])
def test_signals_percentages_and_m_values(form):
    random = np.random.default_rng(3)
    values = random.choice([-1, 1], 50_000) * 10 ** random.uniform(-2, 5.5, 50_000)
    texts = [*map(form.format, values.tolist()), "123456789", "-1234567", "5.", "-0"]
    np.testing.assert_array_equal(read(texts), np.array(list(map(float, texts)), np.float32))


def test_the_shortest_text_of_a_float32_reads_back_as_it():
    values = (10 ** np.random.default_rng(2).uniform(-7, 0, 200_000)).astype(np.float32)
    np.testing.assert_array_equal(read(map(np.format_float_positional, values)), values)


@pytest.mark.parametrize(
    "neighbour", ["0.5", "0.123456789", "0.12345678901234567", "1234", "-1.2345678901234567"]
)
@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.text("0123456789.,-+eENA/:_ x", max_size=12)
    | st.from_regex(r"(0|-?[0-9]{0,9})[-./ ]?\.?[0-9]{0,24}[-:e/ ]?[0-9]?", fullmatch=True)
    | st.floats(width=32).map(repr)
)
def test_any_cell_is_read_as_by_itself(neighbour, text):
    texts = [*[neighbour] * 9, text, neighbour, text]
    if (expected := number_in(text)) is None:
        with pytest.raises(NotANumberError, match=r"\(9, 0\)"):
            read(texts)
    else:
        with np.errstate(over="ignore"):
            np.testing.assert_array_equal(read(texts)[[9, 11]], np.float32(expected))
