"""The methods paragraph, from what the matrices record of how they were made."""

from collections.abc import Iterator, Mapping
from typing import Any

from betamend.options.detection import DETECTION_P, POOBAH_P, DetectionOptions
from betamend.options.methods import METHODS
from betamend.report.evidence import Evidence, counted, listed
from betamend.version import __version__

_NIU, _TESCHENDORFF, _SMYTH = "Niu et al. 2016", "Teschendorff et al. 2013", "Smyth 2004"
_DEDEURWAERDER, _MAKSIMOVIC = "Dedeurwaerder et al. 2011", "Maksimovic et al. 2012"
_TRICHE, _FORTIN, _ARYEE, _ZHOU = (
    "Triche et al. 2013",
    "Fortin et al. 2017",
    "Aryee et al. 2014",
    "Zhou et al. 2018",
)
_REFERENCES = {
    _ARYEE: "Aryee MJ, Jaffe AE, Corrada-Bravo H, et al. (2014). Minfi: a flexible and comprehensive "
    "Bioconductor package for the analysis of Infinium DNA methylation microarrays. "
    "Bioinformatics 30(10):1363-1369. doi:10.1093/bioinformatics/btu049",
    _DEDEURWAERDER: "Dedeurwaerder S, Defrance M, Calonne E, et al. (2011). Evaluation of the Infinium "
    "Methylation 450K technology. Epigenomics 3(6):771-784. doi:10.2217/epi.11.105",
    _FORTIN: "Fortin JP, Triche TJ, Hansen KD (2017). Preprocessing, normalization and integration of the "
    "Illumina HumanMethylationEPIC array with minfi. Bioinformatics 33(4):558-560. "
    "doi:10.1093/bioinformatics/btw691",
    _MAKSIMOVIC: "Maksimovic J, Gordon L, Oshlack A (2012). SWAN: Subset-quantile within array normalization "
    "for Illumina Infinium HumanMethylation450 BeadChips. Genome Biology 13(6):R44. "
    "doi:10.1186/gb-2012-13-6-r44",
    _NIU: "Niu L, Xu Z, Taylor JA (2016). RCP: a novel probe design bias correction method for Illumina "
    "Methylation BeadChip. Bioinformatics 32(17):2659-2663. doi:10.1093/bioinformatics/btw285",
    _SMYTH: "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential "
    "expression in microarray experiments. Statistical Applications in Genetics and Molecular Biology "
    "3:Article 3. doi:10.2202/1544-6115.1027",
    _TESCHENDORFF: "Teschendorff AE, Marabita F, Lechner M, et al. (2013). A beta-mixture quantile "
    "normalization method for correcting probe design bias in Illumina Infinium 450 k DNA methylation data. "
    "Bioinformatics 29(2):189-196. doi:10.1093/bioinformatics/bts680",
    _TRICHE: "Triche TJ, Weisenberger DJ, Van Den Berg D, et al. (2013). Low-level processing of Illumina "
    "Infinium DNA Methylation BeadArrays. Nucleic Acids Research 41(7):e90. doi:10.1093/nar/gkt090",
    _ZHOU: "Zhou W, Triche TJ, Laird PW, Shen H (2018). SeSAMe: reducing artifactual detection of DNA "
    "methylation by Infinium BeadChips in genomic deletions. Nucleic Acids Research 46(20):e123. "
    "doi:10.1093/nar/gky691",
}
_CORRECTIONS = {
    "rcp": f"regression on correlated probes (RCP; {_NIU})",
    "bmiq": f"beta-mixture quantile dilation (BMIQ; {_TESCHENDORFF})",
    "pbc": f"peak-based correction (PBC; {_DEDEURWAERDER})",
    "swan": f"subset-quantile within-array normalization (SWAN; {_MAKSIMOVIC})",
    "pqm": "paired quantile mapping (PQM; betamend's own method)",
}


def methods_text(evidence: Evidence) -> tuple[str, list[str]]:
    """The paragraph, and the references that it cites."""
    versions = {step.version for made in evidence.provenances.values() for step in made.steps} or {
        __version__
    }
    opening = (
        f"Methylation data of {counted(len(evidence.statuses), 'array')} were processed with "
        f"betamend {listed(sorted(versions))}."
    )
    paragraph = " ".join([opening, *_import(evidence), *_corrections(evidence), *_evaluations(evidence)])
    return paragraph, [reference for citation, reference in _REFERENCES.items() if citation in paragraph]


