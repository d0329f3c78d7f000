"""`evaluate-signal`."""

import logging
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from betamend.formats.results import Evaluation
from betamend.frame import Array, Columns, Floats, Indices
from betamend.metrics import signal
from betamend.metrics.moments import Mean, Moments, ratio
from betamend.operations.evaluation.comparison import DEFAULT_REPLICATES, Comparison, open_comparison
from betamend.operations.evaluation.contrast import ALL, DISCOVERY, VALIDATION, Contrast, find_contrast
from betamend.operations.evaluation.findings import DESIGNS, Findings
from betamend.operations.evaluation.long_tables import table_of_rows
from betamend.options.evaluation import ReplicateOptions, SignalOptions
from betamend.store.matrix import Source

log = logging.getLogger(__name__)

_TOPS = (100, 250, 500, 1000)

_Statistics = dict[tuple[int, str], Array]  # by method and set


def evaluate_signal(
    matrices: Sequence[Source],
    options: SignalOptions,
    *,
    sheet: Path | None = None,
    labels: Sequence[str] = (),
    replicates: ReplicateOptions = DEFAULT_REPLICATES,
    threads: int | None = None,
) -> Evaluation:
    with open_comparison(matrices, sheet=sheet, labels=labels, replicates=replicates) as comparison:
        findings = Findings("signal", comparison)
        contrast = find_contrast(comparison, options, findings)
        log.info("differences are %r minus %r", contrast.groups[1], contrast.groups[0])
        promoters = _island_promoters(comparison)
        statistics, differences = _measure(comparison, contrast, promoters, threads)
        tables = {
            "enrichment": _report_enrichment(comparison, promoters, differences, findings),
            "contrast": contrast.table(comparison),
            "probes": _report_tests(comparison, contrast, statistics, findings, threads),
        }
        findings.report_failures("n_failed_signal", contrast.sets[ALL])
        return findings.evaluation(comparison.ordinary & contrast.sets[ALL][:, np.newaxis], **tables)


def _island_promoters(comparison: Comparison) -> Indices:
    """Probes whose biology is alike in both types, sorted by ID so that row order breaks no tie."""
    probes = comparison.probes
    found = np.flatnonzero(
        probes.island.equals("Island") & probes.gene_group.equals("TSS200") & (probes.design > 0)
    )
    return found[np.argsort(probes.ids[found], kind="stable")]


def _measure(
    comparison: Comparison, contrast: Contrast, promoters: Indices, threads: int | None
) -> tuple[_Statistics, Floats]:
    """The statistics of the sets to test, and each method's differences at the promoters over all samples."""
    methods, n_probes = range(len(comparison.names)), len(comparison.probes)
    tested = [name for name in contrast.sets if name != ALL] or [ALL]
    statistics = {key: np.empty(n_probes, _record(comparison)) for key in product(methods, tested)}
    differences = np.empty((len(methods), len(promoters)))
    work = partial(_measure_block, comparison, contrast, contrast.units(comparison))
    for block, found in comparison.map_blocks(work, "signal", threads=threads):
        for key, whole in statistics.items():
            whole[block] = found[key]
        inside = (promoters >= block.start) & (promoters < block.stop)
        for method in methods:
            differences[method, inside] = found[method, ALL]["difference"][promoters[inside] - block.start]
    return statistics, differences


def _measure_block(
    comparison: Comparison, contrast: Contrast, units: list[Indices], block: slice
) -> _Statistics:
    n_probes = len(comparison.probes.design[block])
    keys = list(product(range(len(comparison.names)), contrast.sets))
    sides = {key: (Moments(n_probes), Moments(n_probes)) for key in keys}
    for unit in units:
        side, means = contrast.side[unit[0]], dict[tuple[int, str], Mean]()
        for sample in unit:
            for method, beta in comparison.read(sample, block).items():
                for name, members in contrast.sets.items():
                    if not (members[sample] and comparison.used[sample, method]):
                        continue
                    if len(unit) == 1:
                        sides[method, name][side].add(beta)
                    else:
                        means.setdefault((method, name), Mean(n_probes)).add(beta)
        for key, replicated in means.items():  # replicates are one observation
            sides[key][side].add(replicated.mean)
    return {key: _statistics(*sides.pop(key), _record(comparison)) for key in keys}


def _record(comparison: Comparison) -> np.dtype[np.void]:
    """All that the moderated t needs to know of a probe, in as few bytes as will do."""
    count = np.min_scalar_type(-len(comparison.obs) - 1)
    return np.dtype([("difference", "f8"), ("sum_of_squares", "f8"), ("n_first", count), ("n_second", count)])


