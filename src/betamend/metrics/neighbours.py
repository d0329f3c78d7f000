"""Type I and type II probes that lie close together, and so should agree."""

from dataclasses import dataclass

import numpy as np

from betamend.frame import Floats, Indices, Mask
from betamend.methods.paired import quantiles
from betamend.methods.pairs import Pairs, find_pairs
from betamend.metrics.moments import dot, ratio
from betamend.options.correction import PairOptions
from betamend.probes import Probes

FEWEST_PAIRS = 20
HELD_OUT_REACH = 4  # times the training distance

_FEWEST_IN_CLUSTER = 7
_WIDEST_CLUSTER_GAP = 300
_WIDEST_ADJACENT_GAP = 200
_LEVELS = np.arange(1, 1000) / 1000


@dataclass(frozen=True)
class Clusters:
    """Runs of close probes (Teschendorff et al. 2013), and the adjacent pairs inside them."""

    order: Indices  # the mapped probes along the genome
    starts: Indices  # a cluster is `order[start:stop]`
    stops: Indices
    type1: Indices
    type2: Indices

    def __len__(self) -> int:
        return len(self.starts)


def find_clusters(probes: Probes) -> Clusters:
    order = probes.genome_order
    design = probes.design[order]
    gaps = np.where(np.diff(probes.chrom.codes[order]) == 0, np.diff(probes.pos[order]), np.inf)
    bounds = np.r_[0, np.flatnonzero(gaps > _WIDEST_CLUSTER_GAP) + 1, len(order)]
    sizes = np.diff(bounds)
    large = sizes >= _FEWEST_IN_CLUSTER
    inside = np.repeat(large, sizes)[:-1]
    left = np.flatnonzero(inside & (gaps <= _WIDEST_ADJACENT_GAP) & (np.diff(design) != 0))
    type1, type2 = order[left + (design[left] == 2)], order[left + (design[left] == 1)]
    return Clusters(order, bounds[:-1][large], bounds[1:][large], type1, type2)


def held_out_pairs(probes: Probes, trained: Mask, training_distance: int) -> Pairs:
    """Neighbours of the same context of which neither is `trained`."""
    reach = min(HELD_OUT_REACH * training_distance, 1_000_000)
    pairs = find_pairs(probes, PairOptions(max_distance=reach))
    unseen = ~(trained[pairs.type1] | trained[pairs.type2])
    return Pairs(pairs.type1[unseen], pairs.type2[unseen], pairs.options)


def held_out_metrics(type1: Floats, type2: Floats) -> dict[str, float]:
    """One sample's agreement over the pairs that have both values; nothing if they are too few."""
    complete = ~np.isnan(type1 + type2)
    type1, type2 = type1[complete], type2[complete]
    if len(type1) < FEWEST_PAIRS:
        return {}
    x, y = type1 - type1.mean(), type2 - type2.mean()
    spread1, spread2 = np.sqrt(np.array([dot(x, x), dot(y, y)]) / (len(x) - 1))
    return {
        "quantile_gap": np.abs(quantiles(type1, _LEVELS) - quantiles(type2, _LEVELS)).mean(),
        "pair_abs_diff": np.abs(type1 - type2).mean(),
        "pair_correlation": float(ratio(dot(x, y) / (len(x) - 1), spread1 * spread2)),
        "probe_spread_I": spread1,
        "probe_spread_II": spread2,
        "probe_spread_ratio": float(ratio(spread2, spread1)),
    }


def example_clusters(clusters: Clusters, probes: Probes, beta: Floats) -> list[Indices]:
    """The probes of up to three clusters that are easy to plot: a low, a middle and a high one.

    They are chosen by their type I values alone, so the choice favours no correction.
    """

    def per_cluster(values: Floats | Mask) -> Floats:
        running = np.r_[0, np.cumsum(values[clusters.order], dtype=np.float64)]
        sums: Floats = running[clusters.stops] - running[clusters.starts]
        return sums

    type1, type2 = ((probes.design == design) & ~np.isnan(beta) for design in (1, 2))
    level = ratio(per_cluster(np.where(type1, beta, 0)), per_cluster(type1))
    mixed = np.minimum(per_cluster(type1), per_cluster(type2)) >= 3
    suitable = np.flatnonzero(mixed & (clusters.stops - clusters.starts <= 25))
    if not len(suitable):
        return []
    chosen = dict.fromkeys(suitable[np.abs(level[suitable] - aim).argmin()] for aim in (0.15, 0.5, 0.85))
    return [clusters.order[clusters.starts[cluster] : clusters.stops[cluster]] for cluster in chosen]
