"""The public functions. docs/python.md has examples.

`data` is a DataFrame of beta values (probes x samples) or an AnnData (samples x probes). A DataFrame needs
`manifest`, a file or an array's name. `samples` is a sample sheet's file name. Further keywords are the
tools' options, with underscores: `max_distance=50` for `--max-distance 50`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from betamend.api.convert import PathName, source_of, to_anndata, to_data_frame
from betamend.errors import UsageError
from betamend.operations.correct import Runner
from betamend.operations.evaluation.every import evaluators
from betamend.operations.export import export
from betamend.operations.imports.study import StudyInputs, import_study
from betamend.operations.pairs import pairs_of
from betamend.options.base import Options
from betamend.options.correction import FailureOptions, PairedFitOptions, PairOptions
from betamend.options.detection import DetectionOptions
from betamend.options.evaluation import ReplicateOptions, SignalOptions
from betamend.options.idats import IdatOptions
from betamend.options.methods import method_named
from betamend.options.run import StudyOptions
from betamend.options.tables import ExportOptions, TableOptions
from betamend.store.matrix import Matrix, open_matrix

Data = TypeVar("Data")


def normalize(
    data: Data,
    method: str,
    *,
    manifest: PathName | None = None,
    samples: PathName | None = None,
    threads: int | None = None,
    **options: Any,
) -> Data:
    """Return a corrected copy of `data`, by rcp, bmiq, pbc, swan or pqm.

    Each sample's status is in `obs["status"]` of an AnnData, and in `attrs["status"]` of a DataFrame.
    """
    chosen = method_named(method)
    _refuse_unknown(options, FailureOptions, *((PairOptions, PairedFitOptions) if chosen.uses_pairs else ()))
    matrix = source_of(data, manifest, samples)
    if not isinstance(matrix, Matrix):
        raise UsageError(
            f"normalize works in memory; load the file by anndata.read_h5ad, or use {chosen.tool}"
        )
    runner = Runner(
        matrix,
        chosen,
        pairs=PairOptions.pick(options),
        fit=PairedFitOptions.pick(options),
        failure=FailureOptions.pick(options),
    )
    beta = np.empty((matrix.n_samples, len(matrix.probes)), np.float32)
    obs = runner.run(beta, batch=False, threads=threads)
    corrected: Any = (
        to_data_frame(beta, obs, runner.provenance, data)
        if isinstance(data, pd.DataFrame)
        else to_anndata(beta, obs, runner.var, runner.provenance, data)
    )
    return corrected  # type: ignore[no-any-return]


def find_pairs(data: Any, *, manifest: PathName | None = None, **options: Any) -> pd.DataFrame:
    """Return the IDs of neighbouring probes, in the columns `type1` and `type2`."""
    _refuse_unknown(options, PairOptions)
    with open_matrix(source_of(data, manifest)) as matrix:
        pairs, ids = pairs_of(matrix, PairOptions.pick(options)), matrix.probes.ids
    return pd.DataFrame({"type1": ids[pairs.type1].tolist(), "type2": ids[pairs.type2].tolist()})


def evaluate(
    matrices: Mapping[str, Any],
    kind: str,
    *,
    manifest: PathName | None = None,
    samples: PathName | None = None,
    known: PathName | None = None,
    threads: int | None = None,
    **options: Any,
) -> dict[str, pd.DataFrame]:
    """Compare labelled matrices by bias, replicates, standards or signal, and return the result tables."""
    _refuse_unknown(options, ReplicateOptions, SignalOptions)
    by_kind = evaluators(ReplicateOptions.pick(options), SignalOptions.pick(options), _path(known))
    if kind not in by_kind:
        raise UsageError(f"unknown evaluation {kind!r}; choose from {', '.join(by_kind)}")
    sources = [source_of(data, manifest) for data in matrices.values()]
    return dict(by_kind[kind](sources, sheet=_path(samples), labels=list(matrices), threads=threads).tables)


def write_report(
    matrices: Mapping[str, Any],
    output: PathName,
    *,
    manifest: PathName | None = None,
    samples: PathName | None = None,
    threads: int | None = None,
) -> None:
    """Run each evaluation that the labelled matrices allow, and write the HTML report."""
    from betamend.operations import report  # loads matplotlib, which most calls do without

    sources = [source_of(data, manifest, samples) for data in matrices.values()]
    report.write_report(sources, Path(output), labels=list(matrices), threads=threads)


def read(
    inputs: PathName | Sequence[PathName] = (),
    *,
    manifest: PathName | None = None,
    samples: PathName | None = None,
    meth: PathName | None = None,
    unmeth: PathName | None = None,
    threads: int | None = None,
    **options: Any,
) -> Any:
    """Import IDATs or tables as an AnnData. This needs the anndata package."""
    import anndata

    _refuse_unknown(options, TableOptions, IdatOptions, DetectionOptions)
    with TemporaryDirectory() as folder:
        imported = Path(folder, "raw.h5ad")
        study = _inputs(inputs, manifest, sheet=samples, meth=meth, unmeth=unmeth)
        import_study(study, imported, StudyOptions.pick(options), threads=threads)
        return anndata.read_h5ad(imported)


def write(
    data: Any,
    output: PathName,
    *,
    manifest: PathName | None = None,
    threads: int | None = None,
    **options: Any,
) -> None:
    """Export as a table of probes x samples, in the format that the name's ending asks for."""
    _refuse_unknown(options, ExportOptions)
    export(source_of(data, manifest), Path(output), ExportOptions.pick(options), threads=threads)


def run(
    inputs: PathName | Sequence[PathName] = (),
    *,
    outdir: PathName,
    manifest: PathName | None = None,
    samples: PathName | None = None,
    meth: PathName | None = None,
    unmeth: PathName | None = None,
    known: PathName | None = None,
    threads: int | None = None,
    **options: Any,
) -> None:
    """Do the whole job from files to files, in flat memory, as `betamend run` does."""
    from betamend.operations.run import run_study  # loads matplotlib too

    _refuse_unknown(options, *StudyOptions.groups())
    study = _inputs(inputs, manifest, sheet=samples, meth=meth, unmeth=unmeth, known=known)
    run_study(study, Path(outdir), StudyOptions.pick(options), threads=threads)


def _inputs(
    inputs: PathName | Sequence[PathName], manifest: PathName | None, **files: PathName | None
) -> StudyInputs:
    names = [inputs] if isinstance(inputs, str | PathLike) else inputs
    return StudyInputs(
        paths=[Path(name) for name in names],
        manifest=None if manifest is None else str(manifest),
        **{role: _path(name) for role, name in files.items()},
    )


def _path(name: PathName | None) -> Path | None:
    return None if name is None else Path(name)


def _refuse_unknown(options: Mapping[str, Any], *groups: type[Options]) -> None:
    valid = [option.name for group in groups for option in fields(group)]
    for name in options:
        if name not in valid:
            raise UsageError(f"unknown option {name!r}; choose from {', '.join(valid)}")
