"""`matrix-export`: a matrix to a table of probes x samples."""

import logging
import math
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from betamend.errors import BetamendError, SampleError, some_of
from betamend.formats.tables.writing import Rows, TextFormat
from betamend.frame import Floats, Frame
from betamend.methods.collapse import Replicates
from betamend.methods.scale import inner_range, m_of
from betamend.options.tables import ExportOptions
from betamend.parallel import do_each, with_progress
from betamend.samples import is_ok
from betamend.staging import staged_file
from betamend.store.matrix import Matrix, Source, open_matrix, paths_of
from betamend.store.writer import create_matrix

log = logging.getLogger(__name__)

_BLOCK_CELLS = 16 << 20
_MOST_PARQUET_CHUNKS = 120_000  # row groups x columns; the writer holds about 4 kB for each until the end
_LONGEST_ROW_GROUP = 100_000
_SAMPLES_PER_READ = 128  # HDF5 needs several kB for each chunk that one read touches
_MARGIN = 0.001


def export(source: Source, output: Path, options: ExportOptions, *, threads: int | None = None) -> None:
    """The format follows the output's name: .tsv or .csv, either with .gz, or .parquet."""
    text_format = None if output.suffix.lower() == ".parquet" else TextFormat.named_by(output)
    with ExitStack() as stack:
        staged = stack.enter_context(staged_file(output, inputs=paths_of([source])))
        matrix = stack.enter_context(open_matrix(source))
        if not text_format:
            _check_parquet_size(matrix, output)
        if len(failed := matrix.obs.index[~is_ok(matrix.obs)]):
            log.warning(
                "%s: a table does not show that %s failed; see the status in obs or samples.tsv",
                *(output.name, some_of(failed, len(failed))),
            )
        if options.collapse != "none":
            collapsed = _collapse(matrix, options.collapse, staged.with_suffix(".h5ad"), threads)
            matrix = stack.enter_context(open_matrix(collapsed))
        width = _BLOCK_CELLS // matrix.n_samples + 1
        width = width if text_format else min(width, _LONGEST_ROW_GROUP)
        blocks = _blocks(matrix, width, m_values=options.m_values)
        if text_format:
            text_format.write(staged, matrix.obs.index, blocks, threads=threads)
        else:
            from betamend.formats.tables.parquet import write_parquet

            write_parquet(staged, matrix.obs.index, blocks, width)
    values = "M-values" if options.m_values else "beta values"
    log.info(
        "wrote %s: %s of %s samples and %s probes",
        output.name,
        values,
        f"{matrix.n_samples:,}",
        f"{len(matrix.probes):,}",
    )


def _check_parquet_size(matrix: Matrix, output: Path) -> None:
    """In flat memory, row groups get shorter as samples are added, so the index grows with their square."""
    most = math.isqrt(_MOST_PARQUET_CHUNKS * _BLOCK_CELLS // len(matrix.probes))
    if matrix.n_samples > most:
        raise BetamendError(
            f"{output}: with this many probes, Parquet export is limited to {most:,} samples; "
            "write .tsv.gz, or use matrix-split first"
        )


def _collapse(matrix: Matrix, rule: str, scratch: Path, threads: int | None) -> Source:
    """Replicates can lie far apart, so they are collapsed sample by sample into a scratch matrix."""
    replicates = Replicates.among(matrix.probes.ids)
    if np.array_equal(replicates.ids, matrix.probes.ids):
        log.info("no probe ID has a replicate suffix, so there is nothing to collapse")
        return matrix
    with create_matrix(scratch, matrix.n_samples, inputs=[]) as writer:
        writer.reserve(len(replicates.ids))
        do_each(
            lambda row: writer.write_sample(row, replicates.collapse(matrix.read_sample(row), rule)),
            matrix.n_samples,
            "collapse",
            threads=threads,
        )
        var = Frame(replicates.ids, matrix.probes.var.take(replicates.first).columns)
        writer.describe_probes(var)
        writer.describe_samples(matrix.obs, matrix.provenance)
    log.info(
        "collapsed %s probes to %s plain IDs by the rule %r", f"{len(matrix.probes):,}", f"{len(var):,}", rule
    )
    return scratch


def _blocks(matrix: Matrix, width: int, *, m_values: bool) -> Iterator[Rows]:
    if m_values:
        ends = np.array(
            [_finite_ends(matrix.read_sample(row)) for row in range(matrix.n_samples)], np.float32
        )
    starts = range(0, len(matrix.probes), width)
    for start in with_progress(starts, "export", len(starts)):
        columns = slice(start, start + width)
        ids = matrix.probes.ids[columns]
        block = np.empty((matrix.n_samples, len(ids)), np.float32)
        for first in range(0, matrix.n_samples, _SAMPLES_PER_READ):
            rows = slice(first, first + _SAMPLES_PER_READ)
            block[rows] = matrix.read_block(rows, columns)
        if m_values:
            for sample, (lowest, highest) in zip(block, ends, strict=True):
                sample[:] = m_of(sample.clip(lowest, highest))
        yield ids, block


def _finite_ends(beta: Floats) -> tuple[float, float]:
    """What 0 and 1 count as on the M scale: the sample's most extreme other values, if those are extreme."""
    lowest, highest = _MARGIN, 1 - _MARGIN
    with suppress(SampleError):
        inner = inner_range(beta)
        lowest, highest = min(lowest, inner[0]), max(highest, inner[1])
    return lowest, highest
