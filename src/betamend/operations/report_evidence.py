"""Gather what the report knows from matrices and evaluations, and run the evaluations that it lacks."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from betamend.errors import BetamendError, UsageError
from betamend.formats.results import Evaluation
from betamend.metrics.shrinkage import Shrinkage, find_shrunk
from betamend.operations.evaluation.comparison import Comparison, method_names, open_comparison
from betamend.operations.evaluation.every import evaluate_all
from betamend.options.evaluation import ReplicateOptions, SignalOptions
from betamend.options.methods import METHODS, RAW
from betamend.report.evidence import Evidence
from betamend.samples import statuses
from betamend.store.matrix import Matrix

log = logging.getLogger(__name__)

# All that the report reads of the values, to tell whether a matrix was shrunk.
_SAMPLES_READ = 12
_PROBES_READ = 10_000
_TABLES_USED = {
    "bias": ("samples", "densities", "maps", "clusters"),
    "replicates": ("pairs", "groups", "snps"),
    "standards": ("levels", "known"),
    "signal": ("enrichment",),
}


def gather_evidence(
    matrices: Sequence[Matrix],
    given: Sequence[Path | Evaluation],
    skipped: Mapping[str, str],
    labels: Sequence[str],
    threads: int | None,
) -> Evidence:
    evaluations = _by_kind(given)
    evaluated = _evaluated_statuses(evaluations)
    if not matrices:
        raw = _uncorrected_among(evaluated, evaluations)
        return Evidence(evaluated, raw, evaluations, skipped, pd.DataFrame(), {}, {}, {})
    names = method_names(matrices, labels or _default_names(matrices, list(evaluated.columns)))
    if "bias" not in evaluations and "evaluate-bias" not in skipped:
        done, left_out = evaluate_all(
            matrices, ReplicateOptions(), SignalOptions(), labels=names, threads=threads
        )
        evaluations, skipped = _by_kind(done) | evaluations, {**left_out, **skipped}
    with open_comparison(matrices, sheet=None, labels=names, replicates=ReplicateOptions()) as comparison:
        uncorrected, probes = comparison.uncorrected, comparison.probes
        raw = _uncorrected_among(evaluated, evaluations) if uncorrected is None else names[uncorrected]
        shrunk = _shrunk(comparison)
    by_method = {method: evaluated[method] for method in evaluated.columns} | {
        name: pd.Series(statuses(matrix.obs).tolist(), matrix.obs.index.tolist(), dtype=object)
        for name, matrix in zip(names, matrices, strict=True)
    }
    uncorrected_first = sorted(by_method, key=lambda method: method != raw)
    return Evidence(
        pd.concat(by_method, axis=1, sort=False)[uncorrected_first],
        raw,
        evaluations,
        skipped,
        matrices[uncorrected or 0].obs.to_pandas(),
        {name: matrix.provenance for name, matrix in zip(names, matrices, strict=True)},
        {"I": len(probes.type1), "II": len(probes.type2)},
        shrunk,
    )


def _by_kind(given: Sequence[Path | Evaluation]) -> dict[str, Evaluation]:
    found: dict[str, Evaluation] = {}
    for evaluation in _read(given):
        if found.setdefault(evaluation.kind, evaluation) is not evaluation:
            raise UsageError(
                f"two folders come from evaluate-{evaluation.kind}; evaluate all matrices in one call"
            )
    return dict(sorted(found.items()))


def _read(given: Sequence[Path | Evaluation]) -> Iterator[Evaluation]:
    for each in given:
        if isinstance(each, Evaluation):
            yield each
        else:  # also the folder in which `betamend run` keeps its evaluations
            folders = [path.parent for path in sorted(each.glob("*/statuses.tsv"))]
            yield from map(_read_folder, folders or [each])


def _read_folder(folder: Path) -> Evaluation:
    evaluation = Evaluation.read(folder)
    if lacking := [f"{name}.tsv" for name in _TABLES_USED[evaluation.kind] if name not in evaluation.tables]:
        raise BetamendError(f"{folder}: lacks {', '.join(lacking)}; run evaluate-{evaluation.kind} again")
    return evaluation


def _evaluated_statuses(evaluations: Mapping[str, Evaluation]) -> pd.DataFrame:
    """Samples x methods, both in the order of the evaluations."""
    if not evaluations:
        return pd.DataFrame()
    rows = pd.concat(each.tables["statuses"] for each in evaluations.values())
    rows = rows.drop_duplicates(["sample", "method"])
    wide = rows.pivot(index="sample", columns="method", values="status")
    return wide.reindex(index=rows["sample"].unique(), columns=rows["method"].unique())


def _uncorrected_among(evaluated: pd.DataFrame, evaluations: Mapping[str, Evaluation]) -> str | None:
    """Without its matrix it is known by its name, or as the method from which the maps start."""
    if RAW in evaluated.columns:
        return RAW
    if "bias" not in evaluations or evaluations["bias"].tables["maps"].empty:
        return None
    tables = evaluations["bias"].tables
    return next(
        iter(tables["samples"]["method"][~tables["samples"]["method"].isin(tables["maps"]["method"])]), None
    )


def _default_names(matrices: Sequence[Matrix], evaluated: list[str]) -> list[str]:
    """The matrices' methods; their files' names where those repeat; or else the evaluations' labels."""
    methods = [matrix.provenance.method for matrix in matrices]
    stems = [Path(matrix.name).stem for matrix in matrices]
    names = [m if methods.count(m) == 1 else stem for m, stem in zip(methods, stems, strict=True)]
    if set(names) <= set(evaluated) or set(evaluated) <= set(names):
        return names
    if set(stems) <= set(evaluated):
        return stems
    if len(evaluated) == len(methods) and all(
        label == method or label not in (RAW, *METHODS)
        for label, method in zip(evaluated, methods, strict=True)
    ):
        log.info("the matrices are taken to be %s, as in the evaluations", ", ".join(evaluated))
        return evaluated
    raise UsageError(
        f"the evaluations are of {', '.join(evaluated)}, but the matrices are {', '.join(names)}; "
        "give the matrices that were evaluated, and if they had labels, the same --label for each"
    )


def _shrunk(comparison: Comparison) -> dict[str, Shrinkage]:
    n_methods = comparison.ordinary.sum(axis=1)
    samples = np.flatnonzero(n_methods == n_methods.max())
    samples = samples[:: -(-len(samples) // _SAMPLES_READ)]
    type2 = comparison.probes.type2[:: 1 + len(comparison.probes.type2) // _PROBES_READ]
    values = np.full((len(comparison.names), len(samples), len(type2)), np.nan)
    for row, sample in enumerate(samples.tolist()):
        for method, beta in comparison.read(sample).items():
            values[method, row] = beta[type2]
    raw = None if comparison.uncorrected is None else comparison.names[comparison.uncorrected]
    return find_shrunk(dict(zip(comparison.names, values, strict=True)), raw)
