"""Means and variances that skip missing values, gathered one sample at a time."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from betamend.frame import Array, Floats, Indices


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """A quotient that is missing where the denominator is not positive."""
    quotient: Floats = np.divide(numerator, np.where(np.greater(denominator, 0), denominator, np.nan))
    return quotient


def mean_of(values: Array, axis: int | None = None) -> Floats:
    """As `np.nanmean`, in float64 and without a warning where all values are missing."""
    present = ~np.isnan(values)
    return ratio(values.sum(axis, np.float64, where=present), np.count_nonzero(present, axis))


def mean_by(groups: Indices, values: Floats, n_groups: int) -> Floats:
    """The mean of each group's rows of `values`, without the missing ones."""
    present = ~np.isnan(values)
    totals, counts = np.zeros((2, n_groups, *values.shape[1:]))
    np.add.at(totals, groups, np.where(present, values, 0))
    np.add.at(counts, groups, present)
    return ratio(totals, counts)


def dot(first: Floats, second: Floats) -> float:
    """Not `@`, for which BLAS may start threads that change the rounding."""
    return float(np.einsum("i,i", first, second))


class Mean:
    """Per probe, the mean of values that are not negative."""

    def __init__(self, n_probes: int) -> None:
        self.count = np.zeros(n_probes, np.int32)
        self.total = np.zeros(n_probes)

    def add(self, values: Floats) -> None:
        self._add(values)

    def merge(self, other: Self) -> None:
        self.count += other.count
        self.total += other.total

    def _add(self, values: Floats) -> Floats:
        self.count += values == values
        filled: Floats = np.fmax(values, 0).astype(np.float64, copy=False)  # turns NaN to 0 without a branch
        self.total += filled
        return filled

    @property
    def mean(self) -> Array:
        with np.errstate(invalid="ignore"):  # 0 / 0 where there is no value
            return self.total / self.count


class Moments(Mean):
    """Per probe, the mean and the spread of values that are not negative."""

    def __init__(self, n_probes: int) -> None:
        super().__init__(n_probes)
        self.squares = np.zeros(n_probes)

    def add(self, values: Floats) -> None:
        filled = self._add(values)
        filled *= filled
        self.squares += filled

    def merge(self, other: Self) -> None:
        super().merge(other)
        self.squares += other.squares

    @property
    def sum_of_squares(self) -> Floats:
        """About the mean; 0 where there is no value."""
        about_mean: Floats = np.maximum(self.squares - self.total**2 / np.maximum(self.count, 1), 0)
        return about_mean

    @property
    def variance(self) -> Floats:
        return ratio(self.sum_of_squares, self.count - 1)
