"""`betamend run`: the whole job on one machine. It only composes the other operations."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import fields, replace
from pathlib import Path

from betamend.errors import BetamendError, NotApplicableError
from betamend.formats.idat_names import is_idat_name
from betamend.formats.known import read_known
from betamend.operations.correct import correct
from betamend.operations.evaluation.every import evaluate_all
from betamend.operations.export import export
from betamend.operations.imports.study import StudyInputs, import_study
from betamend.operations.pairs import pairs_of
from betamend.operations.report import write_report
from betamend.operations.study_summary import SAMPLES_FILE, SUMMARY_FILE, write_summaries
from betamend.options.base import Options, flag_of
from betamend.options.methods import RAW
from betamend.options.run import StudyOptions
from betamend.samples import is_ok, statuses
from betamend.staging import staged_folder
from betamend.store.matrix import Matrix, open_matrix, paths_of

log = logging.getLogger(__name__)

_MATRIX_FILE = "matrices/{}.h5ad"
_TABLE_FILE = "tables/{}.tsv.gz"
_REPORT_FILE = "report.html"


def run_study(
    inputs: StudyInputs, outdir: Path, options: StudyOptions, *, threads: int | None = None
) -> None:
    """Write all results at once. If a method fails wholly, the rest is written and then an error raised."""
    for path in paths_of([*inputs.paths, inputs.sheet, inputs.known]):
        path.stat()  # report a mistyped name now, and not after the corrections
    # A pipe can be read only once, which is left to the evaluation.
    known = read_known(inputs.known) if inputs.known and not inputs.known.is_fifo() else None
    with (
        staged_folder(outdir, tool="betamend", inputs=inputs.files(), expected=_files_of(options)) as staged,
        ExitStack() as open_files,
    ):

        def written(method: str) -> Matrix:
            matrix = open_files.enter_context(open_matrix(staged / _MATRIX_FILE.format(method)))
            return replace(matrix, name=f"the {method} matrix")  # its path is only temporary

        import_study(inputs, staged / _MATRIX_FILE.format(RAW), options, threads=threads)
        raw = written(RAW)
        _name_unused_options(inputs, options, raw)
        if known:
            known.locate(raw.obs.index, raw.probes.ids[raw.probes.design > 0])
        skipped = _correct(raw, staged, options, threads)
        corrected = [written(method.name) for method in options.job.chosen if method.tool not in skipped]
        matrices = [raw, *corrected]
        failures = list(_failures(corrected, skipped, options))
        for matrix in corrected:
            if is_ok(matrix.obs).any() and not options.job.no_tables:
                table = staged / _TABLE_FILE.format(matrix.provenance.method)
                export(matrix, table, options.export, threads=threads)

        evaluations, left_out = evaluate_all(
            matrices,
            options.replicates,
            options.signal,
            known=inputs.known,
            folder=staged / "evaluation",
            threads=threads,
        )
        skipped |= left_out
        obs_by_method = {matrix.provenance.method: matrix.obs for matrix in matrices}
        write_summaries(staged, obs_by_method, evaluations, skipped, _sheet_to_reread(inputs))
        write_report(
            matrices,
            staged / _REPORT_FILE,
            evaluations=evaluations,
            skipped=skipped,
            multiqc=staged / "multiqc",
            threads=threads,
        )
    log.info("finished; open %s", outdir / _REPORT_FILE)
    if failures:
        raise BetamendError(f"{'; '.join(failures)}. All other results are in {outdir}")


def _files_of(options: StudyOptions) -> list[str]:
    methods = [method.name for method in options.job.chosen]
    return [
        *map(_MATRIX_FILE.format, [RAW, *methods]),
        *map(_TABLE_FILE.format, [] if options.job.no_tables else methods),
        *(SAMPLES_FILE, SUMMARY_FILE, _REPORT_FILE),
    ]


def _name_unused_options(inputs: StudyInputs, options: StudyOptions, raw: Matrix) -> None:
    """`run` takes the options of every import, but only one import happens."""
    unused: list[Options]
    flags = []
    if inputs.kind == "an imported matrix":
        unused = [options.tables, options.idats, options.detection]
        flags = ["--manifest"] if inputs.manifest else []
    elif inputs.kind == "IDATs":
        unused = [options.tables]
    else:
        unused = [options.idats]
        if raw.has_signals and options.idats.preprocess == "noob":
            log.info("noob needs IDATs, so these signals get no correction of background or dye bias")
    flags += [
        flag_of(f.name) for group in unused for f in fields(group) if getattr(group, f.name) != f.default
    ]
    if flags:
        log.warning("no effect on %s: %s", inputs.kind, ", ".join(flags))


def _sheet_to_reread(inputs: StudyInputs) -> Path | None:
    """Beside IDATs the sheet may be one of the inputs. A pipe was emptied by the import."""
    if inputs.sheet:
        return inputs.sheet if inputs.sheet.is_file() else None
    others = (path for path in inputs.paths if path.is_file() and not is_idat_name(path.name))
    return next(others, None) if inputs.kind == "IDATs" else None


def _correct(raw: Matrix, staged: Path, options: StudyOptions, threads: int | None) -> dict[str, str]:
    """Write each chosen method's matrix. Returns the tools that the input does not allow, and why."""
    methods = options.job.chosen
    pairs = pairs_of(raw, options.pairs) if any(method.uses_pairs for method in methods) else options.pairs
    skipped = {}
    for method in methods:
        output = staged / _MATRIX_FILE.format(method.name)
        try:
            correct(
                raw,
                output,
                method,
                pairs=pairs,
                fit=options.fit,
                failure=options.failure,
                batch=True,
                threads=threads,
            )
        except NotApplicableError as reason:
            log.warning("left out %s: %s", method.name.upper(), reason)
            skipped[method.tool] = str(reason)
    return skipped


def _failures(corrected: Sequence[Matrix], skipped: dict[str, str], options: StudyOptions) -> Iterator[str]:
    if not (options.job.wants_all and corrected):
        for method in options.job.chosen:
            if method.tool in skipped:
                yield f"{method.name.upper()} could not run: {skipped[method.tool]}"
    for matrix in corrected:
        if not is_ok(matrix.obs).any():
            first = f"{matrix.obs.index[0]!r} {statuses(matrix.obs)[0]}"
            yield f"{matrix.provenance.method.upper()} corrected no sample ({first})"
