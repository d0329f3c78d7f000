"""What all tools share: common arguments, messages, and the one error boundary."""

import argparse
import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, get_args, get_type_hints

from betamend.cli.interrupts import interruptible
from betamend.errors import BetamendError, NotApplicableError, UsageError
from betamend.options.base import Options, flag_of
from betamend.parallel import MOST_DEFAULT_THREADS, default_threads, keep_freed_arrays, progress_display
from betamend.version import __version__

log = logging.getLogger("betamend")

SKIPPED_SUFFIX = ".skipped"


@dataclass(frozen=True)
class Tool:
    """An executable. Calling it runs it and returns the exit code."""

    name: str
    summary: str
    example: str
    add_arguments: Callable[[argparse.ArgumentParser], None]
    run: Callable[[argparse.Namespace], None]
    options: tuple[type[Options], ...] = ()
    threaded: bool = True
    skippable: bool = False  # it may raise NotApplicableError, and its output is `args.output`

    def parser(self) -> argparse.ArgumentParser:
        parser = argparse.ArgumentParser(
            prog=self.name,
            description=f"{self.summary[0].upper()}{self.summary[1:]}.",
            epilog=f"example:\n  {self.example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        self.add_arguments(parser)
        if self.skippable:
            parser.add_argument(
                "--if-possible",
                action="store_true",
                help=f"for workflows: if the input does not allow this step, put the reason in "
                f"OUTPUT{SKIPPED_SUFFIX} and exit 0",
            )
        if self.threaded:
            parser.add_argument(
                "--threads",
                type=positive_integer,
                metavar="N",
                help=f"threads to use (default: the CPUs available, at most {MOST_DEFAULT_THREADS})",
            )
        parser.add_argument("-q", "--quiet", action="store_true", help="print only warnings and errors")
        parser.add_argument("--version", action="version", version=__version__)
        for group in self.options:
            _add_options(parser, group)
        return parser

    def __call__(self, argv: Sequence[str] | None = None) -> int:
        args = self.parser().parse_args(argv)
        _limit_library_threads(getattr(args, "threads", None) or default_threads())
        keep_freed_arrays()
        atexit.register(gc.freeze)  # a last search for garbage would take up to a fifth of a second
        handler = _Messages(self.name)
        log.addHandler(handler)
        log.setLevel(logging.WARNING if args.quiet else logging.INFO)
        progress_display.set(_progress_bar if sys.stderr.isatty() and not args.quiet else None)
        try:
            with interruptible():
                self._run_or_skip(args)
        except BetamendError as error:
            log.error("%s", error)
            return 2 if isinstance(error, UsageError) else 1
        except OSError as error:
            log.error("%s", f"{error.filename}: {error.strerror}" if error.filename else error)
            return 1
        except MemoryError:
            log.error("out of memory; use fewer --threads or allow more memory")
            return 1
        except KeyboardInterrupt as interrupt:
            log.error("interrupted; unfinished output was removed")
            return 128 + (signal.SIGTERM if interrupt.args else signal.SIGINT)
        finally:
            log.removeHandler(handler)
        return 0

    def _run_or_skip(self, args: argparse.Namespace) -> None:
        try:
            self.run(args)
        except NotApplicableError as reason:
            if not getattr(args, "if_possible", False):
                raise
            log.info("skipped: %s", reason)
            Path(f"{args.output}{SKIPPED_SUFFIX}").write_text(f"{self.name}\t{reason}\n", encoding="utf-8")


def add_output(parser: argparse.ArgumentParser, metavar: str, help: str) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar=metavar, help=help)


def add_batch_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--batch",
        action="store_true",
        help="for workflows: the input is one batch of many, so exit 0 even if all its samples fail",
    )


def add_results(parser: argparse.ArgumentParser) -> None:
    """What earlier steps left, for the tools that sum up a study."""
    for flag, metavar, help in (
        ("--evaluation", "DIR", "folders written by the evaluate-* tools"),
        ("--skipped", "FILE", f"for workflows: the {SKIPPED_SUFFIX} files that --if-possible left"),
    ):
        parser.add_argument(
            flag, type=Path, nargs="+", action="extend", default=[], metavar=metavar, help=help
        )


def read_skipped(notes: Iterable[Path]) -> dict[str, str]:
    """Tool names and reasons, from the files that `--if-possible` leaves."""
    parts = (note.read_text(encoding="utf-8", errors="replace").strip().partition("\t") for note in notes)
    return {tool: reason for tool, _, reason in parts}


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"needs a whole number of at least 1, not {text!r}")
    return int(text)


def _add_options(parser: argparse.ArgumentParser, options: type[Options]) -> None:
    group = parser.add_argument_group((options.__doc__ or "").splitlines()[0])
    hints = get_type_hints(options)
    for option in fields(options):
        flag, help, choices = flag_of(option.name), option.metadata["help"], option.metadata["choices"]
        kind = (get_args(hints[option.name]) or (hints[option.name],))[0]  # `int | None` gives int
        if option.default not in (None, "") and kind is not bool:
            help += f" (default: {option.default})"
        help = help.replace("%", "%%")
        if kind is bool:
            group.add_argument(flag, action="store_true", help=help)
            continue
        metavar = option.metadata["metavar"] or {int: "N", float: "X"}.get(kind)
        group.add_argument(
            flag,
            type=str.lower if choices else kind,
            choices=choices,
            default=option.default,
            metavar=metavar,
            help=help,
        )


def _limit_library_threads(threads: int) -> None:
    """Libraries read these when first imported. Samples are what runs in parallel, so BLAS needs no pool."""
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"


def _progress_bar(items: Iterable[Any], label: str, total: int | None) -> Iterable[Any]:
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its thread would keep the work from being forked
    return tqdm(items, desc=label, total=total, delay=1, leave=False)


class _Messages(logging.Handler):
    def __init__(self, tool: str) -> None:
        super().__init__()
        self._tool = tool

    def emit(self, record: logging.LogRecord) -> None:
        clear_progress = "\r\x1b[K" if progress_display.get() else ""
        level = "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
        print(f"{clear_progress}{self._tool}: {level}{record.getMessage()}", file=sys.stderr)
