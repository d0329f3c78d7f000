"""Ranges of a large plain text file, which can be read side by side."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from betamend.formats.text import LONGEST_LINE, refuse_long_line, with_line_feeds
from betamend.formats.unpack import is_plain_file

_BLOCKS_PER_SPAN = 4


@dataclass(frozen=True)
class Span:
    """The lines that start in this range of bytes."""

    path: Path
    start: int
    stop: int
    block_bytes: int

    def blocks(self) -> Iterator[bytes]:
        """As `read_blocks` gives them."""
        with self.path.open("rb", buffering=1 << 14) as file:
            start = self._line_from(self.start, file)
            while start < self.stop:
                stop = self._line_from(min(start + self.block_bytes, self.stop), file)
                file.seek(start)
                yield with_line_feeds(file.read(stop - start))
                start = stop

    def first_line(self) -> int:
        """Its number in the file, all of which up to there must be read."""
        above = Span(self.path, 0, self.start, self.block_bytes)
        return 1 + sum(block.count(b"\n") for block in above.blocks())

    def _line_from(self, place: int, file: BinaryIO) -> int:
        """Where the first line starts that does not start before `place`."""
        if place:
            file.seek(place - 1)
            refuse_long_line(len(file.readline(LONGEST_LINE + 1)), self.path)
        return max(file.tell(), place)


def spans_below(path: Path, n_lines: int, block_bytes: int) -> list[Span]:
    """What follows the first lines; nothing if the file is small, packed, a pipe or has old Mac line ends."""
    step = block_bytes * _BLOCKS_PER_SPAN
    if not is_plain_file(path) or (size := path.stat().st_size) <= step:
        return []
    with path.open("rb") as file:
        for _ in range(n_lines + 1):
            start = file.tell()
            if b"\r" in file.readline(LONGEST_LINE).removesuffix(b"\r\n"):
                return []
    return [Span(path, first, min(first + step, size), block_bytes) for first in range(start, size, step)]
