"""What RCP and PQM share: a sample's paired values, the checks of their premise, and RCP's line."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from betamend.errors import NotApplicableError, SampleError
from betamend.frame import Floats
from betamend.methods.correction import Sample, Setting
from betamend.methods.grid import GriddedValues
from betamend.methods.pairs import Pairs
from betamend.methods.scale import inner_range, m_of
from betamend.methods.states import has_outer_peak
from betamend.options.correction import PairedFitOptions

# Real arrays give correlations of 0.93 to 0.97 and slopes of 1.15 to 1.26.
_LOWEST_CORRELATION = 0.5
_PAIRS_TO_TRUST_CORRELATION = 100
_PLAUSIBLE_SLOPES = (0.5, 3.0)
_MORE_PAIRS = "allow a larger --max-distance, or use BMIQ"


@dataclass(frozen=True)
class PairedFit:
    """RCP's line, type I m = intercept + slope * type II m, and the values behind it."""

    type1: Floats  # beta values, pair by pair, with NaN for missing
    type2: Floats
    intercept: float
    slope: float
    correlation: float
    n_pairs: int  # with both values

    @cached_property
    def type1_m(self) -> Floats:
        return m_of(self.type1).astype(np.float64)

    @cached_property
    def type2_m(self) -> Floats:
        return m_of(self.type2).astype(np.float64)

    def line(self, m: Floats) -> Floats:
        return self.intercept + self.slope * m

    def parameters(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in PARAMETERS}


PARAMETERS = ("intercept", "slope", "correlation", "n_pairs")


def enough_pairs(setting: Setting) -> Pairs:
    pairs, needed = setting.pairs, setting.fit.min_pairs
    assert pairs is not None, "the method is not registered with uses_pairs"
    if len(pairs) < needed:
        raise NotApplicableError(
            f"too few probe pairs: {len(pairs):,} within {pairs.options.max_distance} bp, "
            f"but --min-pairs is {needed:,}; {_MORE_PAIRS}"
        )
    return pairs


def fit_pairs(sample: Sample, type2: GriddedValues, pairs: Pairs, options: PairedFitOptions) -> PairedFit:
    """Regress the type I members' quantiles of m on those of the type II members."""
    beta1 = sample.beta.take(pairs.type1).clip(*inner_range(sample.type1))
    beta2 = sample.beta.take(pairs.type2).clip(type2.low, type2.high)
    complete = ~np.isnan(beta1 + beta2)
    n_pairs = int(np.count_nonzero(complete))
    if n_pairs < options.min_pairs:
        raise SampleError(
            f"too few probe pairs have both values: {n_pairs:,}, but --min-pairs is {options.min_pairs:,}; "
            f"{_MORE_PAIRS}"
        )
    correlation = _correlation(beta1[complete], beta2[complete])
    if not (sample.is_control or _neighbours_agree(correlation, n_pairs, sample)):
        raise SampleError(
            f"neighbouring probes do not agree (correlation {correlation:.2f}, below {_LOWEST_CORRELATION}), "
            "as on a failed array; a control DNA is exempt if the sample sheet gives its expected_level"
        )
    levels = np.arange(1, options.quantiles + 1) / (options.quantiles + 1)
    quantiles1, quantiles2 = quantiles(beta1, levels, m_of), quantiles(beta2, levels, m_of)
    centred = quantiles2 - quantiles2.mean()
    slope = float(centred @ quantiles1 / (centred @ centred)) if np.ptp(quantiles2) else np.nan
    if not _PLAUSIBLE_SLOPES[0] <= slope <= _PLAUSIBLE_SLOPES[1]:
        raise SampleError(
            f"the fitted slope of {slope:.2f} is implausible, "
            f"outside {_PLAUSIBLE_SLOPES[0]:g} to {_PLAUSIBLE_SLOPES[1]:g}"
        )
    intercept = float(quantiles1.mean() - slope * quantiles2.mean())
    return PairedFit(beta1, beta2, intercept, slope, correlation, n_pairs)


def quantiles(values: Floats, levels: Floats, scale: Callable[[Floats], Floats] = np.asarray) -> Floats:
    """As `np.nanquantile` of the values on a rising `scale`, at a tenth of its cost for many levels."""
    ordered = np.sort(values)
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    share, below = np.modf(levels * (len(ordered) - 1))
    lower, upper = (scale(ordered.take(below.astype(np.intp) + step, mode="clip")) for step in (0, 1))
    found: Floats = lower + share * (upper - lower)
    return found


def _neighbours_agree(correlation: float, n_pairs: int, sample: Sample) -> bool:
    """Quantiles of pure noise regress well, so the premise of the method needs its own test."""
    if correlation >= _LOWEST_CORRELATION:
        return True
    # A few odd pairs can spoil the correlation of a short list, so there the peaks tell noise from data.
    return n_pairs < _PAIRS_TO_TRUST_CORRELATION and has_outer_peak(GriddedValues(sample.type1).histogram())


def _correlation(first: Floats, second: Floats) -> float:
    first, second = first - first.mean(), second - second.mean()
    # Not `@`: at this length BLAS starts threads of its own, which is slow and changes the rounding.
    spread = np.sqrt((first * first).sum() * (second * second).sum())
    return float((first * second).sum() / spread) if spread else 0.0
