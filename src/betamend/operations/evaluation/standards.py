"""`evaluate-standards`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from betamend.errors import NotApplicableError, some_of
from betamend.formats.known import read_known
from betamend.formats.results import Evaluation
from betamend.frame import Columns, Floats, Indices
from betamend.metrics.moments import mean_by
from betamend.metrics.shape import mode_of
from betamend.operations.evaluation.comparison import DEFAULT_REPLICATES, Comparison, open_comparison
from betamend.operations.evaluation.findings import DESIGNS, Findings
from betamend.operations.evaluation.long_tables import long_table
from betamend.options.evaluation import ReplicateOptions
from betamend.parallel import map_in_order, with_progress
from betamend.samples import expected_levels
from betamend.store.matrix import Source

log = logging.getLogger(__name__)

_ERRORS = ("known_max_error", "known_mean_error", "known_rmse")


@dataclass(frozen=True)
class _Known:
    """The known values that the matrices have, ordered by sample."""

    samples: Indices
    probes: Indices
    beta: Floats

    def of(self, sample: int) -> slice:
        return slice(*np.searchsorted(self.samples, [sample, sample + 1]))


def evaluate_standards(
    matrices: Sequence[Source],
    *,
    known: Path | None = None,
    sheet: Path | None = None,
    labels: Sequence[str] = (),
    replicates: ReplicateOptions = DEFAULT_REPLICATES,
    threads: int | None = None,
) -> Evaluation:
    with open_comparison(matrices, sheet=sheet, labels=labels, replicates=replicates) as comparison:
        findings = Findings("standards", comparison)
        if not (known or comparison.is_control.any()):
            raise NotApplicableError(
                "there are no standards: give control DNAs an expected_level in the sample sheet, "
                "or give known values by --known"
            )
        truth = _locate(known, comparison, findings)
        is_standard = comparison.is_control | np.isin(np.arange(len(comparison.obs)), truth.samples)
        modes, measured = _measure(comparison, np.flatnonzero(is_standard), truth, threads)
        tables = _report_titration(comparison, modes, findings) | _report_known(
            comparison, truth, measured, findings
        )
        used = comparison.used & is_standard[:, np.newaxis]
        findings.report("n_standards", "both", used.sum(axis=0))
        findings.report_failures("n_failed_standards", is_standard)
        return findings.evaluation(used, **tables)


def _locate(path: Path | None, comparison: Comparison, findings: Findings) -> _Known:
    if path is None:
        findings.note(_ERRORS, "needs a table of known values, given by --known")
        return _Known(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))
    table, designed = read_known(path), np.flatnonzero(comparison.probes.design)
    samples, probes = table.locate(comparison.obs.index, comparison.probes.ids[designed])
    for kind, names, places in (("samples", table.samples, samples), ("probes", table.probes, probes)):
        if absent := dict.fromkeys(compress(names, places < 0)):
            findings.note(_ERRORS, f"the matrices lack the {kind} {some_of(absent, len(absent))}", warn=True)
    kept = np.flatnonzero((samples >= 0) & (probes >= 0))
    kept = kept[np.lexsort((probes[kept], samples[kept]))]
    return _Known(samples[kept], designed[probes[kept]], table.beta[kept])


def _measure(
    comparison: Comparison, samples: Indices, truth: _Known, threads: int | None
) -> tuple[Floats, Floats]:
    """The controls' type II modes as samples x methods, and the values at the known ones x methods."""
    modes = np.full(comparison.fitted.shape, np.nan)
    measured = np.full((len(truth.beta), len(comparison.names)), np.nan)

    def measure(sample: int) -> dict[int, tuple[float, Floats]]:
        type2, is_control = comparison.probes.type2, comparison.is_control[sample]
        return {
            method: (mode_of(beta[type2]) if is_control else np.nan, beta[truth.probes[truth.of(sample)]])
            for method, beta in comparison.read(sample).items()
        }

    results = with_progress(
        map_in_order(measure, samples.tolist(), threads=threads), "standards", len(samples)
    )
    for sample, by_method in zip(samples, results, strict=True):
        for method, found in by_method.items():
            modes[sample, method], measured[truth.of(sample), method] = found
    return modes, measured


