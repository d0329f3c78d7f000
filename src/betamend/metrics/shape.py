"""The shape of one sample's distribution, and of the map that a correction applied to it."""

from dataclasses import dataclass

import numpy as np

from betamend.errors import SampleError
from betamend.frame import Floats
from betamend.methods.density import density_of
from betamend.methods.grid import GriddedValues, Histogram

_EDGES = np.linspace(0, 1, 51)
POINTS = (_EDGES[1:] + _EDGES[:-1]) / 2  # where densities and maps are reported

_MAP_BINS = 100
_FEWEST_IN_BIN = 10
_MOST_MAP_PROBES = 60_000
_SMALLEST_STEP = 1e-6  # anything less is rounding
_LOWEST_PEAK = 1e-3  # of the highest; a few stray values make no mode


@dataclass(frozen=True)
class Distribution:
    modes: tuple[float, float]
    density: Floats
    largest_hole: float


@dataclass(frozen=True)
class Map:
    values: Floats  # at `POINTS`
    backward_steps: float  # how often it falls from one well-filled bin to the next


_NO_VALUES = Distribution((np.nan, np.nan), np.full(len(POINTS), np.nan), np.nan)
NO_MAP = Map(np.full(len(POINTS), np.nan), np.nan)


def describe(beta: Floats) -> Distribution:
    if (values := _histogram_of(beta)) is None:
        return _NO_VALUES
    return Distribution(_outer_modes(values), _binned_density(values), _largest_hole(values))


def mode_of(beta: Floats) -> float:
    """The highest point of the density."""
    values = _histogram_of(beta)
    return np.nan if values is None else density_of(values).mode


def _histogram_of(beta: Floats) -> Histogram | None:
    """None if no value lies between 0 and 1."""
    try:
        return GriddedValues(beta).histogram()
    except SampleError:
        return None


def _outer_modes(values: Histogram) -> tuple[float, float]:
    """The highest peak of the density below 0.5, and the one above; NaN where there is none."""
    density = density_of(values)
    height = density.height
    peaks = 1 + np.flatnonzero((height[1:-1] > height[:-2]) & (height[1:-1] >= height[2:]))
    peaks = peaks[height[peaks] >= _LOWEST_PEAK * height.max()]
    low, high = (
        float(density.beta[side[height[side].argmax()]]) if len(side) else np.nan
        for side in (peaks[density.beta[peaks] < 0.5], peaks[density.beta[peaks] >= 0.5])
    )
    return low, high


def _binned_density(values: Histogram) -> Floats:
    """The density in the bins around `POINTS`."""
    below = np.interp(_EDGES, values.beta, values.counts.cumsum() - values.counts / 2, 0, values.total)
    density: Floats = np.diff(below) / (values.total * _EDGES[1])
    return density


def _largest_hole(values: Histogram) -> float:
    """The widest stretch without a value, between the 1st and the 99th percentile."""
    first, last = np.searchsorted(values.counts.cumsum(), [0.01 * values.total, 0.99 * values.total])
    return float(np.diff(values.beta[first : last + 1]).max(initial=0))


class MapReader:
    """Recovers a correction's map from a sample's type II values, as corrected means in bins of the raw."""

    def __init__(self, before: Floats) -> None:
        step = 1 + len(before) // _MOST_MAP_PROBES
        self._probes = np.flatnonzero(~np.isnan(before[::step])) * step
        self._bins = (before.take(self._probes, mode="clip") * _MAP_BINS).astype(np.intp)
        counts = np.bincount(self._bins)
        self._occupied = np.flatnonzero(counts)
        self._counts = counts[self._occupied]
        self._before = self._means(before)

    def read(self, after: Floats) -> Map:
        """`after` must have a value wherever the uncorrected sample has one."""
        if not len(self._probes):
            return NO_MAP
        means = self._means(after)
        falls = np.count_nonzero(np.diff(means[self._counts >= _FEWEST_IN_BIN]) < -_SMALLEST_STEP)
        return Map(np.interp(POINTS, self._before, means, np.nan, np.nan), int(falls))

    def _means(self, values: Floats) -> Floats:
        totals = np.bincount(self._bins, values.take(self._probes, mode="clip"))
        means: Floats = totals[self._occupied] / self._counts
        return means
