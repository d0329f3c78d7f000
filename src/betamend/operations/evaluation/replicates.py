"""`evaluate-replicates`."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from betamend.errors import some_of
from betamend.formats.results import Evaluation
from betamend.frame import Array, Columns, Floats, Mask
from betamend.metrics import replicates as agreement
from betamend.metrics.moments import mean_of, ratio
from betamend.operations.evaluation.comparison import DEFAULT_REPLICATES, open_comparison
from betamend.operations.evaluation.findings import DESIGNS, Findings
from betamend.operations.evaluation.long_tables import long_table, table_of_rows
from betamend.operations.evaluation.replicate_sums import LARGEST_BATCH, Plan, Sums, gather_sums
from betamend.options.evaluation import ReplicateOptions
from betamend.store.matrix import Source

log = logging.getLogger(__name__)


def evaluate_replicates(
    matrices: Sequence[Source],
    options: ReplicateOptions = DEFAULT_REPLICATES,
    *,
    sheet: Path | None = None,
    labels: Sequence[str] = (),
    threads: int | None = None,
) -> Evaluation:
    with open_comparison(matrices, sheet=sheet, labels=labels, replicates=options) as comparison:
        declared, findings = Plan(comparison), Findings("replicates", comparison)
        snps = _check_snps(declared, findings)
        plan = _without_strangers(declared, snps["mismatch"] == 0, findings)
        sums = gather_sums(plan, threads)
        tables = {
            "pairs": _report_pairs(plan, sums, findings),
            "groups": _report_groups(plan, sums, findings),
            "probes": _report_probes(plan, sums, findings),
            "snps": snps,
        }
        findings.report_failures("n_failed_replicates", declared.is_replicate)
        return findings.evaluation(comparison.used & plan.is_replicate[:, np.newaxis], **tables)


def _without_strangers(plan: Plan, agree: Mask, findings: Findings) -> Plan:
    """Two people differ more once the bias is gone, so a mix-up would count against a good correction."""
    if agree.all() or not agree.any():
        return plan
    strangers = np.setdiff1d(np.flatnonzero(plan.is_replicate), [plan.first[agree], plan.second[agree]])
    if len(strangers):
        names = some_of(plan.comparison.obs.index[strangers], len(strangers))
        findings.note("all", f"samples whose SNP probes match none of their replicates are left out: {names}")
    left_out = set(strangers.tolist())
    for first, second in zip(plan.first[~agree].tolist(), plan.second[~agree].tolist(), strict=True):
        if first not in left_out:
            left_out.add(second)
    if others := sorted(left_out.difference(strangers.tolist())):
        names = some_of(plan.comparison.obs.index[others], len(others))
        findings.note(
            "all", f"where a group holds several people's replicates only the first's count, not {names}"
        )
    return Plan(plan.comparison, without=left_out)


def _with_both_types(sums: Floats) -> Floats:
    return np.concatenate([sums, sums.sum(axis=2, keepdims=True)], axis=2)


def _report_pairs(plan: Plan, sums: Sums, findings: Findings) -> Columns:
    comparison, totals = plan.comparison, _with_both_types(sums.pairs)
    metrics, used = agreement.pair_metrics(totals), plan.for_both(comparison.used)
    for metric, values in metrics.items():
        for number, design in enumerate(DESIGNS):
            findings.report_mean(metric, design, values[..., number], used)
            findings.test_units(
                metric, design, values[..., number], comparison.units[plan.first], "replicate group"
            )
    findings.report("n_replicate_pairs", "both", used.sum(axis=0))
    if not plan.can_centre[used.any(axis=0)].all():
        findings.note(
            "centered_correlation",
            f"is an artefact with under {agreement.FEWEST_SAMPLES_TO_CENTRE} samples besides controls",
        )
    if comparison.is_control[plan.is_replicate].any():
        findings.note(("centered_correlation", "icc"), "replicates of control DNAs are left out")
    if any(len(batches) > 1 for batches in plan.batches):
        findings.note(tuple(metrics), f"large groups are paired within batches of at most {LARGEST_BATCH}")
    return long_table(
        {"pair": plan.pair_labels, "method": comparison.names, "design": DESIGNS},
        plan.for_both(comparison.fitted)[..., np.newaxis],
        used=used[..., np.newaxis],
        n_probes=totals[..., 0].astype(int),
        **metrics,
    )


def _report_groups(plan: Plan, sums: Sums, findings: Findings) -> Columns:
    comparison, totals = plan.comparison, _with_both_types(sums.groups)
    probe_sd, sizes = ratio(totals[..., 1], totals[..., 0]), plan.per_group(comparison.used)
    for number, design in enumerate(DESIGNS):
        values = probe_sd[..., number]
        findings.report_mean("probe_sd", design, values, sizes > 1)
        findings.test_units("probe_sd", design, values, np.arange(len(values)), "replicate group")
    findings.report("n_replicate_groups", "both", (sizes > 1).sum(axis=0))
    names = plan.group_of[[rows[0] for rows in plan.groups]]
    return long_table(
        {"group": names, "method": comparison.names, "design": DESIGNS},
        used=sizes[..., np.newaxis] > 1,
        n_samples=sizes[..., np.newaxis],
        probe_sd=probe_sd,
    )


def _report_probes(plan: Plan, sums: Sums, findings: Findings) -> Columns:
    comparison, probes = plan.comparison, plan.comparison.probes
    for design, columns in zip(
        DESIGNS, (probes.type1, probes.type2, np.flatnonzero(probes.design)), strict=True
    ):
        probe_sd, icc = sums.probes.take(columns, axis=2)
        findings.test_probes("probe_sd", design, list(probe_sd))
        findings.report("icc", design, mean_of(icc, axis=1))
        findings.test_probes("icc", design, list(icc))
    if (plan.per_group(comparison.ordinary) > 1).sum(axis=0).min() < agreement.FEWEST_GROUPS_FOR_ICC:
        findings.note("icc", f"needs {agreement.FEWEST_GROUPS_FOR_ICC} replicate groups besides controls")
    return findings.probe_table(
        {
            f"{name}_{metric}": sums.probes[number, method][probes.design > 0]
            for method, name in enumerate(comparison.names)
            for number, metric in enumerate(("probe_sd", "icc"))
        }
    )


def _check_snps(plan: Plan, findings: Findings) -> dict[str, Array]:
    """SNP probes pass every correction unchanged, so any one matrix will do."""
    comparison, snps = plan.comparison, plan.comparison.probes.snps
    if not len(snps):
        findings.note("snps", "there are no SNP probes, so replicates cannot be checked for mix-ups")
        return table_of_rows([*plan.pair_labels, *agreement.SnpAgreement._fields], [])
    matrix, span = comparison.aligned[comparison.uncorrected or 0], slice(snps[0], snps[-1] + 1)
    values = {
        sample: matrix.read(sample, span)[snps - snps[0]]
        for sample in np.flatnonzero(plan.is_replicate).tolist()
    }
    found = [agreement.snp_agreement(values[a], values[b]) for a, b in plan.pair_number]
    table = plan.pair_labels | table_of_rows(agreement.SnpAgreement._fields, found)
    if mixed := dict.fromkeys(table["group"][table["mismatch"] == 1]):
        log.warning(
            "SNP probes disagree within the replicate groups %s; look for a mix-up or a failed array",
            some_of(mixed, len(mixed)),
        )
    return table
