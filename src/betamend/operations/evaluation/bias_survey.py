"""Measure the type bias of each sample under each method, in one pass."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from betamend.frame import Floats, Indices
from betamend.methods.pairs import Pairs, find_pairs
from betamend.metrics import neighbours, shape
from betamend.metrics.moments import Mean, Moments, mean_of
from betamend.operations.evaluation.comparison import Comparison, load_libraries
from betamend.options.correction import PairOptions
from betamend.options.methods import METHODS
from betamend.parallel import map_in_order, with_progress

_PER_SAMPLE = (
    *("mode_low_I", "mode_low_II", "mode_high_I", "mode_high_II", "mode_gap_low", "mode_gap_high"),
    *("adjacent_abs_diff", "quantile_gap", "pair_abs_diff", "pair_correlation"),
    *("probe_spread_I", "probe_spread_II", "probe_spread_ratio", "largest_hole", "backward_steps"),
)
_FEWEST_BATCHES = 32  # enough to keep all workers busy
_LARGEST_BATCH = 16  # samples whose sums a worker passes on at once


@dataclass(frozen=True)
class _Measured:
    """One sample under one method."""

    metrics: dict[str, float]
    densities: Floats  # of type I and of type II
    map: Floats


class _PairSums:
    """One method's sums over samples."""

    def __init__(self, n_adjacent: int, n_held_out: int) -> None:
        self.members = Moments(2 * n_held_out)  # the values of the held-out pairs' probes
        self.differences = Mean(n_adjacent + n_held_out)


@dataclass(frozen=True)
class _OneType:
    """What a sample's values of one probe type contribute."""

    shape: shape.Distribution
    in_pairs: Floats  # the adjacent and then the held-out ones


class Survey:
    """Per-sample results are samples x methods."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, probes = comparison, comparison.probes
        self.clusters = neighbours.find_clusters(probes)
        self.held_out = _held_out_pairs(comparison)
        self.type1: Indices = np.r_[self.clusters.type1, self.held_out.type1]
        self.type2: Indices = np.r_[self.clusters.type2, self.held_out.type2]
        self.n_adjacent = len(self.clusters.type1)
        # Pairs lie all over a sample, so they are taken from their type's values while those are cached.
        self._among_type = [
            np.cumsum(probes.design == design)[paired] - 1
            for design, paired in ((1, self.type1), (2, self.type2))
        ]
        size = comparison.fitted.shape
        self.metrics = {name: np.full(size, np.nan) for name in _PER_SAMPLE}
        self.densities = np.full((*size, 2, len(shape.POINTS)), np.nan, np.float32)
        self.maps = np.full((*size, len(shape.POINTS)), np.nan, np.float32)
        self.sums = self._no_sums()

    def run(self, threads: int | None) -> None:
        samples = range(len(self.comparison.obs))
        size = min(-(-len(samples) // _FEWEST_BATCHES), _LARGEST_BATCH)
        batches = [samples[first : first + size] for first in samples[::size]]
        results = map_in_order(self._measure_batch, batches, threads=threads, meanwhile=load_libraries)
        for found, sums in with_progress(results, "bias", len(batches)):
            for place, measured in found.items():
                for name, value in measured.metrics.items():
                    self.metrics[name][place] = value
                self.densities[place], self.maps[place] = measured.densities, measured.map
            for whole, part in zip(self.sums, sums, strict=True):
                whole.members.merge(part.members)
                whole.differences.merge(part.differences)

    def _no_sums(self) -> list[_PairSums]:
        return [_PairSums(self.n_adjacent, len(self.held_out)) for _ in self.comparison.names]

    def _measure_batch(self, samples: range) -> tuple[dict[tuple[int, int], _Measured], list[_PairSums]]:
        found, sums = {}, self._no_sums()
        for sample in samples:
            for method, first, second, mapped in self._read(sample):
                counted = sums[method] if self.comparison.ordinary[sample, method] else None
                found[sample, method] = self._measure(first, second, mapped, counted)
        return found, sums

    def _read(self, sample: int) -> Iterator[tuple[int, _OneType, _OneType, shape.Map]]:
        probes, raw = self.comparison.probes, self.comparison.uncorrected
        values = self.comparison.read(sample)
        last_type1, maps = None, None
        for method in sorted(values, key=lambda method: method != raw):
            type1 = values[method].take(probes.type1, mode="clip")
            if (bits := type1.tobytes()) != last_type1:  # most methods leave type I as it was
                last_type1, first = bits, _describe(type1, self._among_type[0])
            type2 = values[method].take(probes.type2, mode="clip")
            second = _describe(type2, self._among_type[1])
            maps = shape.MapReader(type2) if method == raw else maps
            yield method, first, second, maps.read(type2) if maps else shape.NO_MAP

    def _measure(
        self, first: _OneType, second: _OneType, mapped: shape.Map, sums: _PairSums | None
    ) -> _Measured:
        metrics = {"largest_hole": second.shape.largest_hole, "backward_steps": mapped.backward_steps}
        for side, mode1, mode2 in zip(("low", "high"), first.shape.modes, second.shape.modes, strict=True):
            metrics[f"mode_{side}_I"], metrics[f"mode_{side}_II"] = mode1, mode2
            metrics[f"mode_gap_{side}"] = abs(mode1 - mode2)
        differences: Floats = np.abs(first.in_pairs - second.in_pairs)
        metrics["adjacent_abs_diff"] = float(mean_of(differences[: self.n_adjacent]))
        held_out = first.in_pairs[self.n_adjacent :], second.in_pairs[self.n_adjacent :]
        metrics |= neighbours.held_out_metrics(*held_out)
        if sums:
            sums.members.add(np.concatenate(held_out))
            sums.differences.add(differences)
        return _Measured(metrics, np.stack([first.shape.density, second.shape.density]), mapped.values)


def _describe(beta: Floats, paired: Indices) -> _OneType:
    return _OneType(shape.describe(beta), beta.take(paired, mode="clip"))


def _held_out_pairs(comparison: Comparison) -> Pairs:
    """With no pair-trained matrix at hand the default pairs stand in, so that figures of all runs compare."""
    probes = comparison.probes
    trained, distances = np.zeros(len(probes), bool), []
    for each in comparison.aligned:
        provenance, var = each.matrix.provenance, each.matrix.probes.var
        if provenance.method in METHODS and METHODS[provenance.method].uses_pairs:
            recorded = {name: value for step in provenance.steps for name, value in step.options.items()}
            options = PairOptions.pick(recorded)
            distances.append(options.max_distance)
            if "trained" in var:
                trained |= (var["trained"] == 1)[slice(None) if each.columns is None else each.columns]
            else:
                trained[find_pairs(probes, options).members] = True
    if not distances:
        trained[find_pairs(probes, PairOptions()).members] = True
    return neighbours.held_out_pairs(probes, trained, max(distances, default=PairOptions().max_distance))
