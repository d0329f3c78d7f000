"""Gather the sums behind the replicate metrics, in blocks of probes."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from betamend.errors import NotApplicableError
from betamend.frame import Array, Floats, Indices, Mask
from betamend.metrics import replicates as agreement
from betamend.metrics.moments import Mean, Moments
from betamend.operations.evaluation.comparison import Comparison

# Pairs are formed within batches of at most this many replicates, which keeps time linear in their number.
LARGEST_BATCH = 16


class Plan:
    """The replicate groups, and the pairs to compare within them."""

    def __init__(self, comparison: Comparison, without: Collection[int] = ()) -> None:
        self.comparison = comparison
        column = comparison.replicates.group_by
        self.group_of = comparison.column(column, "tells technical replicates")
        groups = (rows for rows in comparison.samples_by_unit if len(rows) > 1)
        kept = (np.array([row for row in rows.tolist() if row not in without]) for rows in groups)
        self.groups = [rows for rows in kept if len(rows) > 1]
        if not self.groups:
            raise NotApplicableError(
                f"no two samples share a value of {column!r}, so there are no replicates"
            )
        self.is_replicate = np.isin(np.arange(len(comparison.obs)), np.concatenate(self.groups))
        # Interleaved, since neighbours in a sheet tend to share a plate and would agree too well.
        counts = [-(-len(rows) // LARGEST_BATCH) for rows in self.groups]
        self.batches = [
            [rows[i::n].tolist() for i in range(n)] for rows, n in zip(self.groups, counts, strict=True)
        ]
        pairs = [pair for batches in self.batches for batch in batches for pair in combinations(batch, 2)]
        self.pair_number = {pair: number for number, pair in enumerate(pairs)}
        self.first, self.second = np.array(pairs).T
        self.can_centre = comparison.ordinary.sum(axis=0) >= agreement.FEWEST_SAMPLES_TO_CENTRE

    def for_both(self, flags: Mask) -> Mask:
        """Pairs x methods, from samples x methods."""
        both: Mask = flags[self.first] & flags[self.second]
        return both

    def per_group(self, flags: Mask) -> Indices:
        """Counts as groups x methods, from samples x methods."""
        return np.array([flags[rows].sum(axis=0) for rows in self.groups])

    @property
    def pair_labels(self) -> dict[str, Array]:
        names = self.comparison.obs.index
        return {"group": self.group_of[self.first], "sample": names[self.first], "other": names[self.second]}


@dataclass
class Sums:
    """What a range of probes contributes."""

    pairs: Floats  # pairs x methods x types x sums
    groups: Floats  # groups x methods x types x (number of probes, sum of their standard deviations)
    probes: Floats  # (probe_sd, icc) x methods x probes

    @classmethod
    def empty(cls, plan: Plan, n_probes: int) -> "Sums":
        n_methods = len(plan.comparison.names)
        return cls(
            np.zeros((len(plan.first), n_methods, 2, agreement.N_PAIR_SUMS)),
            np.zeros((len(plan.groups), n_methods, 2, 2)),
            np.full((2, n_methods, n_probes), np.nan, np.float32),
        )


def gather_sums(plan: Plan, threads: int | None) -> Sums:
    comparison = plan.comparison
    whole = Sums.empty(plan, len(comparison.probes))
    for block, part in comparison.map_blocks(
        lambda b: _Block(plan, b).measure(), "replicates", threads=threads
    ):
        whole.pairs += part.pairs
        whole.groups += part.groups
        whole.probes[..., block] = part.probes
    return whole


class _Block:
    """A range of probes, put in the order type I, type II."""

    def __init__(self, plan: Plan, block: slice) -> None:
        self._plan, self._comparison, self._block = plan, plan.comparison, block
        design = plan.comparison.probes.design[block]
        type1 = np.flatnonzero(design == 1)
        self._order: Indices = np.r_[type1, np.flatnonzero(design == 2)]
        self._types = slice(len(type1)), slice(len(type1), None)
        self._sums = Sums.empty(plan, len(design))

    def measure(self) -> Sums:
        comparison, centres = self._comparison, self._probe_means()
        methods = range(len(comparison.names))
        reliability = [agreement.Reliability(len(self._order)) for _ in methods]
        for group, batches in enumerate(self._plan.batches):
            moments = [Moments(len(self._order)) for _ in methods]
            for batch in batches:
                values = {sample: self._read(sample) for sample in batch}
                for first, second in combinations(batch, 2):
                    self._compare((first, second), values[first], values[second], centres)
                for sample in batch:
                    for method in np.flatnonzero(comparison.used[sample]).tolist():
                        moments[method].add(values[sample][method])
            is_control = comparison.is_control[self._plan.groups[group]].any()
            for method in methods:
                sd = (
                    np.sqrt(moments[method].variance)
                    if is_control
                    else reliability[method].add(moments[method])
                )
                replicated, filled = moments[method].count > 1, np.fmax(sd, 0)
                self._sums.groups[group, method] = [
                    (np.count_nonzero(replicated[part]), filled[part].sum()) for part in self._types
                ]
        for method, found in enumerate(reliability):
            self._sums.probes[:, method, self._order] = found.sd.mean, found.icc
        return self._sums

    def _read(self, sample: int) -> dict[int, Floats]:
        values = self._comparison.read(sample, self._block)
        return {method: beta.take(self._order, mode="clip") for method, beta in values.items()}

    def _probe_means(self) -> dict[int, Floats]:
        counted = self._comparison.ordinary & self._plan.can_centre
        means = {
            int(method): Mean(self._sums.probes.shape[-1]) for method in np.flatnonzero(counted.any(axis=0))
        }
        for sample in np.flatnonzero(counted.any(axis=1)).tolist():
            for method, beta in self._comparison.read(sample, self._block).items():
                if counted[sample, method]:
                    means[method].add(beta)
        return {method: found.mean[self._order].astype(np.float32) for method, found in means.items()}

    def _compare(
        self,
        pair: tuple[int, int],
        first: dict[int, Floats],
        second: dict[int, Floats],
        centres: dict[int, Floats],
    ) -> None:
        for method in first.keys() & second.keys():
            # A probe mean is known wherever an ordinary sample has a value, and says nothing of a control.
            centre = centres.get(method) if self._comparison.ordinary[pair, method].all() else None
            self._sums.pairs[self._plan.pair_number[pair], method] = [
                agreement.pair_sums(
                    first[method][part], second[method][part], None if centre is None else centre[part]
                )
                for part in self._types
            ]