def _report_titration(comparison: Comparison, modes: Floats, findings: Findings) -> dict[str, Columns]:
    controls = comparison.is_control
    if not controls.any():
        findings.note(
            "titration_error", "needs control DNAs, which have an expected_level in the sample sheet"
        )
    expected, modes = expected_levels(comparison.obs)[controls], modes[controls]
    levels, level_of = np.unique(expected, return_inverse=True)
    mean_modes = mean_by(level_of, modes, len(levels))
    errors = np.abs(mean_modes - levels[:, np.newaxis])
    scored = ~np.isnan(errors)
    findings.report_mean("titration_error", "II", errors, scored)
    findings.test_units("titration_error", "II", errors, np.arange(len(levels)), "replicate group")
    counts = np.zeros(errors.shape, int)
    np.add.at(counts, level_of, ~np.isnan(modes))
    return {
        "samples": long_table(
            {"sample": comparison.obs.index[controls], "method": comparison.names},
            comparison.fitted[controls],
            expected_level=expected[:, np.newaxis],
            mode=modes,
            titration_error=np.abs(modes - expected[:, np.newaxis]),
        ),
        "levels": long_table(
            {"expected_level": levels, "method": comparison.names},
            used=scored,
            n_samples=counts,
            mean_mode=mean_modes,
            titration_error=errors,
        ),
    }


def _report_known(
    comparison: Comparison, truth: _Known, measured: Floats, findings: Findings
) -> dict[str, Columns]:
    errors, design = measured - truth.beta[:, np.newaxis], comparison.probes.design[truth.probes]
    # Not every method fits control DNAs, so they are pooled only where there is nothing else.
    counted = comparison.used if comparison.is_control[truth.samples].all() else comparison.ordinary
    used, n_samples = counted[truth.samples], len(comparison.obs)
    standards = np.unique(truth.samples)
    probes, probe_of = np.unique(truth.probes, return_inverse=True)
    by_design, counts = [], np.zeros((*comparison.used.shape, len(DESIGNS)), int)
    for number, (name, part) in enumerate(zip(DESIGNS, (design == 1, design == 2, design > 0), strict=True)):
        sizes = np.where(part[:, np.newaxis], np.abs(errors), np.nan)
        pooled = _error_metrics(np.zeros(len(sizes), np.intp), np.where(used, sizes, np.nan), 1)
        by_design.append(_error_metrics(truth.samples, sizes, n_samples))
        np.add.at(counts[..., number], truth.samples, ~np.isnan(sizes))
        for metric, overall, per_sample in zip(_ERRORS, pooled, by_design[-1], strict=True):
            findings.report(metric, name, overall[0])
            findings.test_units(metric, name, per_sample[standards], comparison.units[standards])
        per_probe = mean_by(
            probe_of, np.where(comparison.ordinary[truth.samples], sizes, np.nan), len(probes)
        )
        findings.test_probes("known_mean_error", name, list(per_probe.T))
    rows = {
        "sample": comparison.obs.index[truth.samples],
        "probe_id": comparison.probes.ids[truth.probes],
        "design": np.array(DESIGNS)[design - 1],
    }
    return {
        "known": long_table(
            {"value": rows, "method": comparison.names},
            ~np.isnan(errors),
            used=used,
            known=truth.beta[:, np.newaxis],
            beta=measured.astype(np.float32),
            error=errors.astype(np.float32),
        ),
        "known_samples": long_table(
            {"sample": comparison.obs.index, "method": comparison.names, "design": DESIGNS},
            counts > 0,
            used=counted[..., np.newaxis],
            n_probes=counts,
            **dict(zip(_ERRORS, np.stack(by_design, axis=-1), strict=True)),
        ),
    }


def _error_metrics(groups: Indices, sizes: Floats, n_groups: int) -> Floats:
    """`_ERRORS` x groups x methods, from absolute errors x methods."""
    largest = np.full((n_groups, sizes.shape[1]), np.nan)
    np.fmax.at(largest, groups, sizes)
    return np.stack([largest, mean_by(groups, sizes, n_groups), np.sqrt(mean_by(groups, sizes**2, n_groups))])
