"""Delimited text as people save it: lines in blocks, the header and its separator, and small tables."""

import codecs
import csv
import io
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from betamend.errors import BetamendError
from betamend.formats.unpack import open_unpacked

SEPARATORS = "\t,;| "
LONGEST_LINE = 64 << 20
MOST_TITLE_LINES = 1000


def read_blocks(path: Path, *, most_bytes: int, size: int = 4 << 20) -> Generator[bytes, None, None]:
    """The file's text in blocks of whole lines, with line feeds as line ends and no byte-order mark.

    Only the last line can lack its line feed. `most_bytes` limits the inflated size.
    """
    with open_unpacked(path) as stream:
        rest, total, after_return = bytearray(), 0, False
        while piece := stream.read(size):
            first, total = not total, total + len(piece)
            if first:
                piece = _without_mark(piece, path)
            if total > most_bytes:
                raise BetamendError(f"{path}: holds more than the limit of {most_bytes >> 20:,} MB of text")
            piece, after_return = piece.removeprefix(b"\n") if after_return else piece, piece.endswith(b"\r")
            piece = with_line_feeds(piece)
            if end := piece.rfind(b"\n") + 1:
                yield b"".join((rest, memoryview(piece)[:end]))
                rest.clear()
            rest += piece[end:]
            refuse_long_line(len(rest), path)
        if rest:
            yield bytes(rest)


def with_line_feeds(text: bytes) -> bytes:
    if b"\r" not in text:
        return text
    characters = np.frombuffer(text, np.uint8)
    if (characters.take(np.flatnonzero(characters == ord("\r")) + 1, mode="clip") == ord("\n")).all():
        return text.replace(b"\r", b"")  # many times as fast as looking for two characters
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def refuse_long_line(length: int, path: Path) -> None:
    if length > LONGEST_LINE:
        raise BetamendError(f"{path}: a line is longer than the limit of {LONGEST_LINE >> 20} MB")


def read_all(path: Path, *, most_bytes: int) -> bytes:
    """The whole text, as `read_blocks` gives it."""
    return b"".join(read_blocks(path, most_bytes=most_bytes))


def _without_mark(start: bytes, path: Path) -> bytes:
    if b"\0" in start[:1024]:
        raise BetamendError(f"{path}: this is binary or UTF-16, not UTF-8 text; save it as 'CSV UTF-8'")
    return start.removeprefix(codecs.BOM_UTF8)


def decode(data: bytes, path: Path, first_line: int = 1) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise BetamendError(f"{path}: line {line} is not UTF-8 text; save the file as 'CSV UTF-8'") from error


def split_cells(line: str, separator: str) -> list[str]:
    """One line's cells, without quotes and outer blanks."""
    try:
        cells = next(csv.reader([line.strip(" \n")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # a cell of over 128 kB: this is not the line's separator
        cells = [line]
    return [cell.strip() for cell in cells]


@dataclass(frozen=True)
class Header:
    names: list[str]
    separator: str
    line: int  # from 1
    start: int  # where this line starts in the text
    end: int  # where the next line starts


def find_header(data: bytes, is_header: Callable[[list[str]], bool]) -> Header | None:
    """The first line whose cells satisfy `is_header` under some separator. Titles above it are passed over.

    Of several separators that fit, the one that gives most cells wins; a blank only if no other does.
    """
    start = 0
    for number, line in enumerate(islice(io.BytesIO(data), MOST_TITLE_LINES), 1):
        text = line.decode(errors="replace")
        marks = sorted(SEPARATORS.strip(" "), key=text.count, reverse=True)
        for separator in [mark for mark in marks if mark in text] or ["\t", " "]:
            if is_header(names := split_cells(text, separator)):
                return Header(names, separator, number, start, start + len(line))
        start += len(line)
    return None


def read_rows(data: bytes, header: Header, path: Path) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row below the header that is not empty. For small tables.

    Cells stay text, without quotes and outer blanks. Rows keep their own lengths.
    """
    body = decode(data[header.start :], path, header.line)
    rows = csv.reader(io.StringIO(body), delimiter=header.separator, skipinitialspace=True)
    try:
        for row in islice(rows, 1, None):
            if any(cells := [cell.strip() for cell in row]):
                yield header.line + rows.line_num - 1, cells
    except csv.Error as error:
        line = header.line + rows.line_num - 1
        raise BetamendError(f"{path}: line {line}: {error}; look for an unclosed quote above") from error
