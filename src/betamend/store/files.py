"""Open and create HDF5 files, with errors that name the file and the cause."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import h5py

from betamend.errors import BetamendError
from betamend.frame import Floats

FORMAT_VERSION = 1


def is_hdf5(path: Path) -> bool:
    return bool(h5py.is_hdf5(path))


@contextmanager
def open_hdf5(path: Path, expected: str) -> Iterator[h5py.File]:
    """Open for reading. `expected` completes "this is not ...", with a remedy."""
    path.open("rb").close()  # the operating system says best why a file cannot be opened
    if not is_hdf5(path):
        raise BetamendError(f"{path}: this is not {expected}")
    # No locks: many cluster file systems lack them, and finished files are never changed.
    # No chunk cache: it would only copy uncompressed chunks once more.
    # This driver reads by pread, so forked processes can share the open file.
    with naming_damage(path):
        file = h5py.File(path, "r", driver="sec2", locking=False, rdcc_nbytes=0)
    with file:
        yield file


@contextmanager
def naming_damage(path: Path | str) -> Iterator[None]:
    """Turn what h5py raises on a broken file into an error for the user."""
    try:
        yield
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, AttributeError) as error:
        raise BetamendError(
            f"{path}: the file is damaged or incomplete ({error}); copy or make it again"
        ) from error


def transfer(dataset: h5py.Dataset, corner: tuple[int, int], block: Floats, *, write: bool) -> None:
    """Read or write a float32 `block` at this corner. h5py's indexing is slower, and clears memory first."""
    # No h5py object may be freed during the call: Python would drop an interrupt that came meanwhile.
    in_memory, in_file = h5py.h5s.create_simple(block.shape), dataset.id.get_space()
    in_file.select_hyperslab(corner, block.shape)
    (dataset.id.write if write else dataset.id.read)(in_memory, in_file, block, h5py.h5t.NATIVE_FLOAT)


def check_format_version(version: int, path: Path | str) -> None:
    if version > FORMAT_VERSION:
        raise BetamendError(
            f"{path}: has format version {version}, but this betamend reads up to {FORMAT_VERSION}; "
            "upgrade betamend"
        )


@contextmanager
def create_hdf5(path: Path, *, alignment: int = 1) -> Iterator[h5py.File]:
    """Create a file at a staged path. Whatever has `alignment` bytes or more starts at a multiple of it."""
    # Without buffers, a failed write raises at once and not later in a destructor, where it would be lost.
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    access.set_fapl_sec2()  # whose file descriptor `ChunkPlaces` writes to
    access.set_alignment(alignment, alignment)
    access.set_sieve_buf_size(0)
    access.set_cache(0, 1, 0, 1.0)
    access.set_file_locking(False, True)
    access.set_libver_bounds(h5py.h5f.LIBVER_EARLIEST, h5py.h5f.LIBVER_V110)  # so that older readers cope
    creation = h5py.h5p.create(h5py.h5p.FILE_CREATE)
    creation.set_obj_track_times(False)
    file = h5py.File(h5py.h5f.create(os.fsencode(path), fcpl=creation, fapl=access))
    try:
        yield file
        file.close()
    except RuntimeError as error:
        # HDF5 reports a full disk met while flushing only in its message.
        if (found := re.search(r"errno = (\d+)", str(error))) is None:
            raise
        raise OSError(int(found[1]), os.strerror(int(found[1]))) from error
    finally:
        with suppress(OSError, RuntimeError):  # a second failure would hide the first
            file.close()
