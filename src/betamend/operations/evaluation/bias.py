"""`evaluate-bias`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from betamend.errors import NotApplicableError
from betamend.formats.results import Evaluation
from betamend.frame import Columns, Floats
from betamend.metrics import neighbours, shape
from betamend.metrics.moments import mean_of, ratio
from betamend.operations.evaluation.bias_survey import Survey
from betamend.operations.evaluation.comparison import DEFAULT_REPLICATES, open_comparison
from betamend.operations.evaluation.findings import DESIGNS, Findings
from betamend.operations.evaluation.long_tables import Axis, long_table
from betamend.options.evaluation import ReplicateOptions
from betamend.store.matrix import Source

_MODE_GAPS = ("mode_gap_low", "mode_gap_high")
_HELD_OUT = ("quantile_gap", "pair_abs_diff")
_TESTED = (*_MODE_GAPS, "adjacent_abs_diff", *_HELD_OUT)
_POINT_NAMES = [f"{point:.2f}" for point in shape.POINTS]


def evaluate_bias(
    matrices: Sequence[Source],
    *,
    sheet: Path | None = None,
    labels: Sequence[str] = (),
    replicates: ReplicateOptions = DEFAULT_REPLICATES,
    threads: int | None = None,
) -> Evaluation:
    with open_comparison(matrices, sheet=sheet, labels=labels, replicates=replicates) as comparison:
        if not (len(comparison.probes.type1) and len(comparison.probes.type2)):
            raise NotApplicableError("the probes are not of both types, so there is no type bias to measure")
        survey = Survey(comparison)
        survey.run(threads)
        findings = Findings("bias", comparison)
        _summarize(survey, findings)
        _explain_gaps(survey, findings)
        return findings.evaluation(comparison.ordinary, **_tables(survey))


def _summarize(survey: Survey, findings: Findings) -> None:
    comparison, metrics = survey.comparison, survey.metrics
    used, ranked = comparison.ordinary, ~comparison.is_control
    for metric in _TESTED:
        findings.report_mean(metric, "both", metrics[metric], used)
        findings.test_units(metric, "both", metrics[metric][ranked], comparison.units[ranked])
    adjacent = [each.differences.mean[: survey.n_adjacent] for each in survey.sums]
    findings.test_probes("adjacent_abs_diff", "both", adjacent, test="wilcoxon", unit="probe pair")
    for design in DESIGNS[:2]:
        findings.report_mean("probe_spread", design, metrics[f"probe_spread_{design}"], used)
    findings.report_mean("probe_spread_ratio", "both", metrics["probe_spread_ratio"], used)
    if len(survey.held_out) >= neighbours.FEWEST_PAIRS:
        variances = [each.members.variance.reshape(2, -1) for each in survey.sums]
        spreads = np.sqrt(mean_of(np.array(variances), axis=2)).T
        for design, spread in zip(DESIGNS[:2], spreads, strict=True):
            findings.report("sample_spread", design, spread)
        findings.report("sample_spread_ratio", "both", ratio(spreads[1], spreads[0]))
    for metric in ("largest_hole", "backward_steps"):
        findings.report_mean(metric, "II", metrics[metric], used)
    findings.report("n_samples", "both", used.sum(axis=0))
    findings.report_failures("n_failed", np.ones(len(used), bool))
    findings.report("n_clusters", "both", len(survey.clusters))
    findings.report("n_adjacent_pairs", "both", survey.n_adjacent)
    findings.report("n_held_out_pairs", "both", len(survey.held_out))


def _explain_gaps(survey: Survey, findings: Findings) -> None:
    comparison = survey.comparison

    def lacking(metric: str) -> int:
        return int((np.isnan(survey.metrics[metric]) & comparison.ordinary).any(axis=1).sum())

    if n_controls := comparison.is_control.sum():
        findings.note("all", f"control DNAs ({n_controls}) are measured, but stay out of averages and tests")
    if not survey.n_adjacent:
        findings.note("adjacent_abs_diff", "no cluster of probes has neighbours of both types")
    if n_samples := lacking("quantile_gap"):
        findings.note(
            (*_HELD_OUT, "probe_spread"),
            f"left out for {n_samples} samples with under {neighbours.FEWEST_PAIRS} complete held-out pairs "
            f"(the probes give {len(survey.held_out):,})",
        )
    for metric in filter(lacking, _MODE_GAPS):
        findings.note(
            metric, f"left out for {lacking(metric)} samples in which a probe type has no such peak"
        )
    if comparison.ordinary.sum(axis=0).max() < 2:
        findings.note("sample_spread", "needs at least two samples")
    if comparison.uncorrected is None:
        findings.note("backward_steps", "maps need the uncorrected matrix among the inputs")


def _tables(survey: Survey) -> dict[str, Columns]:
    comparison, probes = survey.comparison, survey.comparison.probes
    fitted = comparison.fitted
    axes: dict[str, Axis] = {"sample": comparison.obs.index, "method": comparison.names}
    flags = {"control": comparison.is_control[:, np.newaxis], "used": comparison.ordinary}
    has_map = ~np.isnan(survey.maps).all(axis=2) & (np.arange(fitted.shape[1]) != comparison.uncorrected)
    pairs = {
        "kind": np.repeat(["adjacent", "held_out"], [survey.n_adjacent, len(survey.held_out)]),
        "type1": probes.ids[survey.type1],
        "type2": probes.ids[survey.type2],
        "distance": np.abs(probes.pos[survey.type1] - probes.pos[survey.type2]),
    }
    for name, sums in zip(comparison.names, survey.sums, strict=True):
        pairs[f"{name}_abs_diff"] = sums.differences.mean.astype(np.float32)
    return {
        "samples": long_table(axes, fitted, **flags, **survey.metrics),
        "densities": long_table(
            axes | {"design": DESIGNS[:2]}, fitted[..., np.newaxis], **_by_point(survey.densities)
        ),
        "maps": long_table(axes, has_map, **_by_point(survey.maps)),
        "clusters": _example_clusters(survey),
        "probe_pairs": long_table({"pair": pairs}),
    }


def _by_point(curves: Floats) -> dict[str, Floats]:
    return dict(zip(_POINT_NAMES, np.moveaxis(curves.round(4), -1, 0), strict=True))


def _example_clusters(survey: Survey) -> Columns:
    """From the first of the samples that most methods could use."""
    comparison, probes = survey.comparison, survey.comparison.probes
    sample = int((comparison.ordinary.sum(axis=1) + comparison.fitted.any(axis=1)).argmax())
    values = comparison.read(sample)
    chosen = neighbours.example_clusters(survey.clusters, probes, values[min(values)]) if values else []
    members = np.concatenate([np.empty(0, np.intp), *chosen])
    beta = np.full((len(members), len(comparison.names)), np.nan, np.float32)
    for method, measured in values.items():
        beta[:, method] = measured[members]
    where = {
        "cluster": np.repeat(np.arange(len(chosen)) + 1, [len(each) for each in chosen]),
        "sample": np.repeat(comparison.obs.index[sample], len(members)),
        "chrom": probes.chrom[members].text(),
        "pos": probes.pos[members],
        "probe_id": probes.ids[members],
        "design": np.array(DESIGNS)[probes.design[members] - 1],
    }
    return long_table({"probe": where, "method": comparison.names}, comparison.fitted[sample], beta=beta)
