"""Neighbouring type I / type II probes."""

from dataclasses import dataclass

import numpy as np

from betamend.frame import Indices
from betamend.options.correction import PairOptions
from betamend.probes import Probes


@dataclass(frozen=True)
class Pairs:
    type1: Indices
    type2: Indices
    options: PairOptions

    def __len__(self) -> int:
        return len(self.type1)

    @property
    def members(self) -> Indices:
        return np.concatenate([self.type1, self.type2])


def find_pairs(probes: Probes, options: PairOptions) -> Pairs:
    """Pair probes of different design at the same or at neighbouring positions.

    Where probes share a position, the first ID of each design stands for it. Replicate probes therefore
    neither hide a neighbour nor weigh more than other sites, and row order does not matter.
    """
    order = probes.genome_order
    chrom, pos = probes.chrom.codes[order], probes.pos[order]
    starts_site = np.ones(len(order), bool)
    starts_site[1:] = (chrom[1:] != chrom[:-1]) | (pos[1:] != pos[:-1])
    site = np.cumsum(starts_site) - 1
    chrom, pos = chrom[starts_site], pos[starts_site]

    def first_at_each_site(design: int) -> Indices:
        members = np.flatnonzero(probes.design[order] == design)
        firsts = members[np.diff(site[members], prepend=-1) > 0]
        probe_at = np.full(len(pos), -1)
        probe_at[site[firsts]] = order[firsts]
        return probe_at

    type1_at, type2_at = first_at_each_site(1), first_at_each_site(2)
    left = np.flatnonzero((chrom[1:] == chrom[:-1]) & (np.diff(pos) < options.max_distance))
    both = np.flatnonzero((type1_at >= 0) & (type2_at >= 0))
    site1, site2 = np.r_[both, left, left + 1], np.r_[both, left + 1, left]
    along_genome = np.argsort(site1 + site2, kind="stable")
    type1, type2 = type1_at[site1[along_genome]], type2_at[site2[along_genome]]
    paired = (type1 >= 0) & (type2 >= 0)
    if not options.any_context:
        paired &= probes.island.codes[type1] == probes.island.codes[type2]
    return Pairs(type1[paired], type2[paired], options)
