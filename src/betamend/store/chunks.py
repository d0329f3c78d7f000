"""Write samples straight to their chunks, past the HDF5 library, which serves only one process."""

import os
from typing import Any

import h5py
import numpy as np

from betamend.frame import Floats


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
        for number, place in enumerate(self._places[row].tolist()):
            rest = data[number * self._chunk_bytes :][: self._chunk_bytes]
            while len(rest):
                written = os.pwrite(self._descriptor, rest.data, place)
                rest, place = rest[written:], place + written
