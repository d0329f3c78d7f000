"""`qc-report`."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from betamend.errors import UsageError
from betamend.formats.results import Evaluation
from betamend.operations.report_evidence import gather_evidence
from betamend.report.conclusions import conclude
from betamend.report.figures import draw_figures
from betamend.report.multiqc import write_multiqc
from betamend.report.page import render_page, render_text
from betamend.staging import staged_file, staged_folder
from betamend.store.matrix import Source, open_matrices, paths_of

log = logging.getLogger(__name__)


def write_report(
    sources: Sequence[Source],
    output: Path,
    *,
    evaluations: Sequence[Path | Evaluation] = (),
    skipped: Mapping[str, str] | None = None,
    labels: Sequence[str] = (),
    multiqc: Path | None = None,
    figures: Path | None = None,
    text: Path | None = None,
    threads: int | None = None,
) -> None:
    """Unless that of bias is given or was `skipped`, the evaluations that the matrices allow are run."""
    folders = [each for each in evaluations if isinstance(each, Path)]
    inputs = [*paths_of(sources), *(path for folder in folders for path in folder.rglob("*.tsv*"))]
    if text and text.resolve() == output.resolve():
        raise UsageError("--text and --output name the same file")
    with ExitStack() as stack:
        matrices = stack.enter_context(open_matrices(sources))
        page_file = stack.enter_context(staged_file(output, inputs=inputs))
        text_file = text and stack.enter_context(staged_file(text, inputs=inputs))
        multiqc_folder, figure_folder = (
            folder and stack.enter_context(staged_folder(folder, tool=tool, inputs=inputs))
            for folder, tool in ((multiqc, "qc-report"), (figures, "qc-report-figures"))
        )
        evidence = gather_evidence(matrices, evaluations, skipped or {}, labels, threads)
        conclusions = conclude(evidence)
        pngs = draw_figures(evidence, conclusions.flagged, threads)
        page_file.write_bytes(render_page(evidence, conclusions, pngs))
        if text_file:
            text_file.write_bytes(render_text(evidence, conclusions))
        if multiqc_folder:
            write_multiqc(multiqc_folder, evidence, conclusions)
        if figure_folder:
            for name, png in pngs.items():
                (figure_folder / f"{name}.png").write_bytes(png)
    log.info("%s. %s", conclusions.headline, conclusions.samples)
