"""Kills, full disks, damaged inputs and races: a clear message, no partial output, no harm done."""

import errno
import fcntl
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from betamend.errors import BetamendError
from betamend.staging import staged_folder
from support import EXECUTABLES, TEST_DATA, run_tool

MANIFEST = ["--manifest", TEST_DATA / "manifest.tsv.gz"]
IDAT = TEST_DATA / "idat"
# Every way in which a tool writes. "RAW" stands for an imported matrix, and the output's name comes last.
WRITERS = {
    "manifest-import": ["manifest-import", IDAT / "manifest.csv.gz", "-o", "probes.h5"],
    "matrix-import": ["matrix-import", TEST_DATA / "betas.tsv.gz", *MANIFEST, "-o", "raw.h5ad"],
    "idat-import": ["idat-import", IDAT, "--manifest", IDAT / "manifest.csv.gz", "-o", "raw.h5ad"],
    "pair-finder": ["pair-finder", "RAW", "-o", "pairs.h5"],
    "rcp-normalize": ["rcp-normalize", "RAW", "-o", "rcp.h5ad"],
    "matrix-split": ["matrix-split", "RAW", "--batch-size", 9, "-o", "batches"],
    "matrix-merge": ["matrix-merge", "RAW", "-o", "merged.h5ad"],
    "matrix-export": ["matrix-export", "RAW", "-o", "betas.tsv.gz"],
    "matrix-export to Parquet": ["matrix-export", "RAW", "-o", "betas.parquet"],
    "evaluate-bias": ["evaluate-bias", "RAW", "-o", "bias"],
    "study-summary": ["study-summary", "RAW", "-o", "summary"],
    "qc-report": ["qc-report", "RAW", "-o", "report.html"],
    "simulate": ["betamend", "simulate", "--probes", 2000, "--samples", 4, "--outdir", "study"],
    "run": ["betamend", "run", TEST_DATA / "betas.tsv.gz", *MANIFEST, "--outdir", "results"],
}
READERS = [name for name, command in WRITERS.items() if "RAW" in command]


def command_of(writer, raw, folder):
    *arguments, output = (raw if argument == "RAW" else argument for argument in WRITERS[writer])
    return [*map(str, arguments), str(folder / output)]


def contents(folder, *, with_scratch=True):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if with_scratch or ".partial" not in str(path)}


def start(command, **options):
    return subprocess.Popen(
        [EXECUTABLES / command[0], *command[1:]], stderr=subprocess.PIPE, text=True, **options
    )


def assert_one_clear_error(messages, cause):
    assert "Traceback" not in messages
    assert cause in messages.splitlines()[-1]


@pytest.fixture(params=WRITERS)
def finished(request, small_study, tmp_path):
    """A command that has already written its result into `tmp_path`."""
    command = command_of(request.param, small_study, tmp_path)
    run_tool(*command)
    return command


def test_a_full_disk_harms_no_earlier_result(finished, tmp_path):
    earlier = contents(tmp_path)
    room = max(map(len, earlier.values())) * 3 // 4

    process = start(finished, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert_one_clear_error(process.communicate()[1], "cannot be written")
    assert process.returncode == 1
    assert contents(tmp_path) == earlier


def test_an_interrupt_just_before_the_end_harms_no_earlier_result(finished, tmp_path, monkeypatch):
    earlier = contents(tmp_path)
    monkeypatch.setattr(Path, "replace", lambda *_: signal.raise_signal(signal.SIGTERM))

    assert_one_clear_error(run_tool(*finished, exits=143), "interrupted")
    assert contents(tmp_path) == earlier


def test_an_interrupt_while_an_object_is_freed_is_not_lost(small_study, tmp_path, monkeypatch):
    class Freed:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    def long_work(*_):
        Freed()
        time.sleep(20)

    monkeypatch.setattr(Path, "replace", long_work)
    messages = run_tool("pair-finder", small_study, "-o", tmp_path / "pairs.h5", exits=143)
    assert_one_clear_error(messages, "interrupted")


@pytest.mark.parametrize("writer", WRITERS)
def test_a_read_only_folder_is_named(writer, small_study, tmp_path, monkeypatch):
    make_folder = os.mkdir

    def refuse(path, *arguments):  # permissions would not stop root
        if str(path).startswith(f"{tmp_path}{os.sep}"):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(path))
        make_folder(path, *arguments)

    monkeypatch.setattr(os, "mkdir", refuse)
    assert_one_clear_error(run_tool(*command_of(writer, small_study, tmp_path), exits=1), "Read-only")


