"""`matrix-import`: tables of beta values or signals to a matrix."""

import logging
from collections.abc import Sequence
from pathlib import Path

from betamend.errors import UsageError
from betamend.formats.sheet import join_sheet, read_sheet
from betamend.formats.tables.columns import Role
from betamend.formats.tables.reading import open_table
from betamend.operations.imports.manifest import load_manifest, manifest_files
from betamend.operations.imports.table_join import TableJoin
from betamend.options.detection import DetectionOptions
from betamend.options.tables import TableOptions
from betamend.parallel import with_progress
from betamend.store.provenance import Provenance
from betamend.store.writer import create_matrix

log = logging.getLogger(__name__)


def import_tables(
    tables: Sequence[Path],
    output: Path,
    *,
    meth: Path | None,
    unmeth: Path | None,
    manifest: str | Path | None,
    sheet: Path | None,
    options: TableOptions,
    detection: DetectionOptions,
    threads: int | None = None,
) -> None:
    """Read `tables`, joined by probe ID, or else the pair `meth` and `unmeth`."""
    sources = _sources(tables, meth, unmeth, options)
    paths = [path for path, _ in sources]
    annotation = load_manifest(manifest, n_probes=None if manifest else _count_probes(*sources[0], options))
    described = read_sheet(sheet) if sheet else None
    inputs = [*paths, *manifest_files(manifest), *([sheet] if sheet else [])]
    with create_matrix(output, 0, inputs=inputs) as writer:
        join = TableJoin(writer, options, detection, threads)
        for path, expected in with_progress(sources, "tables", len(sources)):
            with open_table(path, expected=expected, samples_in_rows=options.samples_in_rows) as table:
                join.add(table)
        obs = join.finish()
        name = str(paths[0]) if len(tables) < 2 else f"{paths[0]} and the other tables"
        var = annotation.annotate(join.probes, name)
        provenance = Provenance(
            manifest_digest=annotation.digest,
            offset=options.offset if join.has_signals else 0,
            source_note=" ".join(join.notes),
        )
        obs = join_sheet(obs, described) if described else obs
        writer.describe_probes(var)
        writer.describe_samples(obs, provenance.after("matrix-import", options, detection))
    log.info("imported %s samples and %s probes", f"{len(obs):,}", f"{len(var):,}")


def _sources(
    tables: Sequence[Path], meth: Path | None, unmeth: Path | None, options: TableOptions
) -> list[tuple[Path, Role | None]]:
    if tables and not (meth or unmeth):
        for path in tables:
            path.stat()  # a mistyped name should not wait for the tables before it
        return [(path, None if options.scale == "beta" else Role.BETA) for path in tables]
    if tables or not (meth and unmeth):
        raise UsageError("give either tables, or both --meth and --unmeth")
    if options.scale != "beta":
        raise UsageError("--scale does not apply to the signals of --meth and --unmeth; leave it out")
    if meth.samefile(unmeth):
        raise UsageError("--meth and --unmeth are the same file; give a table that holds both as TABLE")
    return [(meth, Role.METH), (unmeth, Role.UNMETH)]


def _count_probes(path: Path, expected: Role | None, options: TableOptions) -> int:
    with open_table(path, expected=expected, samples_in_rows=options.samples_in_rows) as table:
        if table.columns.samples_in_rows:
            return len(table.columns.names)
        counts = table.map_blocks(lambda block: len(block.probes), 1)
        return sum(counts) if table.samples else next(counts)
