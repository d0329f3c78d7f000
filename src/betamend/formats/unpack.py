"""Open a file whatever it is packed in: gzip, a zip archive or an Excel workbook. The content decides."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from isal import igzip, isal_zlib

from betamend.errors import BetamendError, some_of

LARGEST_WORKBOOK = 256 << 20  # of inflated XML, all of which is held in memory

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_ROW_OF_VALUES = re.compile(rb"(?m)^cg\d+\w*\t[\d.]+(\t|$)")
_DAMAGE: tuple[Any, ...] = (EOFError, igzip.BadGzipFile, isal_zlib.error, zipfile.BadZipFile, zlib.error)
_UNSUPPORTED = {
    b"BZh9": "is compressed with bzip2; unpack it, or use gzip",
    b"\xfd7zXZ": "is compressed with xz; unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "is compressed with zstd; unpack it, or use gzip",
    b"\xd0\xcf\x11\xe0": "is an old or encrypted Excel workbook; save it as .xlsx or CSV",
    b"\x89HDF": "is an HDF5 file, not a table",
}


def magic_of(path: Path) -> bytes:
    """The first bytes of a file, and none of a pipe, which can be read only once."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(8)


def is_plain_file(path: Path) -> bool:
    return path.is_file() and not magic_of(path).startswith((_GZIP, _ZIP))


@contextmanager
def open_unpacked(path: Path) -> Iterator[IO[bytes]]:
    """A stream of the file's content. A workbook's first sheet comes as tab-separated text."""
    with path.open("rb") as file:
        start = file.peek(8)
        for magic, problem in _UNSUPPORTED.items():
            if start.startswith(magic):
                raise BetamendError(f"{path}: this file {problem}")
        try:
            if start.startswith(_GZIP):
                with igzip.open(file, "rb") as inflated:  # type: ignore[no-untyped-call]
                    yield cast(IO[bytes], inflated)
            elif start.startswith(_ZIP):
                with zipfile.ZipFile(file) as archive, _open_member(archive, path) as member:
                    yield member
            else:
                yield file
        except _DAMAGE as error:
            raise BetamendError(
                f"{path}: the compressed file is damaged or cut short ({error}); copy or download it again"
            ) from error


def _open_member(archive: zipfile.ZipFile, path: Path) -> IO[bytes]:
    """The only table in the archive, or else its largest if that dwarfs the notes beside it."""
    if "xl/workbook.xml" in archive.namelist():
        return _first_sheet(archive, path)
    tables = [
        member
        for member in sorted(archive.infolist(), key=lambda member: -member.file_size)
        if member.filename.lower().endswith(_TEXT_SUFFIXES)
        and not PurePosixPath(member.filename).name.startswith(".")
    ]
    if not tables or (len(tables) > 1 and tables[0].file_size < 10 * tables[1].file_size):
        found = some_of((table.filename for table in tables), len(tables)) or "no .csv, .tsv or .txt file"
        raise BetamendError(f"{path}: the archive holds {found}; unpack it and name the file to read")
    try:
        return archive.open(tables[0])
    except RuntimeError as error:  # a password, or an unknown compression
        raise BetamendError(f"{path}: {error}; unpack the archive first") from error


def _first_sheet(archive: zipfile.ZipFile, path: Path) -> IO[bytes]:
    import fastexcel

    if sum(member.file_size for member in archive.infolist()) > LARGEST_WORKBOOK:
        raise BetamendError(
            f"{path}: the workbook inflates to over {LARGEST_WORKBOOK >> 20} MB; save the sheet as CSV"
        )
    try:
        workbook = fastexcel.read_excel(path)

        def text_of(sheet: int | str, n_rows: int | None = None) -> bytes:
            cells = workbook.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=n_rows, dtypes="string")
            return cells.to_polars().write_csv(include_header=False, separator="\t").encode()

        text = text_of(0)
        others = workbook.sheet_names[1:] if _ROW_OF_VALUES.search(text) else []
        further = [name for name in others if _ROW_OF_VALUES.search(text_of(name, 50))]
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise BetamendError(f"{path}: the workbook cannot be read ({cause}); save it as CSV") from error
    if further:
        raise BetamendError(
            f"{path}: besides the first sheet, {some_of(further, len(further))} has values for probes too; "
            "save each sheet that you want as a file of its own"
        )
    return io.BytesIO(text)
