"""Read a table of values from delimited text, in blocks of lines."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from betamend.errors import BetamendError
from betamend.forks import Result
from betamend.formats.spans import Span, spans_below
from betamend.formats.tables.columns import SIGNAL_ROLES, Columns, Role, assign_columns
from betamend.formats.tables.geo import describe_samples
from betamend.formats.tables.header import SERIES_MATRIX, TABLE_END, Head, read_head
from betamend.formats.tables.lines import Lines
from betamend.formats.tables.rows import RowParser, as_typed
from betamend.formats.tables.table import Block, Table
from betamend.parallel import map_in_order, map_in_threads


def read_delimited(
    path: Path, texts: Iterator[bytes], *, block_bytes: int, expected: Role | None, samples_in_rows: bool
) -> Table:
    head = read_head(texts, path)
    names = list(map(as_typed, head.names))
    columns = assign_columns(path, names, head.rows, expected=expected, samples_in_rows=samples_in_rows)
    _refuse_grouped_digits(path, head, columns)
    body = _Body(path, head, RowParser(path, head, columns), texts, block_bytes, columns.samples_in_rows)
    samples = [] if columns.samples_in_rows else columns.names
    described = describe_samples(head.preamble, head.separator, samples)
    return Table(path, head.layout, columns, samples, body.map, *described)


def _refuse_grouped_digits(path: Path, head: Head, columns: Columns) -> None:
    """A signal of `1,234` or `1.234` is a thousand times larger in one country than in another."""
    signals = [row[c] for role in SIGNAL_ROLES for c in columns.of.get(role, [])[:100] for row in head.rows]
    marked = [cell for cell in signals if "," in cell or "." in cell]
    grouped = marked and all(re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell) for cell in marked)
    if grouped and ("," in marked[0] or any(cell.isdecimal() for cell in signals)):
        raise BetamendError(
            f"{path}: signals such as {marked[0]!r} may have a decimal mark or a thousands separator; "
            "save the table without thousands separators"
        )


@dataclass(frozen=True)
class _Body:
    """The rows below the head. Workers read a large plain file by themselves, and are fed any other."""

    path: Path
    head: Head
    parser: RowParser
    texts: Iterator[bytes]  # what follows the head
    block_bytes: int
    samples_in_rows: bool

    def map(self, work: Callable[[Block], Result], threads: int | None) -> Iterator[Result]:
        if spans := spans_below(self.path, len(self.head.preamble), self.block_bytes):
            # A fork would send a million probe IDs back with every sample.
            share = map_in_threads if self.samples_in_rows else map_in_order
            parts = share(partial(self._map_span, work), spans, threads=threads)
        else:
            parts = map_in_threads(lambda part: self._map_rows(work, *part), self._stream(), threads=threads)
        for results, ended in parts:
            yield from results
            if ended:
                for _ in () if spans else self.texts:  # a gzip file's checksum is at its end
                    pass
                return
        if self.head.layout == SERIES_MATRIX:
            raise BetamendError(
                f"{self.path}: the file is cut short: it ends without '!series_matrix_table_end'; "
                "download it again"
            )

    def _stream(self) -> Iterator[tuple[list[Lines], int]]:
        line = len(self.head.preamble) + 1
        for rows in map(Lines.of, chain([self.head.rest], self.texts)):
            yield [rows], line
            line += len(rows.sizes)

    def _map_span(self, work: Callable[[Block], Result], span: Span) -> tuple[list[Result], bool]:
        try:
            return self._map_rows(work, map(Lines.of, span.blocks()), 1)
        except BetamendError:  # only a message makes it worth counting the lines above
            return self._map_rows(work, map(Lines.of, span.blocks()), span.first_line())

    def _map_rows(
        self, work: Callable[[Block], Result], blocks: Iterable[Lines], line: int
    ) -> tuple[list[Result], bool]:
        """The results, and whether a mark ended the table."""
        results: list[Result] = []
        for rows in blocks:
            if rows.any_starts_with(b"![") and (end := TABLE_END.search(b"\n" + rows.text)):
                return [*results, work(self.parser.parse(Lines(rows.text[: end.start()]), line))], True
            results.append(work(self.parser.parse(rows, line)))
            line += len(rows.sizes)
        return results, False
