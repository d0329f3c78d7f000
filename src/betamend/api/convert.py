"""DataFrames and AnnData objects as matrices, and back."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from betamend.errors import BetamendError, UsageError
from betamend.formats.sheet import join_sheet, read_sheet
from betamend.frame import Floats, Frame, as_text
from betamend.methods.pairs import find_pairs
from betamend.operations.imports.manifest import load_manifest
from betamend.options.correction import PairOptions
from betamend.options.methods import METHODS
from betamend.probes import Probes
from betamend.samples import STATUS, statuses
from betamend.store.matrix import BETA, METH, UNMETH, Matrix, Source
from betamend.store.provenance import Provenance

if TYPE_CHECKING:
    from anndata import AnnData

PathName = str | PathLike[str]

_RECORD = "betamend"  # the key of the provenance in `uns` and in `attrs`
_PROBES_AT_ONCE = 256
_LAYERS = {METH: "meth", UNMETH: "unmeth"}


def source_of(data: Any, manifest: PathName | None, samples: PathName | None = None) -> Source:
    """A matrix file stays on disk; anything else is viewed as a matrix, without a copy where possible."""
    if isinstance(data, str | PathLike):
        return Path(data)
    if isinstance(data, pd.DataFrame):
        matrix = _from_data_frame(data, manifest)
    elif hasattr(data, "var_names"):
        matrix = _from_anndata(data, manifest)
    else:
        raise UsageError(
            f"expected a DataFrame, an AnnData or a matrix file's name, not {type(data).__name__}"
        )
    return replace(matrix, obs=join_sheet(matrix.obs, read_sheet(Path(samples)))) if samples else matrix


def to_data_frame(beta: Floats, obs: Frame, provenance: Provenance, like: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(beta.T, index=like.index, columns=like.columns, copy=False)
    table.attrs[STATUS] = dict(zip(like.columns, statuses(obs).tolist(), strict=True))
    table.attrs[_RECORD] = provenance.to_scalars()
    return table


def to_anndata(beta: Floats, obs: Frame, var: Frame, provenance: Provenance, like: "AnnData") -> "AnnData":
    """The user's own columns keep their types. Layers and embeddings of the raw values stay behind."""

    def updated(old: pd.DataFrame, new: Frame) -> pd.DataFrame:
        added = {name: column for name, column in new.columns.items() if name not in old or name == STATUS}
        return old.assign(**Frame(new.index, added).to_pandas().set_axis(old.index))

    uns = {**like.uns, _RECORD: provenance.to_scalars()}
    return type(like)(beta, obs=updated(like.obs, obs), var=updated(like.var, var), uns=uns)


def _from_data_frame(table: pd.DataFrame, manifest: PathName | None) -> Matrix:
    name = "the DataFrame"
    if table.columns.astype(str).str.match(r"cg\d{6}").any():
        raise BetamendError(f"{name}: its columns are probe IDs, but must be samples; transpose it")
    try:
        beta = _by_sample(table.to_numpy(np.float32, na_value=np.nan))
    except (TypeError, ValueError) as error:
        raise BetamendError(
            f"{name}: {error}; probe IDs belong in the index, and samples in columns"
        ) from error
    known_status = table.attrs.get(STATUS, {})
    status = as_text([known_status.get(sample, "") for sample in table.columns])
    obs = Frame(as_text(table.columns.to_numpy(object)), {STATUS: status})
    provenance = Provenance.from_scalars(table.attrs.get(_RECORD, {}), name)
    var, provenance = _annotate(Frame(as_text(table.index.to_numpy(object))), provenance, manifest, name)
    if provenance.method in METHODS and METHODS[provenance.method].uses_pairs:
        # A DataFrame has no place for `trained`, which evaluations need in order to hold pairs out.
        probes = Probes(var)
        var = probes.marking_trained(
            find_pairs(probes, PairOptions.pick(provenance.steps[-1].options)).members
        )
    return Matrix(name, obs, Probes(var), provenance, {BETA: beta})


def _by_sample(by_probe: Floats) -> Floats:
    """Turn once, in pieces that fit the processor's cache; gathering each sample alone is far slower."""
    if by_probe.T.flags.c_contiguous:
        return by_probe.T
    turned = np.empty(by_probe.T.shape, np.float32)
    for start in range(0, len(by_probe), _PROBES_AT_ONCE):
        turned[:, start : start + _PROBES_AT_ONCE] = by_probe[start : start + _PROBES_AT_ONCE].T
    return turned


def _from_anndata(data: "AnnData", manifest: PathName | None) -> Matrix:
    name = "the AnnData"
    arrays = {BETA: data.X} | {
        key: data.layers[layer] for key, layer in _LAYERS.items() if layer in data.layers
    }
    if any(array is None or hasattr(array, "toarray") for array in arrays.values()):
        raise BetamendError(f"{name}: X is absent or sparse, where absent values read as 0; make it dense")
    if not data.isbacked:  # a lazy array may read from a connection, which forked processes cannot share
        arrays = {key: np.asarray(array) for key, array in arrays.items()}
    var, provenance = Frame.from_pandas(data.var), Provenance.from_scalars(data.uns.get(_RECORD, {}), name)
    if manifest or "design" not in var:
        var, provenance = _annotate(var, provenance, manifest, name)
    return Matrix(name, Frame.from_pandas(data.obs), Probes(var), provenance, arrays)


def _annotate(
    var: Frame, provenance: Provenance, spec: PathName | None, name: str
) -> tuple[Frame, Provenance]:
    manifest = load_manifest(None if spec is None else str(spec), n_probes=len(var))
    annotated = var.with_columns(manifest.annotate(var.index, name).columns)
    return annotated, replace(provenance, manifest_digest=manifest.digest)