def _statistics(first: Moments, second: Moments, record: np.dtype[np.void]) -> Array:
    columns = (
        second.mean - first.mean,
        first.sum_of_squares + second.sum_of_squares,
        first.count,
        second.count,
    )
    return np.rec.fromarrays(list(columns), dtype=record)


def _report_enrichment(
    comparison: Comparison, promoters: Indices, differences: Floats, findings: Findings
) -> Columns:
    scored = np.flatnonzero(~np.isnan(differences).all(axis=1) & comparison.ordinary.any(axis=0))
    ranked = ~np.isnan(differences[scored]).any(axis=0)
    is_type1 = comparison.probes.design[promoters[ranked]] == 1
    tops = [top for top in _TOPS if 2 * top <= len(is_type1) and 0 < is_type1.sum() < len(is_type1)]
    if lacking := [f"odds_ratio_top{top}" for top in _TOPS if top not in tops]:
        findings.note(
            lacking,
            f"needs twice as many probes, of both types, with island 'Island' and gene_group 'TSS200' in the "
            f"manifest; there are {is_type1.sum():,} of type I and {(~is_type1).sum():,} of type II",
        )
    rows, odds_ratios = [], {top: np.full(len(differences), np.nan) for top in tops}
    for method in scored:
        ranking = is_type1[np.argsort(-np.abs(differences[method, ranked]), kind="stable")]
        for top in tops:
            found = signal.type1_enrichment(ranking, top)
            odds_ratios[top][method] = found.odds_ratio
            rows.append((comparison.names[method], top, *found))
    for top, values in odds_ratios.items():
        findings.report(f"odds_ratio_top{top}", "both", values)
    return table_of_rows(("method", "top", *signal.Enrichment._fields), rows)


def _report_tests(
    comparison: Comparison,
    contrast: Contrast,
    statistics: _Statistics,
    findings: Findings,
    threads: int | None,
) -> Columns:
    """Uses up `statistics`, to make room for the results."""
    designed, validates = np.flatnonzero(comparison.probes.design), VALIDATION in contrast.sets
    design = comparison.probes.design[designed]

    def test_method(method: int) -> dict[str, Floats]:
        found = statistics.pop((method, DISCOVERY if validates else ALL))[designed]
        test = _moderated_t(found, threads)
        columns = {"difference": found["difference"].astype(np.float32), "t": test.t.astype(np.float32)}
        columns |= {"p_value": test.p_value, "fdr": signal.false_discovery_rates(test.p_value)}
        if validates:
            again = _moderated_t(statistics.pop((method, VALIDATION))[designed], threads)
            columns |= {"validation_t": again.t.astype(np.float32), "validation_p_value": again.p_value}
        return columns

    results = [test_method(method) for method in range(len(comparison.names))]
    untested = np.array([np.isnan(found.get("validation_t", 0) + found["t"]).all() for found in results])
    if untested.any():
        names = ", ".join(np.array(comparison.names)[untested])
        findings.note("t", f"needs both groups and at least three independent samples; left out for {names}")
    if validates:
        counts = np.array([_count_validated(found, design) for found in results], float)
        counts[untested] = np.nan
        for name, (discovered, validated) in zip(DESIGNS, counts.transpose(1, 2, 0), strict=True):
            findings.report("n_discovered", name, discovered)
            findings.report("n_validated", name, validated)
            findings.report("ppv", name, ratio(validated, discovered))
        if (counts[:, -1, 0] == 0).any():
            findings.note("ppv", "left out where nothing was discovered")
    named = zip(comparison.names, results, strict=True)
    return findings.probe_table(
        {f"{name}_{key}": column for name, found in named for key, column in found.items()}
    )


def _moderated_t(found: Array, threads: int | None) -> signal.ModeratedTest:
    if not (np.maximum(found["n_first"], found["n_second"]) > 1).any():
        return signal.ModeratedTest(*np.full((2, len(found)), np.nan))
    return signal.moderated_t(
        found["difference"], found["sum_of_squares"], found["n_first"], found["n_second"], threads=threads
    )


def _count_validated(found: dict[str, Floats], design: Array) -> list[tuple[int, int]]:
    """Probes discovered, and those of them validated, for each of `DESIGNS`."""
    discovered = found["fdr"] < signal.DISCOVERY_FDR
    agrees = (found["validation_p_value"] < signal.VALIDATION_P) & (found["t"] * found["validation_t"] > 0)
    return [
        ((discovered & part).sum(), (discovered & agrees & part).sum())
        for part in (design == 1, design == 2, True)
    ]
