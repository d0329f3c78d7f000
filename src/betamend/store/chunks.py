"""Write samples straight to their chunks, past the HDF5 library, which serves only one process."""

import os
from collections.abc import Sequence
from itertools import pairwise, starmap
from typing import Any

import h5py
import numpy as np

from betamend.frame import Array, Floats


def even_runs(numbers: Sequence[int] | Array, *, step: int) -> list[slice]:
    """The stretches in which each number is `step` above the one before."""
    breaks = np.flatnonzero(np.diff(numbers) != step) + 1
    return list(starmap(slice, pairwise([0, *breaks.tolist(), len(numbers)])))


class ChunkPlaces:
    """Where the chunks of an allocated, uncompressed float32 dataset lie. Each is part of one row."""

    def __init__(self, dataset: h5py.Dataset) -> None:
        (n_rows, self._n_columns), width = dataset.shape, dataset.chunks[1]
        self._descriptor: int = dataset.file.id.get_vfd_handle()
        self._chunk_bytes: int = width * dataset.dtype.itemsize
        self._places = np.empty((n_rows, -(-self._n_columns // width)), np.int64)

        def note(chunk: Any) -> None:
            row, column = chunk.chunk_offset
            self._places[row, column // width] = chunk.byte_offset

        dataset.id.chunk_iter(note)

    def write(self, row: int, values: Floats) -> None:
        data = np.ascontiguousarray(values, np.float32).reshape(self._n_columns).view(np.uint8)
        # Writes to one file wait for each other, and a long one costs a third less than its parts.
        for chunks in even_runs(self._places[row], step=self._chunk_bytes):
            rest = data[chunks.start * self._chunk_bytes : chunks.stop * self._chunk_bytes]
            place = int(self._places[row, chunks.start])
            while len(rest):
                written = os.pwrite(self._descriptor, rest.data, place)
                rest, place = rest[written:], place + written
