"""The verdict in plain words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from betamend.metrics.verdict import RANKED, Outcome
from betamend.report.evidence import Evidence, cause_of, counted, listed, points, title_of, titles_of
from betamend.report.flags import flagged_samples
from betamend.report.reasons import favourites, reasons_for_choice
from betamend.report.tables import EVALUATION_TITLES

_FEW_HELD_OUT_PAIRS = 1000


@dataclass(frozen=True)
class Conclusions:
    headline: str
    advice: str
    samples: str
    flagged: dict[str, list[str]]  # the reasons for each sample that failed or looks odd
    bias: str
    reasons: list[str]  # for the choice of method
    cautions: list[str]
    left_out: dict[str, str]


def conclude(evidence: Evidence) -> Conclusions:
    flagged = flagged_samples(evidence)
    return Conclusions(
        *_choice(evidence),
        _samples(evidence, flagged) + _unfitted_controls(evidence),
        flagged,
        _bias(evidence),
        reasons_for_choice(evidence),
        list(_cautions(evidence)),
        _left_out(evidence),
    )


def _choice(evidence: Evidence) -> tuple[str, str]:
    verdict = evidence.verdict
    leaders = verdict.leaders
    match verdict.outcome:
        case Outcome.BEST if len(verdict.ranked) == 1:
            title = title_of(leaders[0])
            gain = "is the only method ranked" if evidence.raw is None else "reduced the bias"
            return f"{title} {gain}", "There was no other method to rank it against."
        case Outcome.BEST if not _is_tested(evidence):
            return f"{title_of(leaders[0])} did best, but on too few samples to be sure", (
                "No other method beats it on either measure of bias."
            )
        case Outcome.BEST:
            title = title_of(leaders[0])
            return f"{title} did best on this study", (
                f"Use the {title} values: no other method clearly beats it on either measure of bias."
            )
        case Outcome.TIE:
            return f"The evidence cannot tell {titles_of(leaders)} apart", (
                f"{'Either' if len(leaders) == 2 else 'Any of them'} is a sound choice for this study; "
                f"use the same one for all samples. {favourites(evidence, leaders)}".strip()
            )
        case Outcome.TRADE_OFF:
            by_gap, by_pairs = (titles_of([leader]) for leader in leaders)
            return f"No single winner: a trade-off between {by_gap} and {by_pairs}", (
                f"Choose {by_gap} to put both probe types on one scale, as ranking or clustering probes "
                f"needs. Choose {by_pairs} for the closest agreement of neighbouring probes, as in regions."
            )
        case Outcome.NO_GAIN:
            return "No correction clearly reduced the bias", "On this evidence, keep the uncorrected values."
        case Outcome.CORRECTED_ALREADY:
            return "The input appears to be corrected already", (
                "Its two probe types show almost no bias. Check how it was processed: a second correction "
                "gains little and can distort the values."
            )
    return _why_unranked(evidence)


def _is_tested(evidence: Evidence) -> bool:
    tests = evidence.table("bias", "tests")
    return bool(tests["decides"][tests["metric"].isin(RANKED)].any())


def _why_unranked(evidence: Evidence) -> tuple[str, str]:
    if not evidence.corrections:
        return "No correction was applied", (
            "This page describes the uncorrected values. To compare methods, give it corrected matrices too."
        )
    if evidence.failed[evidence.corrections].all(axis=None):
        return "No sample could be corrected", "The causes are listed below."
    if "bias" not in evidence.evaluations:
        return "The methods were not ranked", "That needs the evaluation of bias; see the steps left out."
    if evidence.verdict.shrunk:
        return "No method can be recommended", "Shrinking the values is not a correction; see below."
    return "The methods cannot be ranked on this study", (
        "The ranking needs ordinary samples, and enough neighbouring type I and type II probes that no "
        "method was trained on. What could be measured is shown below."
    )


def _samples(evidence: Evidence, flagged: Mapping[str, list[str]]) -> str:
    n_samples = len(evidence.statuses)
    if not flagged and "bias" not in evidence.evaluations:
        return "No sample failed, but without the evaluation of bias little was checked."
    if not flagged:
        return (
            f"None of the {n_samples:,} samples looks wrong." if n_samples > 1 else "The sample looks sound."
        )
    n_failed = len(evidence.failures)
    n_odd = len(flagged) - n_failed
    kinds = [f"{n_failed:,} failed"] * bool(n_failed)
    kinds += [f"{n_odd:,} {'looks' if n_odd == 1 else 'look'} odd"] * bool(n_odd)
    return f"Of {counted(n_samples, 'sample')}, {listed(kinds)}."


def _unfitted_controls(evidence: Evidence) -> str:
    failed = evidence.failed.loc[evidence.failed.index.isin(evidence.controls - set(evidence.failures))]
    if not failed.any(axis=None):
        return ""
    return (
        f" {titles_of(failed.columns[failed.any()])} could not fit "
        f"{counted(failed.any(axis=1).sum(), 'control DNA')}, which is no fault of the arrays."
    )


def _bias(evidence: Evidence) -> str:
    for metric, subject in (
        ("quantile_gap", "the two probe types' distributions"),
        ("mode_gap_high", "the two probe types' methylated peaks"),
    ):
        gaps = evidence.figure(metric)
        before = gaps.get(evidence.raw or "")
        shown = [
            method for method in gaps if method != evidence.raw and method not in evidence.verdict.shrunk
        ]
        after = [
            f"{points(gaps[method])} after {title_of(method)}"
            for method in sorted(shown, key=gaps.__getitem__)
        ]
        if before is not None:
            left = f" That falls to {listed(after)}." if after else ""
            if any(gaps[method] >= before for method in shown):
                left = f" The gap is {listed(after)}."
            return f"Before correction, {subject} lie {points(before)} percentage points apart.{left}"
        if after:
            return f"The gap between {subject}, in percentage points, is {listed(after)}."
    return "The bias could not be measured."


def _cautions(evidence: Evidence) -> Iterator[str]:
    verdict = evidence.verdict
    for method in evidence.corrections:
        failed = evidence.failed[method]
        spared = failed & ~evidence.failed[verdict.ranked].all(axis=1) & ~failed.index.isin(evidence.controls)
        if failed.all():
            first = f"{failed.index[0]}: {cause_of(evidence.statuses[method].iloc[0])}"
            yield f"{title_of(method)} corrected no sample. For {first}."
        elif method in verdict.leaders and spared.any():
            yield f"{title_of(method)} failed on {counted(spared.sum(), 'sample')} that others corrected."
    if verdict.outcome is Outcome.BEST and (others := favourites(evidence, verdict.ranked, *verdict.leaders)):
        yield f"Not all evidence agrees. {others}"
    if verdict.leaders:
        if not _is_tested(evidence):
            yield (
                "A test needs five independent samples. With fewer, a lead counts if every sample shows it, "
                "so take the verdict as a hint."
            )
        if (n_pairs := max(evidence.figure("n_held_out_pairs").values())) < _FEW_HELD_OUT_PAIRS:
            yield f"The ranking rests on only {n_pairs:,.0f} probe pairs and may not hold for a whole array."
    if n_partial := evidence.statuses.isna().any(axis=1).sum():
        yield f"The comparison omits {counted(n_partial, 'sample')} that not every matrix has."
    if evidence.raw is None:
        yield "The uncorrected matrix was not given, so the bias before correction is unknown."


def _left_out(evidence: Evidence) -> dict[str, str]:
    """Each step that did not run, with the reason, which also says how to get it."""
    steps = {
        title_of(tool.removesuffix("-normalize")): reason
        for tool, reason in sorted(evidence.skipped.items())
        if not tool.startswith("evaluate-")
    }
    for kind, title in EVALUATION_TITLES.items():
        if kind not in evidence.evaluations:
            not_given = f"not given; run evaluate-{kind} and pass its folder to qc-report by --evaluation"
            steps[title] = evidence.skipped.get(f"evaluate-{kind}", not_given)
    return {step: f"{reason[:1].upper()}{reason[1:].rstrip('.')}." for step, reason in steps.items()}
