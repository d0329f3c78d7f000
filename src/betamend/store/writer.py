"""Write a matrix file sample by sample or in blocks of probes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from betamend.frame import Floats, Frame
from betamend.staging import staged_file
from betamend.store.chunks import ChunkPlaces
from betamend.store.elements import create_group, mark, write_frame, write_scalars
from betamend.store.files import create_hdf5, transfer
from betamend.store.matrix import BETA
from betamend.store.provenance import Provenance

# A chunk is part of one sample and is not compressed, so HDF5 reads any range of it directly.
# That serves whole samples and blocks of probes alike.
_WIDEST_CHUNK = 65_536
CHUNK_WHILE_GROWING = 32_768


class MatrixWriter:
    """Call it from one thread and in a fixed order, so that equal runs give equal bytes."""

    def __init__(self, file: h5py.File, n_samples: int) -> None:
        self._file = file
        self._n_samples = n_samples
        self._datasets: dict[str, h5py.Dataset] = {}
        self._places: dict[str, ChunkPlaces] = {}
        mark(file, "anndata")
        for key in ("layers", "obsm", "obsp", "uns", "varm", "varp"):
            create_group(file, key)

    def reserve(self, n_probes: int, keys: Iterable[str] = (BETA,)) -> None:
        """Make room for whole samples. It fixes the place of each, whoever writes it and when."""
        for key in keys:
            self._create(key, n_probes, chunk=_even_chunk(n_probes), early=True)
            self._places[key] = ChunkPlaces(self._datasets[key])

    def write_sample(self, row: int, values: Floats, key: str = BETA) -> None:
        """Unlike the other methods, this can be called from any thread or fork, after `reserve`."""
        self._places[key].write(row, values)

    def write_block(self, row: int, column: int, block: Floats, key: str, *, more_probes: bool) -> None:
        """Write samples x probes with this corner, for sources whose size is not known in advance.

        The matrix grows to hold the block, and the caller fills every gap that this leaves.
        Saying that no `more_probes` follow keeps the file of a short table small.
        """
        height, width = block.shape
        if key not in self._datasets:
            self._create(
                key, 0, chunk=CHUNK_WHILE_GROWING if more_probes else min(width, CHUNK_WHILE_GROWING)
            )
        dataset = self._datasets[key]
        dataset.resize(np.maximum(dataset.shape, (row + height, column + width)))
        self._write(key, (row, column), block)

    def read_back(self, row: int, n_probes: int, key: str) -> Floats:
        """The start of a sample that has been written."""
        values: Floats = self._datasets[key][row, :n_probes]
        return values

    def describe_probes(self, var: Frame) -> None:
        """Writing the IDs takes as long as correcting thirty samples, so it can go beside `write_sample`."""
        write_frame(self._file, "var", var)

    def describe_samples(self, obs: Frame, provenance: Provenance) -> None:
        """This comes last, since statuses and fits are known only then."""
        write_frame(self._file, "obs", obs)
        write_scalars(self._file["uns"], "betamend", provenance.to_scalars())

    def _write(self, key: str, corner: tuple[int, int], block: Floats) -> None:
        transfer(self._datasets[key], corner, np.ascontiguousarray(block, np.float32), write=True)

    def _create(self, key: str, n_probes: int, *, chunk: int, early: bool = False) -> None:
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        creation.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY if early else h5py.h5d.ALLOC_TIME_INCR)
        self._datasets[key] = self._file.create_dataset(
            key,
            (self._n_samples, n_probes),
            np.float32,
            chunks=(1, chunk),
            maxshape=(None, None),
            dcpl=creation,
            fill_time="never",  # every value gets written; filling first would write the file twice
        )
        mark(self._datasets[key], "array")


def _even_chunk(n_probes: int) -> int:
    n_chunks = -(-n_probes // _WIDEST_CHUNK)
    return -(-n_probes // n_chunks)


@contextmanager
def create_matrix(target: Path, n_samples: int, *, inputs: Iterable[Path]) -> Iterator[MatrixWriter]:
    """The file appears at `target` only if the block ends without an error. With no samples, it grows."""
    # A growing matrix is written chunk by chunk, which Linux does a quarter faster at aligned places.
    alignment = 1 if n_samples else CHUNK_WHILE_GROWING * np.float32().itemsize
    with staged_file(target, inputs=inputs) as staged, create_hdf5(staged, alignment=alignment) as file:
        yield MatrixWriter(file, n_samples)
