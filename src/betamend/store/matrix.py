"""Read a matrix file sample by sample or in blocks of probes."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from betamend.errors import BetamendError
from betamend.frame import Floats, Frame
from betamend.names import refuse_repeats
from betamend.probes import Probes
from betamend.store.elements import read_frame, read_scalars
from betamend.store.files import naming_damage, open_hdf5, transfer
from betamend.store.provenance import Provenance

BETA, METH, UNMETH = "X", "layers/meth", "layers/unmeth"
SIGNALS = (METH, UNMETH)

_EXPECTED = "a matrix file (.h5ad); make one with matrix-import or idat-import"
_DECOMPRESSED_CHUNK_CACHE = 128 << 20


@dataclass(frozen=True)
class Matrix:
    """Samples x probes, in a file or in memory. Reading is safe from several threads."""

    name: str  # for messages
    obs: Frame
    probes: Probes
    provenance: Provenance
    arrays: Mapping[str, Any]  # HDF5 datasets or NumPy arrays under BETA, and perhaps METH and UNMETH

    def __post_init__(self) -> None:
        if "design" not in self.probes.var:
            raise BetamendError(f"{self.name}: var has no 'design' column; import the data with a manifest")
        if not (self.n_samples and len(self.probes)):
            raise BetamendError(f"{self.name}: the matrix has no {'probes' if self.n_samples else 'samples'}")
        if any(array.shape != (self.n_samples, len(self.probes)) for array in self.arrays.values()):
            raise BetamendError(f"{self.name}: the values' shape does not match obs and var")
        refuse_repeats(self.obs.index, "sample", self.name)

    @property
    def n_samples(self) -> int:
        return len(self.obs)

    @property
    def has_signals(self) -> bool:
        return all(key in self.arrays for key in SIGNALS)

    def read_sample(self, row: int, key: str = BETA) -> Floats:
        """One sample's values as a fresh float32 array."""
        return self.read_block(slice(row, row + 1), slice(0, len(self.probes)), key).reshape(-1)

    def read_block(self, rows: slice, columns: slice, key: str = BETA) -> Floats:
        """A fresh float32 array of samples x probes. Beta values are checked to lie in 0..1."""
        array = self.arrays[key]
        if isinstance(array, np.ndarray):
            block = np.array(array[rows, columns], np.float32, order="C")
        else:
            down, across = range(self.n_samples)[rows], range(len(self.probes))[columns]
            block = np.empty((len(down), len(across)), np.float32)
            with naming_damage(self.name):
                transfer(array, (down.start, across.start), block, write=False)
        if key == BETA and (np.fmin.reduce(block, None) < 0 or np.fmax.reduce(block, None) > 1):
            row, column = np.argwhere((block < 0) | (block > 1))[0]
            sample, probe = self.obs.index[rows][row], self.probes.ids[columns][column]
            raise BetamendError(
                f"{self.name}: sample {sample!r}, probe {probe!r}: "
                f"value {block[row, column]:g} is outside 0..1; if these are M-values or percentages, "
                "convert them to beta values first"
            )
        return block


Source = Path | Matrix


def paths_of(sources: Iterable[Source | None]) -> list[Path]:
    """The sources that are files, which an output must not replace."""
    return [source for source in sources if isinstance(source, Path)]


@contextmanager
def open_matrix(source: Source) -> Iterator[Matrix]:
    """Open a matrix file. A matrix that is already open passes through."""
    if isinstance(source, Matrix):
        yield source
        return
    with _open_matrix_file(source) as file:
        with naming_damage(source):
            provenance = _read_provenance(file, source)
            arrays = {key: _open_values(file, key) for key in (BETA, *SIGNALS) if key in file}
            obs, var = read_frame(file["obs"]), read_frame(file["var"])
        yield Matrix(str(source), obs, Probes(var), provenance, arrays)


@contextmanager
def open_matrices(sources: Iterable[Source]) -> Iterator[list[Matrix]]:
    with ExitStack() as stack:
        yield [stack.enter_context(open_matrix(source)) for source in sources]


def read_without_probes(path: Path) -> tuple[Provenance, Frame]:
    """How a matrix was made, and its samples. Reading the probe IDs is most of the cost of opening it."""
    with _open_matrix_file(path) as file, naming_damage(path):
        provenance, obs = _read_provenance(file, path), read_frame(file["obs"])
    refuse_repeats(obs.index, "sample", str(path))
    return provenance, obs


def _read_provenance(file: h5py.File, path: Path) -> Provenance:
    scalars = read_scalars(file["uns/betamend"]) if "uns/betamend" in file else {}
    return Provenance.from_scalars(scalars, str(path))


@contextmanager
def _open_matrix_file(path: Path) -> Iterator[h5py.File]:
    with open_hdf5(path, _EXPECTED) as file:
        with naming_damage(path):
            if not all(key in file for key in (BETA, "obs", "var")):
                raise BetamendError(f"{path}: this is not {_EXPECTED}")
        yield file


def _open_values(file: h5py.File, key: str) -> h5py.Dataset:
    dataset = file[key]
    if not isinstance(dataset, h5py.Dataset) or dataset.is_virtual or dataset.external:
        raise BetamendError(
            f"{file.filename}: {key} is sparse or stored in other files, where absent values read as 0; "
            "save it as a dense array"
        )
    if not dataset.compression:
        return dataset
    # A matrix saved again with compression has chunks of many samples; inflate each only once.
    dataset.id.close()
    access = h5py.h5p.create(h5py.h5p.DATASET_ACCESS)
    access.set_chunk_cache(100_003, _DECOMPRESSED_CHUNK_CACHE, 1.0)
    return h5py.Dataset(h5py.h5d.open(file.id, key.encode(), access), readonly=True)
