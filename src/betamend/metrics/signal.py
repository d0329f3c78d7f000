"""Differences between two groups: the moderated t-test, and which probe type the largest ones have."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy  # its submodules load when first used

from betamend.frame import Array, Floats, Mask
from betamend.methods.grid import pieces
from betamend.metrics.moments import ratio
from betamend.parallel import map_in_threads

DISCOVERY_FDR = 0.35
VALIDATION_P = 0.01

_LOWEST_VARIANCE = 1e-5  # times the median, as in limma


@dataclass(frozen=True)
class ModeratedTest:
    t: Floats
    p_value: Floats


def moderated_t(
    difference: Floats, sum_of_squares: Floats, n_first: Array, n_second: Array, *, threads: int | None = 1
) -> ModeratedTest:
    """Smyth (2004), two-sided. Each probe has its own group sizes; at least one must have a variance."""
    df = np.maximum(n_first - 1, 0) + np.maximum(n_second - 1, 0)
    prior, prior_df = _variance_prior(sum_of_squares[df > 0] / df[df > 0], df[df > 0])
    variance = prior if np.isinf(prior_df) else ratio(sum_of_squares + prior_df * prior, df + prior_df)
    with np.errstate(divide="ignore", invalid="ignore"):  # the difference is missing where a group is empty
        t = ratio(difference, np.sqrt(variance * (1 / n_first + 1 / n_second)))
    total_df = np.minimum(df + prior_df, df.sum())
    tails = map_in_threads(
        lambda part: scipy.special.stdtr(total_df[part], -np.abs(t[part])), pieces(len(t)), threads=threads
    )
    return ModeratedTest(t, 2 * np.concatenate(list(tails)))


def _variance_prior(variances: Floats, df: Array) -> tuple[float, float]:
    """The scale and degrees of freedom of the variances' F distribution, from their logarithms' moments."""
    if len(variances) == 1:
        return float(variances[0]), 0.0
    variances = np.maximum(variances, _LOWEST_VARIANCE * (np.median(variances) or 1))
    half = np.arange(1, df.max() + 1) / 2  # the special functions are slow, and few df are distinct
    unbiased = np.log(variances) + (np.log(half) - scipy.special.digamma(half))[df - 1]
    excess = unbiased.var(ddof=1) - scipy.special.polygamma(1, half)[df - 1].mean()
    if excess <= 0:
        return float(variances.mean()), np.inf
    half_prior = _inverse_trigamma(excess)
    return float(np.exp(unbiased.mean() + scipy.special.digamma(half_prior)) / half_prior), 2 * half_prior


def _inverse_trigamma(value: float) -> float:
    """Newton's method on the reciprocal, which is nearly linear, so that it converges from above."""
    x = 0.5 + 1 / value
    for _ in range(100):
        trigamma = scipy.special.polygamma(1, x)
        step = float(trigamma * (1 - trigamma / value) / scipy.special.polygamma(2, x))
        x += step
        if -step < 1e-12 * x:
            break
    return x


def false_discovery_rates(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's adjustment, over the P-values that are not missing."""
    n = np.count_nonzero(~np.isnan(p_values))
    descending = np.argsort(p_values)[:n][::-1]
    rates = np.full(len(p_values), np.nan)
    rates[descending] = np.minimum.accumulate(p_values[descending] * n / np.arange(n, 0, -1))
    return rates


class Enrichment(NamedTuple):
    n_type1: int
    n_ranked: int
    n_ranked_type1: int
    odds_ratio: float
    envelope_low: float
    envelope_high: float


def type1_enrichment(is_type1: Mask, top: int) -> Enrichment:
    """The odds of type I among the first `top` of a ranking against the rest, and what chance allows."""
    n_ranked, n_type1 = len(is_type1), int(is_type1.sum())

    def odds_ratio(found: int) -> float:
        cells = np.array([found, top - found, n_type1 - found, n_ranked - n_type1 - top + found], float)
        cells += 0.5 * (cells == 0).any()  # Haldane's correction keeps it finite
        return float(cells[0] * cells[3] / (cells[1] * cells[2]))

    possible = np.arange(max(0, top + n_type1 - n_ranked), min(top, n_type1) + 1)
    cells = possible, top - possible, n_type1 - possible, n_ranked - n_type1 - top + possible
    log_chance = -scipy.special.gammaln(np.array(cells) + 1).sum(axis=0)  # hypergeometric, up to a constant
    chance = np.cumsum(np.exp(log_chance - log_chance.max()))
    low, high = possible[np.searchsorted(chance / chance[-1], [0.025, 0.975])]
    found = int(is_type1[:top].sum())
    return Enrichment(found, n_ranked, n_type1, odds_ratio(found), odds_ratio(low), odds_ratio(high))
