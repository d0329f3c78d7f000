"""`matrix-split` and `matrix-merge`. They record no step, so merged batches equal the whole."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from betamend.errors import BetamendError
from betamend.formats.sheet import join_sheet, read_sheet
from betamend.frame import Frame
from betamend.names import refuse_repeats
from betamend.options.batches import SplitOptions
from betamend.parallel import do_each, with_progress
from betamend.staging import staged_folder
from betamend.store.matrix import Matrix, Source, open_matrix, paths_of, read_without_probes
from betamend.store.writer import MatrixWriter, create_matrix

log = logging.getLogger(__name__)


def split(source: Path, folder: Path, options: SplitOptions, *, threads: int | None = None) -> None:
    with open_matrix(source) as matrix, staged_folder(folder, tool="matrix-split", inputs=[source]) as staged:
        starts = range(0, matrix.n_samples, options.batch_size)
        if options.if_needed and len(starts) == 1:
            log.info("all %d samples fit in one batch", matrix.n_samples)
            return
        for number, start in enumerate(with_progress(starts, "batches", len(starts)), 1):
            rows = range(start, min(start + options.batch_size, matrix.n_samples))
            with create_matrix(staged / f"batch_{number:06d}.h5ad", len(rows), inputs=[]) as writer:
                writer.reserve(len(matrix.probes), matrix.arrays)
                _copy_samples(matrix, rows, writer, 0, threads)
                obs = matrix.obs.take(slice(rows.start, rows.stop))
                writer.describe_probes(matrix.probes.var)
                writer.describe_samples(obs, matrix.provenance)
    log.info("split %d samples into %d batches", matrix.n_samples, len(starts))


def merge(
    sources: Sequence[Path], output: Path, *, sheet: Path | None = None, threads: int | None = None
) -> None:
    obs = Frame.concatenate([samples for _, samples in map(read_without_probes, sources)])
    refuse_repeats(obs.index, "sample", "the batches")
    if sheet:
        obs = join_sheet(obs, read_sheet(sheet))
    inputs = paths_of([*sources, sheet])
    with open_matrix(sources[0]) as first, create_matrix(output, len(obs), inputs=inputs) as writer:
        writer.reserve(len(first.probes), first.arrays)
        written = 0
        batches: list[Source] = [first, *sources[1:]]
        for source in with_progress(batches, "batches", len(batches)):
            with open_matrix(source) as batch:
                _refuse_unlike(batch, first)
                _copy_samples(batch, range(batch.n_samples), writer, written, threads)
                written += batch.n_samples
        writer.describe_probes(first.probes.var)
        writer.describe_samples(obs, first.provenance)
    log.info("merged %d samples from %d batches", len(obs), len(sources))


def _copy_samples(matrix: Matrix, rows: range, writer: MatrixWriter, start: int, threads: int | None) -> None:
    def copy(number: int) -> None:
        for key in matrix.arrays:
            writer.write_sample(start + number, matrix.read_sample(rows[number], key), key)

    do_each(copy, len(rows), "samples", threads=threads)


def _refuse_unlike(batch: Matrix, first: Matrix) -> None:
    for what, same in (
        ("its probes or their order", np.array_equal(batch.probes.ids, first.probes.ids)),
        ("the method", batch.provenance.method == first.provenance.method),
        ("the manifest", batch.provenance.manifest_digest == first.provenance.manifest_digest),
        ("having signals", batch.arrays.keys() == first.arrays.keys()),
        ("the tools or options that made it", batch.provenance == first.provenance),
    ):
        if not same:
            raise BetamendError(
                f"{batch.name}: differs from {first.name} in {what}; only batches made alike can be merged"
            )
