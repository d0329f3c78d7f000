"""One-sided tests of whether one method scores better than another on the same units."""

from dataclasses import dataclass, replace

import numpy as np
import scipy  # its submodules load when first used

from betamend.frame import Floats

FEWEST_UNITS = 5


@dataclass(frozen=True)
class PairedTest:
    """Below `FEWEST_UNITS` there are effect sizes only."""

    n: int
    difference: float
    effect_size: float
    share_lower: float
    share_higher: float
    margin: float = np.nan  # half the width of the difference's 95% interval
    statistic: float = np.nan
    p_lower: float = np.nan
    p_higher: float = np.nan


def paired_t(differences: Floats) -> PairedTest:
    """Student's test on differences, of which there is at least one and none is missing."""
    n, mean = len(differences), differences.mean(dtype=np.float64)
    sd = differences.std(ddof=1, dtype=np.float64) if n > 1 else np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        effect_size = mean / sd
    shares = np.count_nonzero(differences < 0) / n, np.count_nonzero(differences > 0) / n
    test = PairedTest(n, float(mean), float(effect_size), *shares)
    if n < FEWEST_UNITS:
        return test
    t, margin = effect_size * np.sqrt(n), scipy.special.stdtrit(n - 1, 0.975) * sd / np.sqrt(n)
    return replace(
        test,
        margin=margin,
        statistic=t,
        p_lower=scipy.special.stdtr(n - 1, t),
        p_higher=scipy.special.stdtr(n - 1, -t),
    )


def wilcoxon(differences: Floats) -> PairedTest:
    """The signed-rank test, without the zeros. Its statistic is the positive rank sum as a z-score."""
    test = replace(paired_t(differences), statistic=np.nan, p_lower=np.nan, p_higher=np.nan)
    differences = differences[differences != 0]
    n = len(differences)
    if n < FEWEST_UNITS:
        return test
    _, tie, tied = np.unique(np.abs(differences), return_inverse=True, return_counts=True)
    ranks = (np.cumsum(tied) - (tied - 1) / 2)[tie]
    z = (ranks[differences > 0].sum() - ranks.sum() / 2) / np.sqrt((ranks**2).sum() / 4)
    return replace(test, statistic=z, p_lower=scipy.special.ndtr(z), p_higher=scipy.special.ndtr(-z))
