"""Write blocks of probes as delimited text, gzipped or not."""

import csv
import io
import logging
import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
import orjson
from isal import isal_zlib

from betamend.errors import UsageError, some_of
from betamend.formats.results import as_plain_text
from betamend.frame import Array, Floats
from betamend.parallel import map_in_order

log = logging.getLogger(__name__)

ID_COLUMN = "probe_id"
Rows = tuple[Array, Floats]  # probe IDs, and samples x those probes

_SEPARATOR_OF = {".tsv": "\t", ".txt": "\t", ".csv": ","}
_PLAIN_NAMES = re.compile(r"\w[\w.-]*+(?:\0\w[\w.-]*+)*+")
_CELLS_AT_ONCE = 1 << 17
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"  # no name and no time
_LAST_DEFLATE_BLOCK = b"\x03\0"


@dataclass(frozen=True)
class _Piece:
    data: bytes | bytearray
    checksum: int = 0  # this and the size are of the text, if that is deflated
    size: int = 0


@dataclass(frozen=True)
class TextFormat:
    separator: str
    gzipped: bool

    @classmethod
    def named_by(cls, path: Path) -> Self:
        name = path.name.lower()
        if (separator := _SEPARATOR_OF.get(Path(name.removesuffix(".gz")).suffix)) is None:
            raise UsageError(
                f"{path}: the name gives the format; end it in .tsv, .csv, either with .gz, or .parquet"
            )
        return cls(separator, name.endswith(".gz"))

    def write(self, path: Path, samples: Array, blocks: Iterable[Rows], *, threads: int | None) -> None:
        names = samples.tolist()
        if guarded := [name for name in names if as_plain_text(name) != name]:
            log.warning(
                "%s gets an apostrophe, so that no spreadsheet runs it; matrix-import takes that off",
                some_of(guarded, len(guarded)),
            )

        header = self.separator.join(map(self._cell, [ID_COLUMN, *names])).encode() + b"\n"
        pieces = chain([self._packed(header)], self._pieces(blocks, threads))
        with path.open("wb") as file:
            if not self.gzipped:
                file.writelines(piece.data for piece in pieces)
                return
            # Pieces that are deflated apart join into one ordinary gzip stream.
            file.write(_GZIP_HEADER)
            checksum = size = 0
            for piece in pieces:
                file.write(piece.data)
                checksum = isal_zlib.crc32_combine(checksum, piece.checksum, piece.size)
                size += piece.size
            file.write(_LAST_DEFLATE_BLOCK + struct.pack("<II", checksum, size % 2**32))

    def _pieces(self, blocks: Iterable[Rows], threads: int | None) -> Iterator[_Piece]:
        for ids, values in blocks:
            step = _CELLS_AT_ONCE // (len(values) + 4) + 1
            parts = [
                (ids[first : first + step], values[:, first : first + step])
                for first in range(0, len(ids), step)
            ]
            yield from map_in_order(lambda rows: self._packed(self._lines(*rows)), parts, threads=threads)

    def _packed(self, text: bytes | bytearray) -> _Piece:
        if not self.gzipped:
            return _Piece(text)
        # Among digits, far matches cost more than they save: the smallest window gives a tenth less.
        deflater = isal_zlib.compressobj(1, wbits=-9)
        deflated = deflater.compress(text) + deflater.flush(isal_zlib.Z_SYNC_FLUSH)
        return _Piece(deflated, isal_zlib.crc32(text), len(text))

    def _cell(self, name: str) -> str:
        line = io.StringIO()
        csv.writer(line, delimiter=self.separator).writerow([as_plain_text(name)])
        return line.getvalue().removesuffix("\r\n")

    def _lines(self, ids: Array, values: Floats) -> bytes | bytearray:
        """orjson writes the shortest text that reads back as the same float32: `[[0.1,null],[0.2,0.3]]`.

        That is edited in place to a template, `%b0.1,NA\\n%b0.2,0.3\\n`, so that no row is copied by itself.
        """
        text = bytearray(orjson.dumps(np.ascontiguousarray(values.T), option=orjson.OPT_SERIALIZE_NUMPY))
        text += b" "
        characters = np.frombuffer(text, np.uint8)
        if self.separator != ",":
            characters -= (characters == ord(",")).view(np.uint8) * (ord(",") - ord(self.separator))
        for mark, replacement in ((b"]", b"\n%b"), (b"n", b"NA")):
            if mark in text:
                places = np.flatnonzero(characters[:-2] == ord(mark))
                for offset, character in enumerate(replacement):
                    characters[places + offset] = character
        text[:2] = b"%b"
        names = ids.tolist()
        if not _PLAIN_NAMES.fullmatch("\0".join(names)):
            names = list(map(self._cell, names))
        starts = f"{self.separator}\0".join([*names, ""]).encode().split(b"\0")
        return text.replace(b"l", b"") % tuple(starts)
