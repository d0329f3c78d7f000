"""The samples that failed or look wrong, and why."""

from collections.abc import Iterator

import pandas as pd

from betamend.metrics.verdict import LOWEST_CORRELATION
from betamend.report.evidence import Evidence, cause_of, points, title_of, titles_of

Flag = tuple[str, str]  # a sample and the reason

_FEWEST_FOR_OUTLIERS = 3
_OUTLIER_DEVIATIONS = 4
_MOST_MASKED = 0.10
_MOST_MASKED_BY_POOBAH = 0.30  # it masks far more on sound arrays
_LOWEST_CONVERSION = 0.7  # sound arrays score about 0.9
_NOTABLE_GAP = 0.02


def flagged_samples(evidence: Evidence) -> dict[str, list[str]]:
    """The reasons for each such sample, failures first."""
    reasons: dict[str, list[str]] = {}
    for find in (
        _failures,
        _empty,
        _mismatched_replicates,
        _poor_quality,
        _disagreeing_neighbours,
        _poor_fits,
    ):
        for sample, reason in find(evidence):
            reasons.setdefault(sample, []).append(reason)
    return reasons


def _failures(evidence: Evidence) -> Iterator[Flag]:
    for sample, (first, *others) in evidence.failures.items():
        cause = cause_of(evidence.statuses[first][sample])
        if first == evidence.raw:
            yield sample, f"Could not be used: {cause}."
        else:
            also = f" It also failed under {titles_of(others)}." if others else ""
            yield sample, f"Failed under {title_of(first)}: {cause}.{also}"


def _empty(evidence: Evidence) -> Iterator[Flag]:
    samples = evidence.table("bias", "samples")
    if len(samples):
        for sample in samples["sample"][samples["largest_hole"].isna()].unique():
            if sample not in evidence.failures:
                yield sample, "One probe type or both have no values between 0 and 1."


def _mismatched_replicates(evidence: Evidence) -> Iterator[Flag]:
    snps = evidence.table("replicates", "snps")
    if snps.empty:
        return
    named = set()
    for pair in snps[snps["mismatch"] == 1].to_dict("records"):
        for sample, other in ((pair["sample"], pair["other"]), (pair["other"], pair["sample"])):
            if sample not in named:
                named.add(sample)
                yield (
                    sample,
                    (
                        f"Its SNP probes disagree with those of its replicate {other} "
                        f"({pair['snp_discordance']:.0%} of {pair['n_snps']} genotypes), so they may not be "
                        "the same person: check for a swap."
                    ),
                )


def _poor_quality(evidence: Evidence) -> Iterator[Flag]:
    quality = idat_quality(evidence)
    if quality.empty:
        return
    poobah = (evidence.options_of("idat-import") or {}).get("detection") == "poobah"
    masked, conversion = quality["masked_share"].dropna(), quality["bisulfite_conversion"].dropna()
    too_masked = (masked > (_MOST_MASKED_BY_POOBAH if poobah else _MOST_MASKED)) | _far_above(masked, 0.05)
    for sample, share in masked[too_masked].items():
        yield str(sample), f"{share:.0%} of its values are unreliable (study median: {masked.median():.0%})."
    # The medians of a control DNA lie far apart, and their sum is not comparable with other samples'.
    signal = (quality["median_meth"] + quality["median_unmeth"]).dropna()
    signal = signal[~signal.index.isin(evidence.controls)]
    for sample, level in signal[signal < signal.median() / 2].items():
        yield str(sample), f"Weak signal: {level / signal.median():.0%} of the study's median intensity."
    for sample, score in conversion[(conversion < _LOWEST_CONVERSION) | _far_above(-conversion, 0.1)].items():
        yield (
            str(sample),
            (
                f"Its bisulfite conversion controls score low: {score:.2f} "
                f"(study median: {conversion.median():.2f})."
            ),
        )


def idat_quality(evidence: Evidence) -> pd.DataFrame:
    """What the import measured of each readable array. Tables give at most the masked share."""
    names = ["masked_share", "median_meth", "median_unmeth", "bisulfite_conversion"]
    return evidence.obs.select_dtypes(float).reindex(columns=names).dropna(how="all")


def _disagreeing_neighbours(evidence: Evidence) -> Iterator[Flag]:
    """This finds a failed array when no method that tests for it was run."""
    correlation = evidence.per_sample("pair_correlation")[evidence.raw or evidence.methods[0]].dropna()
    low = (correlation < LOWEST_CORRELATION) | _far_above(-correlation, 0.15)
    unexplained = ~correlation.index.isin(list(evidence.failures))
    for sample, value in correlation[low & unexplained].items():
        yield (
            str(sample),
            (
                f"Neighbouring probes agree poorly (correlation {value:.2f}; study median "
                f"{correlation.median():.2f}), as on a noisy array or an undeclared control DNA."
            ),
        )


def _poor_fits(evidence: Evidence) -> Iterator[Flag]:
    if evidence.raw is None:
        return
    gaps = evidence.per_sample("quantile_gap")
    before = gaps[evidence.raw]
    for method in evidence.verdict.ranked:
        after = gaps[method].dropna()
        # A method that is not recommended anyway may well make sound samples worse.
        worse = (after > before[after.index] + _NOTABLE_GAP) & (method in evidence.verdict.leaders)
        for sample, gap in after[worse | _far_above(after, _NOTABLE_GAP)].items():
            yield (
                str(sample),
                (
                    f"{title_of(method)} fits it poorly: a distribution gap of {points(gap)} points is left "
                    f"({points(before[str(sample)])} before; study median {points(after.median())})."
                ),
            )


def _far_above(values: "pd.Series[float]", least: float) -> "pd.Series[bool]":
    """Outliers by the median and its absolute deviation, provided that they differ by `least`."""
    if values.count() < _FEWEST_FOR_OUTLIERS:
        return pd.Series(False, values.index)
    excess = values - values.median()
    return excess > max(least, _OUTLIER_DEVIATIONS * 1.4826 * excess.abs().median())
