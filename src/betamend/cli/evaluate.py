"""The `evaluate-*` tools."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from betamend.cli.tool import Tool, add_output, log
from betamend.options.evaluation import ReplicateOptions, SignalOptions

if TYPE_CHECKING:
    from betamend.formats.results import Evaluation

_HEADLINES = {
    *((metric, "both") for metric in ("quantile_gap", "pair_abs_diff", "odds_ratio_top100", "n_validated")),
    *((metric, "II") for metric in ("mean_abs_diff", "titration_error", "known_mean_error")),
}


def add_labels(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--label",
        action="append",
        default=[],
        metavar="NAME",
        help="a name in place of the method's; give it once for each matrix, in their order",
    )


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "matrices", type=Path, nargs="+", metavar="IN.h5ad", help="one study, before and after corrections"
    )
    add_output(parser, "DIR", "the folder for the result tables")
    parser.add_argument(
        "--samples", type=Path, metavar="SHEET", help="a sample sheet (default: the columns in the matrices)"
    )
    add_labels(parser)


def add_known(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--known", type=Path, metavar="TABLE", help="known values, in the columns sample, probe_id and beta"
    )


def _add_standards_arguments(parser: ArgumentParser) -> None:
    _add_arguments(parser)
    add_known(parser)


def _shared(args: Namespace) -> dict[str, Any]:
    replicates = ReplicateOptions.pick(vars(args))
    return {"sheet": args.samples, "labels": args.label, "replicates": replicates, "threads": args.threads}


def _write(evaluation: "Evaluation", args: Namespace) -> None:
    from betamend.formats.results import write_evaluation

    inputs = (*args.matrices, args.samples, getattr(args, "known", None))
    write_evaluation(evaluation, args.output, inputs=filter(None, inputs), threads=args.threads)
    headlines: dict[str, list[str]] = {}
    for method, design, metric, value in evaluation.figures:
        if (metric, design) in _HEADLINES:
            title = f"{metric}{' of type II' * (design == 'II')}"
            headlines.setdefault(title, []).append(f"{method} {round(value, 4):g}")
    for title, figures in headlines.items():
        log.info("%s: %s", title, ", ".join(figures))


def _bias(args: Namespace) -> None:
    from betamend.operations.evaluation.bias import evaluate_bias

    _write(evaluate_bias(args.matrices, **_shared(args)), args)


def _replicates(args: Namespace) -> None:
    from betamend.operations.evaluation.replicates import evaluate_replicates

    shared = _shared(args)
    _write(evaluate_replicates(args.matrices, shared.pop("replicates"), **shared), args)


def _standards(args: Namespace) -> None:
    from betamend.operations.evaluation.standards import evaluate_standards

    _write(evaluate_standards(args.matrices, known=args.known, **_shared(args)), args)


def _signal(args: Namespace) -> None:
    from betamend.operations.evaluation.signal import evaluate_signal

    _write(evaluate_signal(args.matrices, SignalOptions.pick(vars(args)), **_shared(args)), args)


EVALUATE_BIAS = Tool(
    "evaluate-bias",
    "measure the type bias that is left; needs no replicates",
    "evaluate-bias raw.h5ad rcp.h5ad bmiq.h5ad -o bias",
    _add_arguments,
    _bias,
    options=(ReplicateOptions,),
    skippable=True,
)
EVALUATE_REPLICATES = Tool(
    "evaluate-replicates",
    "measure how well technical replicates agree",
    "evaluate-replicates raw.h5ad rcp.h5ad --samples samples.csv -o replicates",
    _add_arguments,
    _replicates,
    options=(ReplicateOptions,),
    skippable=True,
)
EVALUATE_STANDARDS = Tool(
    "evaluate-standards",
    "measure the error against control DNAs and other known values",
    "evaluate-standards raw.h5ad rcp.h5ad --known pyrosequencing.csv -o standards",
    _add_standards_arguments,
    _standards,
    options=(ReplicateOptions,),
    skippable=True,
)
EVALUATE_SIGNAL = Tool(
    "evaluate-signal",
    "measure how well differences between two groups are kept",
    "evaluate-signal raw.h5ad rcp.h5ad --contrast tissue --compare blood,placenta -o signal",
    _add_arguments,
    _signal,
    options=(SignalOptions, ReplicateOptions),
    skippable=True,
)
