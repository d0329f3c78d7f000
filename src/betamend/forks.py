"""Share a list of work among forked copies of this process.

Threads would wait for the interpreter's lock after each of a sample's many short NumPy calls. A copy has
its own lock and inherits the function and its data, so only results travel. The standard library's pools
send those in small pieces, which takes half as long as correcting a sample, and outlive a killed parent.
"""

import fcntl
import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import cycle
from typing import IO, Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_PIPE_BYTES = 1 << 20  # the most that Linux allows by default


def can_fork() -> bool:
    """A copy would inherit locks that other threads hold, and macOS's libraries break in one."""
    return sys.platform == "linux" and threading.active_count() == 1


def map_in_forks(work: Callable[[Item], Result], items: Sequence[Item], n_forks: int) -> Iterator[Result]:
    """A copy that fails only stops. Its items are then done here, where an error has its traceback."""
    with ExitStack() as running:
        pipes = [_fork(map(work, items[first::n_forks]), running) for first in range(n_forks)]
        for item, pipe in zip(items, cycle(pipes)):
            yield from _received(pipe) or [work(item)]


def _received(pipe: IO[bytes]) -> list[Any]:
    """The next result, or none if the copy has stopped."""
    with suppress(EOFError, pickle.UnpicklingError):
        return [pickle.load(pipe)]
    return []


def _fork(results: Iterable[object], running: ExitStack) -> IO[bytes]:
    """Start a copy that sends `results` until `running` ends or nobody reads them."""
    reading, writing = os.pipe()
    pipe = running.enter_context(os.fdopen(reading, "rb"))
    with suppress(PermissionError):
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    # Only the parent answers an interrupt, since it has output to remove.
    unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        if not (pid := os.fork()):
            _send_and_exit(results, reading, writing)
        running.callback(os.waitpid, pid, 0)
        running.callback(os.kill, pid, signal.SIGKILL)
    finally:
        os.close(writing)
        signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)
    return pipe


def _send_and_exit(results: Iterable[object], reading: int, writing: int) -> None:
    try:
        os.close(reading)
        gc.freeze()  # the parent's files must not be closed from here
        with os.fdopen(writing, "wb") as pipe:
            for result in results:
                pickle.dump(result, pipe, pickle.HIGHEST_PROTOCOL)
                pipe.flush()
    finally:
        os._exit(0)
