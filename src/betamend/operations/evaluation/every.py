"""Run each evaluation that the inputs allow."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from betamend.errors import NotApplicableError
from betamend.formats.results import Evaluation, write_tables
from betamend.operations.evaluation.bias import evaluate_bias
from betamend.operations.evaluation.replicates import evaluate_replicates
from betamend.operations.evaluation.signal import evaluate_signal
from betamend.operations.evaluation.standards import evaluate_standards
from betamend.options.evaluation import ReplicateOptions, SignalOptions
from betamend.store.matrix import Source

log = logging.getLogger(__name__)


def evaluators(
    replicates: ReplicateOptions, signal: SignalOptions, known: Path | None
) -> Mapping[str, Callable[..., Evaluation]]:
    """Each kind of evaluation, as a function of the matrices and of `sheet`, `labels` and `threads`."""
    return {
        "bias": partial(evaluate_bias, replicates=replicates),
        "replicates": partial(evaluate_replicates, options=replicates),
        "standards": partial(evaluate_standards, known=known, replicates=replicates),
        "signal": partial(evaluate_signal, options=signal, replicates=replicates),
    }


def evaluate_all(
    matrices: Sequence[Source],
    replicates: ReplicateOptions,
    signal: SignalOptions,
    *,
    known: Path | None = None,
    labels: Sequence[str] = (),
    folder: Path | None = None,
    threads: int | None = None,
) -> tuple[list[Evaluation], dict[str, str]]:
    """Return the evaluations that were possible, and for each other one its tool's name and the reason.

    Their large per-probe tables are not returned, but only written with the others below a staged `folder`.
    """

    def finished(evaluation: Evaluation) -> Evaluation:
        if folder:
            write_tables(evaluation, folder / evaluation.kind, threads=threads)
        return evaluation.without_probes()

    done, skipped = [], {}
    asked_for = {"replicates": replicates != ReplicateOptions(), "signal": signal != SignalOptions()}
    for kind, evaluate in evaluators(replicates, signal, known).items():
        try:
            done.append(finished(evaluate(matrices, labels=labels, threads=threads)))
        except NotApplicableError as reason:
            level = logging.WARNING if asked_for.get(kind) else logging.INFO
            log.log(level, "left out evaluate-%s: %s", kind, reason)
            skipped[f"evaluate-{kind}"] = str(reason)
    return done, skipped
