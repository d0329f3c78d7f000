"""Read rows of a name and fractions of about five decimals, which is how most beta tables are written.

Such a cell and its separator about fill a 64-bit word, so the cells need not be searched for and fetched
one by one. Whatever does not fit is left to the general reader in `cells`, which also words the errors.
"""

import numpy as np

from betamend.formats.tables.cells import NotANumberError, read_distinct
from betamend.formats.tables.decimals import POINT, WORD, Words, join_digits, read_decimals, word_of
from betamend.formats.tables.lines import Lines
from betamend.frame import Array, Floats, Indices

_NAME_BYTES = 32  # at most, with the separator
_TRIAL_BYTES = 1000
_WIDE_N = b"NNNNNN"  # makes `NA` as wide as a number
_LEAST_MEAN_WIDTH = 6.5  # with the separator; below this, too many cells share a word


def read_short_rows(lines: Lines, separator: bytes, n_values: int) -> tuple[bytes, Floats] | None:
    """The names, each followed by a line feed, and the values; None if any line is of another form."""
    text = lines.text
    if not _looks_short(text, separator, n_values) or lines.sizes.min() < _NAME_BYTES:
        return None
    openings = _runs(np.frombuffer(text, np.uint8), lines.starts, _NAME_BYTES).reshape(-1, _NAME_BYTES)
    lengths = (openings == ord(separator)).argmax(axis=1)
    if not lengths.all():
        return None
    if (values := _read_even(lines, separator, lengths, n_values)) is None:
        values = _read_uneven(lines, separator, lengths, n_values)
    return None if values is None else (lines.pieces(lines.starts, lengths), values.reshape(-1, n_values))


def _looks_short(text: bytes, separator: bytes, n_values: int) -> bool:
    """Whether the first line makes it worth trying."""
    start, stop = text.find(separator), text.find(b"\n")
    trial = text[start : min(stop, start + _TRIAL_BYTES)]
    mostly_fractions = 2 * trial.count(separator + b"0.") > trial.count(separator)
    return mostly_fractions and _LEAST_MEAN_WIDTH <= (stop - start) / n_values <= WORD


def _read_even(lines: Lines, separator: bytes, name_lengths: Indices, n_values: int) -> Floats | None:
    """Where all cells have five decimals or are `NA`, each word of a row is a separator and a cell."""
    sizes = name_lengths + WORD * n_values + 1
    lacking = sizes - lines.sizes
    if lacking.any() and not (lacking % (len(_WIDE_N) - 1)).any():
        lines = Lines(lines.text.replace(b"N", _WIDE_N))
    if (lines.sizes != sizes).any():
        return None
    words = _runs(np.frombuffer(lines.text, np.uint8), lines.starts + name_lengths, WORD * n_values).view(
        "<u8"
    )
    zero = word_of(separator + b"0.00000")
    words ^= zero
    missing = (words == zero ^ word_of(separator + _WIDE_N + b"A")).nonzero()[0] if lacking.any() else []
    words[missing] = 0
    if words.view(np.uint8).max() > 9:
        return None
    values = _divided(words, 1e5)
    # The point counts as a digit, so `1.00000` has become 10, and whatever else is no fraction at least 1.
    ones = (values >= 1).nonzero()[0]
    if (values[ones] != 10).any():
        return None
    values[ones], values[missing] = 1, np.nan
    return values


def _read_uneven(lines: Lines, separator: bytes, name_lengths: Indices, n_values: int) -> Floats | None:
    """Each word gives the cell that starts after its last separator. The few that lie within one are added.

    Line feeds count as separators, so names give cells too, which mean nothing.
    """
    words, ends = Words(lines.text), lines.starts + lines.sizes - 1
    is_mark = words.equal(separator)
    is_mark[ends] = True
    marks = np.packbits(is_mark)  # for each word; its last byte has the lowest bit
    last = marks & -marks
    crowded = (marks != last).nonzero()[0]
    bits = np.unpackbits(marks[crowded] ^ last[crowded]).view(bool).nonzero()[0]
    inner = crowded[bits >> 3] * WORD + (bits & 7)  # the separators that are not their word's last

    def cell_after(separators: Indices) -> Indices:
        cells: Indices = (separators >> 3) + inner.searchsorted(separators)
        return cells

    firsts = cell_after(lines.starts + name_lengths)
    if (cell_after(ends) - firsts != n_values).any():
        return None
    tails = np.bitwise_count(last[:-1] - 1)
    cells = _last_cells(words.aligned, is_mark.view("<u8"), crowded, tails)
    cells ^= POINT
    is_odd = (cells.view(np.uint8) > 9).view(np.uint64) != 0
    fractions = _divided(cells, 1e6)
    is_too_long = marks[1:] < last[:-1]
    odd = (is_odd | (fractions >= 1) | is_too_long).nonzero()[0]

    others = np.concatenate([inner, odd * WORD + (WORD - 1 - tails[odd].view(np.int8))])
    if (numbers := _read_others(lines.text, separator, words, marks, others)) is None:
        return None
    fractions[odd] = numbers[len(inner) :]
    return _runs(np.insert(fractions, inner >> 3, numbers[: len(inner)]), firsts, n_values)


def _last_cells(words: Array, marks: Array, crowded: Indices, tails: Array) -> Array:
    """The last `tails` bytes of each word, and then the next word's up to its first mark. Uses up `marks`."""
    several = marks[crowded]
    marks[crowded] = several & -several
    heads = marks[1:]
    heads -= 1
    heads &= words[1:]
    shifts = (tails * 8).astype(np.uint64)
    heads <<= shifts
    np.subtract(64, shifts, out=shifts)
    heads |= np.right_shift(words[:-1], shifts, out=shifts)
    return heads


def _read_others(text: bytes, separator: bytes, words: Words, marks: Array, places: Indices) -> Floats | None:
    """The cells after these marks, unless one is long or no number, or many are no fractions."""
    is_value = np.frombuffer(text, np.uint8).take(places, mode="clip") == ord(separator)
    word = places >> 3
    following = (marks.take(word).astype(np.int32) << 8 | marks.take(word + 1)) << ((places & 7) + 1)
    starts, lengths = places + 1, 16 - np.frexp(following & 0xFFFF)[1]
    if (is_value & (lengths >= WORD)).any():
        return None
    values, unread = read_decimals(words, starts, lengths, longest=WORD, fractions=True)
    unread &= is_value
    if unread.any():
        try:
            rest = read_distinct(text, words, starts[unread], lengths[unread], most=len(marks) // 50 + 20)
        except NotANumberError:
            return None
        if rest is None:
            return None
        values[unread] = rest
    return values


def _divided(digits: Array, divisor: float) -> Floats:
    values: Floats = np.divide(join_digits(digits), divisor, dtype=np.float32)
    return values


def _runs(items: Array, starts: Indices, length: int) -> Array:
    """`length` items from each start, each run copied at once."""
    runs = np.ndarray(len(items) - length + 1, f"V{length * items.itemsize}", items, strides=items.strides)
    return runs[starts].view(items.dtype)
