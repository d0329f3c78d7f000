"""Agreement of technical replicates. Sums are kept apart from ratios, so blocks of probes can be added up."""

from typing import NamedTuple

import numpy as np

from betamend.frame import Floats
from betamend.metrics.moments import Mean, Moments, dot, ratio

N_PAIR_SUMS = 8
FEWEST_SAMPLES_TO_CENTRE = 6  # with fewer, the correlation is an artefact: two samples give -1
FEWEST_GROUPS_FOR_ICC = 5

# Genotypes lie near 0, 0.5 and 1. Unrelated people differ at over half of the SNP probes.
_GENOTYPE_STEP = 0.25
_MOST_DISCORDANCE = 0.2
_FEWEST_SNPS = 10


def pair_sums(first: Floats, second: Floats, centre: Floats | None) -> Floats:
    """The sums behind `pair_metrics`, over the probes that both samples have."""
    distance = np.abs(first - second)
    missing = np.flatnonzero(np.isnan(distance))
    distance[missing] = 0
    sums = np.full(N_PAIR_SUMS, np.nan)
    sums[:3] = len(distance) - len(missing), distance.sum(), dot(distance, distance)
    if centre is not None:
        x, y = first - centre, second - centre
        x[missing] = y[missing] = 0
        sums[3:] = np.einsum("i->", x), np.einsum("i->", y), dot(x, x), dot(y, y), dot(x, y)
    return sums


def pair_metrics(sums: Floats) -> dict[str, Floats]:
    """From the sums along the last axis."""
    n, absolute, squared, x, y, xx, yy, xy = np.moveaxis(sums, -1, 0)
    spread = np.sqrt(np.maximum((n * xx - x * x) * (n * yy - y * y), 0))
    return {
        "mean_abs_diff": ratio(absolute, n),
        "centered_correlation": ratio(n * xy - x * y, spread).clip(-1, 1),
        "euclidean_distance": np.where(n > 0, np.sqrt(squared), np.nan),
        "manhattan_distance": np.where(n > 0, absolute, np.nan),
    }


class Reliability:
    """Per probe, a one-way analysis of variance over the groups that have two or more values of it."""

    def __init__(self, n_probes: int) -> None:
        self.sd = Mean(n_probes)
        self._n, self._n_squared, self._total, self._between, self._within = np.zeros((5, n_probes))

    def add(self, group: Moments) -> Floats:
        """Add a group and return its standard deviations."""
        # In place and in one type, as this runs for every group and probe.
        n = group.count.astype(np.float64)
        between = np.square(group.total)
        between /= np.maximum(n, 1)
        within = np.abs(group.squares - between)  # rounding can leave it just below 0
        alone = np.flatnonzero(group.count < 2)
        n[alone] = np.nan
        sd: Floats = np.sqrt(within / (n - 1))
        self.sd.add(sd)
        n[alone] = between[alone] = 0
        self._n += n
        self._n_squared += n * n
        self._total += group.total
        self._total[alone] -= group.total[alone]
        self._between += between
        self._within += within
        return sd

    @property
    def icc(self) -> Floats:
        """ICC(1), with the usual stand-in for the group size where sizes differ."""
        n, groups = self._n, self.sd.count
        between = ratio(self._between - ratio(self._total**2, n), groups - 1)
        within = ratio(self._within, n - groups)
        size = ratio(n - ratio(self._n_squared, n), groups - 1)
        total = between + (size - 1) * within
        varies = total > 1e-12  # below this lies only the rounding of a constant probe
        return np.where((groups >= FEWEST_GROUPS_FOR_ICC) & varies, ratio(between - within, total), np.nan)


class SnpAgreement(NamedTuple):
    n_snps: int
    snp_abs_diff: float
    snp_discordance: float
    mismatch: bool


def snp_agreement(first: Floats, second: Floats) -> SnpAgreement:
    distance = np.abs(first - second)
    distance = distance[~np.isnan(distance)]
    discordance = float(ratio(np.count_nonzero(distance > _GENOTYPE_STEP), len(distance)))
    mismatch = len(distance) >= _FEWEST_SNPS and discordance > _MOST_DISCORDANCE
    return SnpAgreement(len(distance), float(ratio(distance.sum(), len(distance))), discordance, mismatch)
