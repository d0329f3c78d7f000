"""Column names and fractions, as people type them."""

import math
import re

from betamend.formats.tables.cells import number_in


def spelling(name: str) -> str:
    """A name without its letter case and punctuation, so that `Sentrix_ID` equals `sentrix.id`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def fraction_in(cell: str) -> float | None:
    """0.5 for `0.5`, `0,5` or `50%`; NaN if it is marked as missing, and None if it holds other text."""
    number = number_in(cell.removesuffix("%"))
    return number / 100 if number and cell.endswith("%") else number


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, or has a mark that a table of values would take for missing."""
    return (number := number_in(cell)) is not None and math.isnan(number)
