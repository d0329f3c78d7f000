"""A fine grid over beta values, on which fits see histograms and maps become lookup tables.

A value's cell is the leading bits of its odds, beta / (1 - beta), as a float32. That gives 256 cells per
unit of m without a logarithm, and the remaining bits say where in the cell the value lies. The work that
grows with the number of probes is then a division and a few integer operations, whatever the method.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from betamend.frame import Floats, Indices
from betamend.methods.scale import beta_of, inner_range

_PIECE = 65_536
_FRACTION_BITS = 15
_FRACTION_MASK = (1 << _FRACTION_BITS) - 1
_OPEN_INTERVAL = np.finfo(np.float32).tiny, np.nextafter(np.float32(1), np.float32(0))


@dataclass(frozen=True)
class Histogram:
    """The occupied cells of the grid, ascending, as float64."""

    beta: Floats
    counts: Floats

    @cached_property
    def total(self) -> float:
        return float(self.counts.sum())

    def between(self, low: float, high: float) -> "Histogram":
        start, stop = np.searchsorted(self.beta, [low, high])
        return Histogram(self.beta[start:stop], self.counts[start:stop])


class Grid:
    """The cells from that of `lowest` to that of `highest`. Missing values get one more cell, the last."""

    def __init__(self, lowest: float, highest: float) -> None:
        self._first, last = np.array([lowest, highest], np.float32).view(np.uint32) >> _FRACTION_BITS
        edge_bits = np.arange(self._first, last + 2, dtype=np.uint32) << _FRACTION_BITS
        self.edges: Floats = edge_bits.view(np.float32).astype(np.float64)

    def cells_of(self, values: Floats) -> Indices:
        """For positive float32 values on the grid, or NaN."""
        cells = values.view(np.uint32) >> _FRACTION_BITS
        cells -= self._first
        return cells.clip(np.uint32(0), np.uint32(len(self.edges) - 1), out=cells).astype(np.intp)


class Table:
    """Values at the edges of a grid, and then NaN."""

    def __init__(self, heights: Floats) -> None:
        self._heights = heights.astype(np.float32)
        self._rises = np.diff(self._heights) / np.float32(1 << _FRACTION_BITS)

    def interpolate(self, values: Floats, cells: Indices, out: Floats) -> None:
        """In float32, whose rounding here keeps the table's order."""
        out[:] = values.view(np.int32) & _FRACTION_MASK
        out *= self._rises.take(cells, mode="wrap")  # all are in range, and this mode checks fastest
        out += self._heights.take(cells, mode="wrap")


def pieces(n_values: int) -> list[slice]:
    """Ranges whose intermediate results stay in a core's own cache, which other jobs cannot crowd."""
    return [slice(start, start + _PIECE) for start in range(0, n_values, _PIECE)]


class GriddedValues:
    """One sample's beta values of one probe type. An exact 0 or 1 counts as the nearest value inside."""

    def __init__(self, beta: Floats) -> None:
        self._beta = beta.astype(np.float32, copy=False)
        self.low, self.high = inner_range(beta)
        self._ends = np.array([self.low, self.high], np.float32).clip(_OPEN_INTERVAL[0])
        self._grid = Grid(*self._odds(self._ends))

    def histogram(self) -> Histogram:
        edges = self._grid.edges
        counts = np.zeros(len(edges), np.intp)
        for piece in pieces(len(self._beta)):
            counts += np.bincount(self._grid.cells_of(self._odds(self._beta[piece])), minlength=len(edges))
        occupied = np.flatnonzero(counts[:-1])
        centres = (edges[occupied] + edges[occupied + 1]) / 2
        return Histogram(centres / (1 + centres), counts[occupied].astype(np.float64))

    def mapped(self, m_map: Callable[[Floats], Floats]) -> Floats:
        """Apply a map from M-values to M-values by interpolating in a table, to about 1e-6 where smooth.

        The result is float32, lies inside (0, 1) and never decreases in beta, not even by rounding.
        """
        heights = np.maximum.accumulate(beta_of(m_map(np.log2(self._grid.edges))))
        table, result = Table(np.append(heights.clip(*_OPEN_INTERVAL), np.nan)), np.empty_like(self._beta)
        for piece in pieces(len(result)):
            odds = self._odds(self._beta[piece])
            table.interpolate(odds, self._grid.cells_of(odds), result[piece])
        return result

    def _odds(self, beta: Floats) -> Floats:
        odds: Floats = beta.clip(*self._ends)
        odds /= 1 - odds
        return odds
