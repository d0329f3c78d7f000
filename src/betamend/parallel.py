"""Run a function over samples on several CPUs, in order and in flat memory."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from betamend.forks import Item, Result, can_fork, map_in_forks

MOST_DEFAULT_THREADS = 8
_QUOTA_FILE = Path("/sys/fs/cgroup/cpu.max")

# The command line sets this on a terminal. It wraps (items, label, total).
progress_display: ContextVar[Callable[[Iterable[Any], str, int | None], Iterable[Any]] | None] = ContextVar(
    "progress_display", default=None
)


def default_threads() -> int:
    """The CPUs that this process may use, by affinity and by container quota, at most 8."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if _QUOTA_FILE.exists():
        quota, period = _QUOTA_FILE.read_text().split()
        if quota != "max":
            cpus = min(cpus, max(1, int(quota) // int(period)))
    return min(cpus, MOST_DEFAULT_THREADS)


def with_progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    display = progress_display.get()
    return display(items, label, total) if display else items


def map_in_order(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    threads: int | None,
    meanwhile: Callable[[], object] = lambda: None,
) -> Generator[Result, None, None]:
    """As `map_in_threads`, but in forked processes where that is safe, since they do not hinder each other.

    `work` must therefore return all that it finds, and be safe to repeat: from the first item that fails in a
    fork, the rest are done here, where an error has its traceback. If it writes, close the results before
    the file, which ends the workers.

    `meanwhile` is called once, before the first result, when any forks are already at work.
    """
    keep_freed_arrays()
    workers, done = min(threads or default_threads(), len(items)), 0
    if workers > 1 and can_fork():
        with closing(map_in_forks(work, items, workers, meanwhile)) as results:
            for result in results:
                done += 1
                yield result
    else:
        meanwhile()
    yield from map_in_threads(work, items[done:], threads=max(workers, 1))


def do_each(work: Callable[[int], object], count: int, label: str, *, threads: int | None) -> None:
    """For work on numbered items that leaves its results in files."""
    with closing(map_in_order(work, range(count), threads=threads)) as done:
        for _ in with_progress(done, label, count):
            pass


def map_in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], *, threads: int | None
) -> Iterator[Result]:
    """Like `map`, with only a few more items under way than there are threads."""
    keep_freed_arrays()
    threads = threads or default_threads()
    if threads == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    under_way: deque[Future[Result]] = deque()
    try:
        for item in items:
            under_way.append(pool.submit(work, item))
            if len(under_way) > threads + 1:
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def keep_freed_arrays() -> None:
    """Make glibc reuse array-sized blocks, since faulting in fresh pages costs more than the arithmetic.

    Freeing one large block raises its mmap and trim thresholds to that size (see mallopt(3)).
    The block is never touched, so it costs no memory.
    """
    bytes(31 << 20)