@pytest.fixture(scope="module")
def larger_study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("larger")
    run_tool(
        "betamend", "simulate", "--probes", 10_000, "--samples", 400, "--write", "matrix", "--outdir", folder
    )
    return folder / "raw.h5ad"


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT], ids=lambda stop: stop.name)
@pytest.mark.parametrize("writer", ["rcp-normalize", "matrix-split", "matrix-export"])
def test_a_signal_in_mid_run_leaves_no_partial_output(writer, stop, small_study, larger_study, tmp_path):
    small = command_of(writer, small_study, tmp_path)
    run_tool(*small)
    earlier = contents(tmp_path)

    process = start(
        command_of(writer, larger_study, tmp_path),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs ignore it
    )
    while process.poll() is None and not any(tmp_path.glob("**/*.partial/*")):
        time.sleep(0.002)
    process.send_signal(stop)
    messages = process.communicate()[1]

    if stop == signal.SIGKILL:
        assert contents(tmp_path, with_scratch=False) == earlier
        run_tool(*small)  # the next run clears away what the killed one left
    else:
        assert_one_clear_error(messages, "interrupted")
        assert process.returncode == 128 + stop
    assert contents(tmp_path) == earlier
    assert not any(tmp_path.glob("**/*.partial"))


@pytest.mark.parametrize("reader", READERS)
def test_a_truncated_or_foreign_input_is_named(reader, small_study, tmp_path):
    whole = small_study.read_bytes()
    for data, cause in [
        (whole[: len(whole) // 2], "damaged"),
        (b"", "not a matrix"),
        (b"id\tA\n", "not a matrix"),
    ]:
        (tmp_path / "in.h5ad").write_bytes(data)
        message = run_tool(*command_of(reader, tmp_path / "in.h5ad", tmp_path / "out"), exits=1)
        assert_one_clear_error(message, cause)
        assert "in.h5ad" in message
    assert not contents(tmp_path / "out")


@pytest.mark.parametrize("place", np.linspace(0.0005, 0.98, 12))
def test_a_corrupted_input_is_named(place, small_study, tmp_path):
    data = bytearray(small_study.read_bytes())
    start = int(len(data) * place)
    data[start : start + 8192] = np.random.default_rng(start).bytes(8192)
    (tmp_path / "in.h5ad").write_bytes(data)

    assert "in.h5ad" in run_tool("rcp-normalize", tmp_path / "in.h5ad", "-o", tmp_path / "out.h5ad", exits=1)
    assert not (tmp_path / "out.h5ad").exists()


@pytest.mark.parametrize("writer", ["rcp-normalize", "matrix-split"])
def test_two_runs_at_once_on_one_input_and_output_give_one_whole_result(writer, larger_study, tmp_path):
    command = command_of(writer, larger_study, tmp_path)
    for process in [start(command), start(command)]:
        messages = process.communicate()[1]
        assert process.returncode == 0, messages
    together = contents(tmp_path)

    run_tool(*command)
    assert contents(tmp_path) == together


def test_reading_needs_no_lock(small_study, tmp_path):
    with small_study.open("rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)  # HDF5's own lock would now fail, as where there are no locks
        run_tool("rcp-normalize", small_study, "-o", tmp_path / "rcp.h5ad")


def test_writing_needs_no_lock(small_study, tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr(fcntl, "flock", no_locks)
    run_tool("matrix-split", small_study, "-o", tmp_path)
    assert (tmp_path / "batch_000001.h5ad").exists()


@pytest.mark.parametrize("tool", ["rcp-normalize", "pair-finder", "matrix-merge", "qc-report"])
def test_an_output_that_is_an_input_is_refused_even_through_a_link(tool, small_study, tmp_path):
    raw = Path(shutil.copy(small_study, tmp_path / "raw.h5ad"))
    (tmp_path / "link.h5ad").symlink_to(raw)

    assert "also an input" in run_tool(tool, tmp_path / "link.h5ad", "-o", raw, exits=1)
    assert raw.read_bytes() == small_study.read_bytes()


def test_a_folder_keeps_the_users_files_and_never_has_them_overwritten(tmp_path):
    def write(*names):
        with staged_folder(tmp_path, tool="tool", inputs=[]) as staged:
            for name in names:
                (staged / name).parent.mkdir(exist_ok=True)
                (staged / name).write_text("ours")

    (tmp_path / "notes.txt").write_text("theirs")
    write("old/a.txt", "b.txt")
    write("c.txt")
    with pytest.raises(BetamendError, match=r"would overwrite 'notes\.txt'"):
        write("notes.txt")

    assert sorted(path.name for path in tmp_path.iterdir()) == [".tool.files", "c.txt", "notes.txt"]
    assert (tmp_path / "notes.txt").read_text() == "theirs"
