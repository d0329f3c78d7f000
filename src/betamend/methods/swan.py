"""SWAN, subset-quantile within-array normalization (Maksimovic, Gordon and Oshlack 2012), without a draw.

The original draws equally many probes with 1, 2 and 3 CpGs from each type. Here every such probe counts,
weighted so that the three groups weigh the same, which is what the draw gives on average.
"""

from math import prod

import numpy as np

from betamend.errors import NotApplicableError, SampleError
from betamend.frame import Array, Floats
from betamend.methods.correction import Correction, Sample, Setting
from betamend.methods.grid import Grid, Histogram, Table, pieces
from betamend.methods.scale import beta_of_signals
from betamend.methods.states import require_three_states
from betamend.probes import Probes

_CPG_COUNTS = (1, 2, 3)
_GROUPS_PER_DESIGN = len(_CPG_COUNTS) + 1  # the last holds the probes outside the subset
_FEWEST_PER_GROUP = 20
# On raw arrays this quantile of the signals is within 4% of the negative controls' median.
_BACKGROUND_QUANTILE = 0.02

# Cells hold signal + 1. Whole numbers up to 511, where ties abound, each lie on the edge of their own cell.
_BRIGHTEST = 2.0**20  # far past any scanner's 65,535
_GRID = Grid(1, _BRIGHTEST + 1)
_EDGES = _GRID.edges - 1
# Each group has its own run of cells, so that one pass counts or maps all probes.
_TABLE_SHAPE = (3, _GROUPS_PER_DESIGN, len(_EDGES) + 1)

_PARAMETERS = ("background",)


def prepare(setting: Setting) -> Correction:
    probes = setting.probes
    group, subset_size = _groups(probes)
    group_start = group.astype(np.intp) * _TABLE_SHAPE[-1]
    undesigned = np.flatnonzero(probes.design == 0)

    def apply(sample: Sample) -> dict[str, float]:
        assert sample.meth is not None, "the method is not registered with uses_signals"
        assert sample.unmeth is not None
        if not sample.is_control:
            _require_sound_array(sample)
        meth, unmeth = _Signals(sample.meth, group_start), _Signals(sample.unmeth, group_start)
        background = sample.background or _low_signal(meth.counts + unmeth.counts)
        normalized = [signals.normalized(subset_size, background) for signals in (meth, unmeth)]
        beta = beta_of_signals(normalized[0], normalized[1], setting.offset)
        beta[undesigned] = sample.beta[undesigned]
        np.maximum(beta, 0 * sample.beta, out=sample.beta)  # missing stays missing
        return {"background": background}

    return Correction(apply, _PARAMETERS, np.flatnonzero(probes.design))


def _groups(probes: Probes) -> tuple[Array, int]:
    """Each probe's group by design (none, I, II) and CpG count, and the size of one type's subset."""
    if not (probes.n_cpg[probes.design > 0] >= 0).any():
        raise NotApplicableError(
            "SWAN needs the number of CpGs in each probe, and the manifest gave none; "
            "import with a manifest that has probe sequences or an n_cpg column"
        )
    by_cpgs = np.where(np.isin(probes.n_cpg, _CPG_COUNTS), probes.n_cpg - 1, len(_CPG_COUNTS))
    group = probes.design * _GROUPS_PER_DESIGN + by_cpgs
    sizes = np.bincount(group, minlength=3 * _GROUPS_PER_DESIGN).reshape(3, -1)[1:, :-1]
    if sizes.min() < _FEWEST_PER_GROUP:
        raise NotApplicableError(
            f"SWAN needs {_FEWEST_PER_GROUP} probes of each type with 1, with 2 and with 3 CpGs, "
            f"and the smallest of these groups has {sizes.min()}; use more probes, or another method"
        )
    return group, len(_CPG_COUNTS) * int(sizes.min())


def _require_sound_array(sample: Sample) -> None:
    """Any two distributions can be made equal, those of noise too, so SWAN itself would never fail."""
    type1, type2 = _tenths(sample.type1), _tenths(sample.type2)
    try:
        require_three_states(type1, type2)
    except SampleError as error:
        raise SampleError(
            f"{error}; a control DNA is exempt if the sample sheet gives its expected_level"
        ) from error


def _tenths(beta: Floats) -> Histogram:
    """As fine a histogram as the screen needs, at a third of the cost of the full one."""
    up_to = [np.count_nonzero(beta <= tenth / 10) for tenth in range(1, 11)]
    if not up_to[-1]:
        raise SampleError("one probe type has no values")
    return Histogram(np.arange(0.05, 1, 0.1), np.diff(up_to, prepend=0).astype(np.float64))


class _Signals:
    """One sample's methylated or unmethylated signals. Negative ones count as 0."""

    def __init__(self, signals: Floats, group_start: Array) -> None:
        self._values = signals.clip(0, _BRIGHTEST) + np.float32(1)
        self._cells = _GRID.cells_of(self._values)
        self._cells += group_start
        counts = np.bincount(self._cells, minlength=prod(_TABLE_SHAPE)).reshape(_TABLE_SHAPE)
        self.counts = counts[1:, :, : len(_EDGES) - 1]  # by type, CpG count and cell, without the missing

    def normalized(self, subset_size: int, background: float) -> Floats:
        heights = np.full(_TABLE_SHAPE, np.nan, np.float32)
        heights[1:, :, :-1] = _maps(self.counts, subset_size)[:, np.newaxis]
        table, result = Table(heights.ravel()), np.empty(len(self._values), np.float32)
        for piece in pieces(len(result)):
            table.interpolate(self._values[piece], self._cells[piece], result[piece])
        result[result <= 0] = background
        return result


def _maps(counts: Array, subset_size: int) -> Floats:
    """For each type, where the signal on each cell's edge goes: to the mean of both types' quantiles."""
    ends = np.array([0.5 / subset_size, 1 - 0.5 / subset_size])
    subsets = [_mid_ranks(by_group[:-1]) for by_group in counts]
    maps = np.empty((2, len(_EDGES)))
    for design, (signals, ranks) in enumerate(subsets):
        inside = _EDGES.clip(*np.interp(ends, ranks, signals))
        rank = np.interp(inside, signals, ranks)
        other_signals, other_ranks = subsets[1 - design]
        maps[design] = _EDGES + (np.interp(rank, other_ranks, other_signals) - inside) / 2
    return maps


def _mid_ranks(counts: Array) -> tuple[Floats, Floats]:
    """The signals in one type's subset and their average ranks, from 0 to 1."""
    sizes = counts.sum(axis=1)
    if sizes.min() < _FEWEST_PER_GROUP // 2:
        raise SampleError(f"too few probes with {_CPG_COUNTS[sizes.argmin()]} CpGs have a signal")
    shares = (counts / sizes[:, np.newaxis]).mean(axis=0)
    occupied = np.flatnonzero(shares)
    return _EDGES[occupied], (np.cumsum(shares) - shares / 2)[occupied]


def _low_signal(counts: Array) -> float:
    """Stands in for the negative controls' median."""
    below = np.cumsum(counts.sum(axis=(0, 1)))
    return max(float(_EDGES[np.searchsorted(below, _BACKGROUND_QUANTILE * below[-1])]), 1.0)
