"""Tables of values as Parquet."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from betamend.errors import BetamendError
from betamend.forks import Result
from betamend.formats.tables.columns import FRACTION, Role, assign_columns, hidden_sample
from betamend.formats.tables.table import MOST_PROBES, Block, Table
from betamend.formats.tables.writing import ID_COLUMN, Rows
from betamend.frame import Array, Floats
from betamend.parallel import map_in_threads

_CELLS_AT_ONCE = 8 << 20


def read_parquet(path: Path, *, expected: Role | None, samples_in_rows: bool) -> Table:
    """The blocks are runs of columns, since that is how Parquet stores a table."""
    with _naming_damage(path):
        file = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        header = file.collect_schema().names()
        if not 0 < (height := file.select(pl.len()).collect().item()) <= MOST_PROBES:
            raise BetamendError(f"{path}: has {height:,} rows; from 1 to {MOST_PROBES:,} can be read")
        step = _CELLS_AT_ONCE // height + 1
        parts = (pl.nth(range(len(header))[first : first + step]) for first in range(0, len(header), step))
        heads = [file.select(part).head(20).collect().cast(pl.String).fill_null("").rows() for part in parts]
        rows = [[cell for part in parts for cell in part] for parts in zip(*heads, strict=True)]
        columns = assign_columns(path, header, rows, expected=expected, samples_in_rows=samples_in_rows)
        labels = _texts(file, columns.label).to_list()
        for column in columns.doubtful:
            texts = _texts(file, column)
            if (row := texts.str.contains(FRACTION).index_of(True)) is not None:
                raise hidden_sample(path, header[column], texts[row], _place(row, column))
    if "" in labels:
        raise BetamendError(f"{path}: row {labels.index('') + 1:,} has no {header[columns.label]!r}; add it")

    def numbers(places: list[int]) -> Floats:
        values = np.full((len(places), height), np.nan, np.float32)
        present = [row for row, place in enumerate(places) if place >= 0]
        if present:
            with _naming_damage(path):
                frame = file.select(pl.nth([places[row] for row in present]).cast(pl.Float32)).collect()
            values[present] = frame.to_numpy(order="fortran").T
        return values

    def read(part: slice) -> Block:
        values = {role: numbers(places[part]) for role, places in columns.of.items()}

        def place(role: Role, sample: int, probe: int) -> str:
            row, name = (sample, probe) if columns.samples_in_rows else (probe, sample)
            return _place(row, columns.of[role][part][name])

        if columns.samples_in_rows:
            return Block(labels, columns.names[part], {role: v.T for role, v in values.items()}, place)
        return Block(columns.names[part], labels, values, place)

    def map_blocks(work: Callable[[Block], Result], threads: int | None) -> Iterator[Result]:
        step = _CELLS_AT_ONCE // (height * len(columns.of)) + 1
        firsts = range(0, len(columns.names), step)
        return map_in_threads(lambda first: work(read(slice(first, first + step))), firsts, threads=threads)

    return Table(path, "Parquet table", columns, labels if columns.samples_in_rows else [], map_blocks)


def _texts(file: pl.LazyFrame, column: int) -> pl.Series:
    return file.select(pl.nth(column).cast(pl.String)).collect().to_series().fill_null("")


def _place(row: int, column: int) -> str:
    return f"row {row + 1:,}, column {column + 1:,}"


def write_parquet(path: Path, samples: Array, blocks: Iterable[Rows], rows_per_block: int) -> None:
    """Each block becomes a row group. Missing values are nulls."""
    names = samples.tolist()
    id_column = next(name for name in (ID_COLUMN + "_" * n for n in count()) if name not in names)
    failures: list[Exception] = []

    def frames(*_: object) -> Iterator[pl.DataFrame]:
        try:
            for ids, values in blocks:
                columns = (
                    pl.Series(name, row, nan_to_null=True) for name, row in zip(names, values, strict=True)
                )
                yield pl.DataFrame([pl.Series(id_column, ids.tolist()), *columns])
        except Exception as error:  # polars would wrap it in an error of its own
            failures.append(error)

    source = register_io_source(frames, schema={id_column: pl.String} | dict.fromkeys(names, pl.Float32))
    try:
        source.sink_parquet(
            path.resolve(), row_group_size=rows_per_block, statistics=False, compression="snappy"
        )
    except (pl.exceptions.PolarsError, OSError) as error:
        if (found := re.search(r"os error (\d+)", str(error))) is None:  # such as a full disk
            raise
        raise OSError(int(found[1]), os.strerror(int(found[1]))) from error
    if failures:
        raise failures[0]


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise BetamendError(
            f"{path}: this Parquet file is damaged or holds more than IDs and numbers "
            f"({str(error).partition(chr(10))[0]}); write it again"
        ) from error
