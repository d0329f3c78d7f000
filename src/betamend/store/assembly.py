"""Assemble a matrix from tables that come in blocks, each table with its own probes in its own order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from betamend.frame import Array, Floats, Indices, as_text
from betamend.names import positions, refuse_repeats
from betamend.store.chunks import even_runs
from betamend.store.writer import CHUNK_WHILE_GROWING, MatrixWriter

Values = Mapping[str, Floats]  # samples x probes, under the matrix's keys

_BUFFERED_CELLS = 80 << 20
_STRIP_SAMPLES = 128  # written at once; a partly filled buffer is copied on the way


@dataclass(frozen=True)
class _Part:
    rows: Sequence[int]
    keys: Iterable[str]
    n_probes: int  # of the matrix, when this part was put in order


class Assembly:
    """Each table is first written as it comes. Only if its probes differ are its samples then rearranged."""

    def __init__(self, writer: MatrixWriter) -> None:
        self._writer = writer
        self._parts: list[_Part] = []
        self._first_probes: list[str] = []
        self.probes = as_text([])  # the first table's, and then those that later ones add

    def write_samples(self, rows: Sequence[int], values: Values) -> None:
        for key, block in values.items():
            self._write(rows, 0, block, key, more_probes=False)

    def write_probes(self, rows: Sequence[int], blocks: Iterable[Values]) -> None:
        """Write thin blocks of these samples. They are gathered first, since HDF5 is slow on short runs."""
        buffers: dict[str, Floats] = {}
        filled = written = 0
        for values in blocks:
            width = max(1, min(CHUNK_WHILE_GROWING, _BUFFERED_CELLS // (len(rows) * len(values))))
            buffers = buffers or {key: np.empty((len(rows), width), np.float32) for key in values}
            taken, n_probes = 0, next(iter(values.values())).shape[1]
            while taken < n_probes:
                if filled == width:
                    self._flush(rows, written, buffers, filled, more_probes=True)
                    filled, written = 0, written + width
                count = min(width - filled, n_probes - taken)
                for key, block in values.items():
                    buffers[key][:, filled : filled + count] = block[:, taken : taken + count]
                filled, taken = filled + count, taken + count
        self._flush(rows, written, buffers, filled, more_probes=False)

    def align(self, rows: Sequence[int], probes: list[str], keys: Iterable[str], source: str) -> None:
        """Move the values just written for `probes` to those probes' columns."""
        n_probes = len(probes)
        if probes != self._first_probes:
            refuse_repeats(ids := as_text(probes), "probe", source)
            if self._parts:
                self._rearrange(rows, self._columns_of(ids), keys)
                n_probes = len(self.probes)
            else:
                self._first_probes, self.probes = probes, ids
        self._parts.append(_Part(rows, keys, n_probes))

    def finish(self) -> None:
        """Make the probes that later tables added missing in earlier ones."""
        for part in self._parts:
            if lacking := len(self.probes) - part.n_probes:
                gap = np.full((1, lacking), np.nan, np.float32)
                for key in part.keys:
                    for row in part.rows:
                        self._writer.write_block(row, part.n_probes, gap, key, more_probes=False)

    def _columns_of(self, ids: Array) -> Indices:
        columns = positions(ids, self.probes)
        new = np.flatnonzero(columns < 0)
        columns[new] = len(self.probes) + np.arange(len(new))
        self.probes = np.concatenate([self.probes, ids[new]])
        return columns

    def _rearrange(self, rows: Sequence[int], columns: Indices, keys: Iterable[str]) -> None:
        sample = np.full((1, len(self.probes)), np.nan, np.float32)
        for key in keys:
            for row in rows:
                sample[0, columns] = self._writer.read_back(row, len(columns), key)
                self._writer.write_block(row, 0, sample, key, more_probes=False)

    def _flush(
        self, rows: Sequence[int], column: int, buffers: Values, filled: int, *, more_probes: bool
    ) -> None:
        for key, buffer in buffers.items():
            for first in range(0, len(rows), _STRIP_SAMPLES):
                strip = slice(first, first + _STRIP_SAMPLES)
                self._write(rows[strip], column, buffer[strip, :filled], key, more_probes=more_probes)

    def _write(self, rows: Sequence[int], column: int, block: Floats, key: str, *, more_probes: bool) -> None:
        for run in even_runs(rows, step=1):
            self._writer.write_block(rows[run.start], column, block[run], key, more_probes=more_probes)