def _import(evidence: Evidence) -> Iterator[str]:
    if evidence.is_simulated:
        yield "The data are simulated."
    offset = evidence.origin.offset
    formula = f"M / (M + U + {offset:g})" if offset else "M / (M + U)"
    if (options := evidence.options_of("idat-import")) is not None:
        yield from _from_idats(options, formula)
    elif (options := evidence.options_of("matrix-import")) is not None:
        if offset:  # only signals give one
            yield f"Beta values were computed from tables of signals as {formula}."
        if "masked_share" in evidence.obs:  # the tables had p-values
            threshold = DetectionOptions.pick(options).threshold()
            yield f"Values with a detection P-value above {threshold:g} were set to missing."


def _from_idats(options: Mapping[str, Any], formula: str) -> Iterator[str]:
    if options.get("preprocess") == "noob":
        yield (
            f"Signals from IDAT files were corrected for background and dye bias by single-sample noob "
            f"({_TRICHE}; {_FORTIN}), and beta values were computed as {formula}."
        )
    else:
        yield f"Beta values were computed from the raw signals in IDAT files as {formula}."
    detection = DetectionOptions.pick(options)
    if not detection.no_mask:
        poobah = options.get("detection") == "poobah"
        source = f"pOOBAH; {_ZHOU}" if poobah else f"from negative controls; {_ARYEE}"
        threshold = detection.threshold(POOBAH_P if poobah else DETECTION_P)
        yield (
            f"Values with a detection P-value above {threshold:g} "
            f"({source}) or fewer than {options.get('min_beads')} beads were set to missing."
        )


def _corrections(evidence: Evidence) -> Iterator[str]:
    applied = [
        method
        for method in evidence.corrections
        if evidence.correction_of(method) in METHODS
        and not evidence.failed[method].all()
        and method not in evidence.verdict.shrunk
    ]
    if not applied:
        return
    names = list(dict.fromkeys(map(evidence.correction_of, applied)))
    described = listed(_CORRECTIONS.get(name, name.upper()) for name in names)
    separately = ", separately," if len(names) > 1 else ""
    yield f"Type I / type II probe bias was corrected within each sample{separately} by {described}."
    fitted_on: dict[str, list[str]] = {}
    for method in applied:
        name = evidence.correction_of(method)
        options = evidence.options_of(METHODS[name].tool, method) or {}
        if "max_distance" in options:
            context = "" if options["any_context"] else " and with the same CpG island context"
            title = f"RCP ({options['quantiles']:,} quantiles)" if name == "rcp" else name.upper()
            fitted_on.setdefault(f"{options['max_distance']:,} bp apart{context}", []).append(title)
    for pairs, titles in fitted_on.items():
        verb = "were" if len(titles) > 1 else "was"
        yield f"{listed(titles)} {verb} fitted on pairs of type I and type II probes less than {pairs}."
    if n_failed := evidence.failed[applied].any(axis=1).sum():
        some = " by at least one method" if len(applied) > 1 else ""
        yield f"Of the arrays, {n_failed:,} could not be corrected{some}."


def _evaluations(evidence: Evidence) -> Iterator[str]:
    if evidence.figure("quantile_gap"):
        yield (
            f"Bias was measured on {max(evidence.figure('n_held_out_pairs').values()):,.0f} neighbouring "
            "type I / type II probe pairs held out from training, as the mean absolute difference between "
            "the two types' quantiles and within pairs."
        )
    if evidence.figure("adjacent_abs_diff"):
        yield f"Adjacent probes in clusters were compared as in {_TESCHENDORFF}."
    if evidence.figure("mean_abs_diff", "II"):
        yield f"Agreement of technical replicates was measured as in {_NIU}."
    if evidence.figure("titration_error", "II") or evidence.figure("known_mean_error", "II"):
        yield f"Accuracy against standards was measured as in {_NIU}."
    if evidence.figure("n_discovered"):
        yield f"Differences between groups were found and validated with the moderated t-test ({_SMYTH})."
