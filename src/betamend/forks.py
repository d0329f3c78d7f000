"""Share a list of work among forked copies of this process.

Threads would wait for the interpreter's lock after each of a sample's many short NumPy calls. A copy has
its own lock and inherits the function and its data, so only results travel, through shared memory. The
standard library's pools send them through a pipe, which costs most of the gain, and outlive a killed parent.
"""

import gc
import mmap
import os
import pickle
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from itertools import cycle, islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_LARGEST_RESULT = 32 << 20  # thrice an EPICv2 array with its signals; unused pages cost no memory
_RUN_AHEAD = 4 << 20  # bytes of results that a copy may leave before it waits for them to be taken
_PLACE_BYTES = 8
_ALL_TAKEN = b"."
_in_fork = ContextVar("in_fork", default=False)


def can_fork() -> bool:
    """A copy would inherit locks that other threads hold, and macOS's libraries break in one."""
    return sys.platform == "linux" and threading.active_count() == 1


def leave_fork() -> None:
    """Call before using polars, whose threads a copy has lost. The parent then takes the work back."""
    if _in_fork.get():
        os._exit(0)


def map_in_forks(
    work: Callable[[Item], Result], items: Sequence[Item], n_forks: int, meanwhile: Callable[[], object]
) -> Generator[Result, None, None]:
    """The results up to the first that a copy fails to give, for whatever reason."""
    with ExitStack() as running:
        forks = [_Fork(map(work, items[first::n_forks]), running) for first in range(n_forks)]
        meanwhile()
        for fork in islice(cycle(forks), len(items)):
            if not (found := fork.next_result()):
                return
            yield found.pop()


class _Fork:
    """A copy that passes on `results` until `running` ends.

    It appends them to the shared memory and tells where each ends. Past `_RUN_AHEAD`, both start over.
    """

    def __init__(self, results: Iterable[object], running: ExitStack) -> None:
        self._shared = running.enter_context(mmap.mmap(-1, _RUN_AHEAD + _LARGEST_RESULT))
        self._start = 0  # of the parent's next result
        self._to_child, to_parent = map(running.enter_context, socket.socketpair())
        # Only the parent answers an interrupt, since it has output to remove.
        unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
        try:
            # Python 3.12 warns of the idle threads of polars, which the copy does not use.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                pid = os.fork()
            if not pid:
                self._serve_and_exit(results, to_parent)
            running.callback(_end, pid)
        finally:
            to_parent.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)

    def next_result(self) -> list[Any]:
        """One, or none if the copy has stopped."""
        found = []
        with suppress(ConnectionError):
            if stop := int.from_bytes(self._to_child.recv(_PLACE_BYTES, socket.MSG_WAITALL)):
                with memoryview(self._shared)[self._start : stop] as result:
                    found.append(pickle.loads(result))
                self._start = stop if stop < _RUN_AHEAD else 0
                if not self._start:
                    self._to_child.send(_ALL_TAKEN, socket.MSG_NOSIGNAL)
        return found

    def _serve_and_exit(self, results: Iterable[object], to_parent: socket.socket) -> None:
        try:
            _in_fork.set(True)
            self._to_child.close()
            gc.freeze()  # the parent's files must not be closed from here
            for result in results:
                if self._shared.tell() >= _RUN_AHEAD:
                    if not to_parent.recv(1):
                        break
                    self._shared.seek(0)
                pickle.dump(result, self._shared, pickle.HIGHEST_PROTOCOL)
                to_parent.sendall(self._shared.tell().to_bytes(_PLACE_BYTES))
        finally:
            os._exit(0)


def _end(pid: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):  # a program that ignores SIGCHLD keeps no children
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
