"""Work that is shared out comes back whole and in order, and leaves no process behind."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from betamend.errors import BetamendError
from betamend.parallel import map_in_order


def large_result(item):
    return os.getpid(), np.full(600_000, item, np.float32)


def assert_ended(pids):
    for pid in pids:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_a_list_is_shared_among_processes():
    pids, arrays = zip(*map_in_order(large_result, range(7), threads=3), strict=True)

    assert [set(array.tolist()) for array in arrays] == [{item} for item in range(7)]
    assert len(set(pids) - {os.getpid()}) == (3 if sys.platform == "linux" else 0)
    assert_ended(set(pids) - {os.getpid()})


@pytest.mark.parametrize("threads", [1, 2])
def test_other_work_is_done_once_before_the_first_result(threads):
    events = []
    for result in map_in_order(str, range(3), threads=threads, meanwhile=lambda: events.append("other")):
        events.extend(result)
    assert events == ["other", "0", "1", "2"]


def test_results_of_mixed_sizes_arrive_whole_after_the_workers_ran_ahead():
    sizes = np.random.default_rng(1).choice([0, 10, 70_000, 3_000_000], 300, p=[0.4, 0.4, 0.1, 0.1])

    def work(item):
        return bytes([item % 256]) * sizes[item]

    results = map_in_order(work, range(300), threads=3, meanwhile=lambda: time.sleep(0.1))
    assert [result == work(item) for item, result in enumerate(results)] == [True] * 300


def test_a_program_with_threads_of_its_own_is_not_forked():
    with ThreadPoolExecutor(1) as pool:
        found = pool.submit(lambda: list(map_in_order(lambda n: (n, os.getpid()), range(5), threads=2)))
    assert found.result() == [(n, os.getpid()) for n in range(5)]


def test_the_first_error_arrives_with_its_cause_after_the_results_before_it():
    def work(item):
        if item >= 3:
            raise BetamendError(f"item {item}") from KeyError(item)
        return item

    found = []
    with pytest.raises(BetamendError, match="item 3") as raised:
        found.extend(map_in_order(work, range(9), threads=2))
    assert found == [0, 1, 2]
    assert isinstance(raised.value.__cause__, KeyError)


def test_the_items_of_a_killed_process_are_still_done():
    parent = os.getpid()

    def work(item):
        if item == 3 and os.getpid() != parent:
            signal.raise_signal(signal.SIGKILL)
        return item

    assert list(map_in_order(work, range(9), threads=2)) == list(range(9))


def test_a_result_of_any_size_arrives():
    sizes = [1, 40_000_000, 2, 3]
    assert list(map(len, map_in_order(bytes, sizes, threads=2))) == sizes


def test_processes_end_when_their_results_are_no_longer_wanted():
    results = map_in_order(large_result, range(100), threads=2)
    pids = {next(results)[0], next(results)[0]}
    del results
    assert_ended(pids - {os.getpid()})


def test_processes_end_with_a_killed_parent():
    script = """
import signal
from betamend.parallel import map_in_order
for _ in map_in_order(lambda item: bytes(5_000_000), range(100), threads=3):
    signal.raise_signal(signal.SIGKILL)
"""
    # The output ends only when the last process that holds it has ended.
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60, check=False)
    assert (ended.returncode, ended.stderr) == (-signal.SIGKILL, b"")
