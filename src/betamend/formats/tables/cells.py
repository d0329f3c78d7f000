"""Turn a block of lines into numbers.

The block is treated as one long run of cells, so the cost of a cell does not depend on the table's width.
"""

import math
import re
from dataclasses import dataclass

import numpy as np

from betamend.forks import leave_fork
from betamend.formats.tables.decimals import FIRST_BYTES, WORD, Words, read_decimals
from betamend.formats.tables.lines import Lines
from betamend.frame import Floats, Indices, Mask

_MISSING = frozenset(("", "na", "n/a", "nan", "-nan", "null", "none", "#n/a", "<na>", ".", "-"))
_NUMBER = re.compile(r"(?ai)[+-]?((\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|inf(inity)?)")
_TRIAL_ROWS = 16  # in a corrected table, a few rows may all be type I, with fewer digits than the rest


def number_in(cell: str) -> float | None:
    """The cell's number, NaN if it is marked as missing, and None if it holds other text."""
    if (cell := cell.strip()).lower() in _MISSING:
        return math.nan
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


class NotANumberError(Exception):
    """Its arguments say which cell: its row and column in a block, or its place in a list."""


def read_distinct(
    text: bytes, words: Words, starts: Indices, lengths: Indices, *, most: int
) -> Floats | None:
    """Read cells one by one, unless over `most` differ. Usually they are a few marks for missing."""
    keys = (words.at(starts, 1)[0] & FIRST_BYTES.take(lengths, mode="clip")) | (
        lengths.astype(np.uint64) << 56
    )
    keys = np.where(lengths < WORD, keys, ~starts.astype(np.uint64))
    ordered = np.sort(keys)
    distinct = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
    if len(distinct) > most:
        return None
    which = distinct.searchsorted(keys)  # several times as fast as by `np.unique`
    firsts = np.full(len(distinct), len(keys))
    np.minimum.at(firsts, which, np.arange(len(keys)))
    spans = zip(starts[firsts].tolist(), lengths[firsts].tolist(), strict=True)
    numbers = [number_in(text[start : start + length].decode(errors="replace")) for start, length in spans]
    if None in numbers:
        raise NotANumberError(firsts[[number is None for number in numbers]].min())
    with np.errstate(over="ignore"):
        return np.array(numbers, np.float32)[which]


@dataclass(frozen=True)
class Cells:
    lines: Lines
    separator: bytes
    starts: Indices  # rows x columns
    lengths: Indices

    @classmethod
    def split(cls, lines: Lines, separator: bytes, width: int) -> "Cells | None":
        """Find the cells of unquoted lines; None unless every line has `width` of them."""
        line_ends = lines.sizes.cumsum() - 1
        is_end = np.frombuffer(lines.text, np.uint8) == ord(separator)
        is_end[line_ends] = True
        ends = np.flatnonzero(is_end)
        if not np.array_equal(ends[width - 1 :: width], line_ends):
            return None
        starts = np.empty_like(ends)
        starts[:1] = 0
        np.add(ends[:-1], 1, out=starts[1:])
        ends -= starts
        return cls(lines, separator, starts.reshape(-1, width), ends.reshape(-1, width))

    def at(self, row: int, column: int) -> str:
        start = self.starts[row, column]
        return self.lines.text[start : start + self.lengths[row, column]].decode(errors="replace")

    def column(self, column: int) -> bytes:
        """The column's cells, each followed by a line feed."""
        return self.lines.pieces(self.starts[:, column], self.lengths[:, column])

    def numbers(self, wanted: Mask) -> Floats:
        """Rows x columns as float32. Only the `wanted` columns are checked, and only they mean anything."""
        if not self.lines.text:
            return np.empty(self.starts.shape, np.float32)
        text = self.lines.text if self.separator == b"," else self.lines.text.replace(b",", b".")
        words, starts, lengths = Words(text), self.starts.reshape(-1), self.lengths.reshape(-1)
        trial = slice(None, None, len(self.starts) // _TRIAL_ROWS + 1), wanted
        zeros = np.frombuffer(text, np.uint8)[self.starts[trial]] == ord("0")
        values, unread = read_decimals(
            words, starts, lengths, longest=self.lengths[trial].max(), fractions=zeros.mean() > 0.8
        )
        if not self._fill_in(values, unread, wanted, words, most_distinct=len(values) // 50 + 20):
            values = self._parse_with_polars(text)
            self._fill_in(values, np.isnan(values), wanted, words, most_distinct=len(values))
        return values.reshape(self.starts.shape)

    def _parse_with_polars(self, text: bytes) -> Floats:
        """All cells as one column, with NaN for whatever is no number."""
        leave_fork()
        import polars as pl

        column = pl.read_csv(
            b"value" + self.separator + text.replace(b"\n", self.separator),
            separator="\n",
            eol_char=self.separator.decode(),
            quote_char=None,
            schema={"value": pl.Float32},
            ignore_errors=True,
            encoding="utf8-lossy",
        )
        return column.to_series().fill_null(np.nan).to_numpy(writable=True)

    def _fill_in(
        self, values: Floats, unread: Mask, wanted: Mask, text: Words, *, most_distinct: int
    ) -> bool:
        cells = np.flatnonzero(unread.reshape(self.starts.shape) & wanted)
        starts, lengths = self.starts.take(cells), self.lengths.take(cells)
        try:
            numbers = read_distinct(self.lines.text, text, starts, lengths, most=most_distinct)
        except NotANumberError as error:
            raise NotANumberError(*divmod(int(cells[error.args[0]]), self.starts.shape[1])) from None
        if numbers is not None:
            values[cells] = numbers
        return numbers is not None
