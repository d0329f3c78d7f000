"""Turn Ctrl-C and a scheduler's SIGTERM into a `KeyboardInterrupt` that cannot get lost."""

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

_RETRY_SECONDS = 0.001


@contextmanager
def interruptible() -> Iterator[None]:
    """After SIGTERM, the interrupt has that signal as its argument."""
    with ExitStack() as restore:
        report_unraisable = sys.unraisablehook

        def interrupt_on(number: int, arguments: tuple[object, ...]) -> None:
            restore.callback(signal.signal, number, signal.signal(number, partial(_interrupt, arguments)))

        def raise_again(lost: "sys.UnraisableHookArgs") -> None:
            """Python drops an exception that is raised while it frees an object, and would carry on."""
            if not isinstance(lost.exc_value, KeyboardInterrupt):
                report_unraisable(lost)
                return
            interrupt_on(signal.SIGALRM, lost.exc_value.args)
            signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS)
            restore.callback(signal.setitimer, signal.ITIMER_REAL, 0)

        interrupt_on(signal.SIGTERM, (signal.SIGTERM,))
        restore.callback(setattr, sys, "unraisablehook", report_unraisable)
        sys.unraisablehook = raise_again
        yield


def _interrupt(arguments: tuple[object, ...], *_: object) -> None:
    raise KeyboardInterrupt(*arguments)
