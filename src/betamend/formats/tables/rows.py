"""Turn blocks of a text table's rows into names and values."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from betamend.errors import BetamendError
from betamend.formats.results import as_plain_text
from betamend.formats.tables.cells import Cells, NotANumberError
from betamend.formats.tables.columns import FRACTION, Columns, Role, hidden_sample
from betamend.formats.tables.header import Head
from betamend.formats.tables.lines import Lines
from betamend.formats.tables.short_rows import read_short_rows
from betamend.formats.tables.table import Block, select
from betamend.formats.text import decode, split_cells
from betamend.frame import Floats


def as_typed(name: str) -> str:
    """Take off the apostrophe that keeps a name such as `=1+1` from being a formula."""
    return name[1:] if as_plain_text(name[1:]) == name else name


def _without_quotes(rows: Lines) -> Lines:
    """Nothing if a quote stands for itself. A quoted separator shows later, as a cell too many."""
    if b'"' not in rows.text:
        return rows
    parts = rows.text.split(b'"')
    return Lines(b"".join(parts) if all(parts[1:-1]) else b"")


def _place(line: int, column: int) -> str:
    return f"line {line}, column {column + 1}"


class RowParser:
    def __init__(self, path: Path, head: Head, columns: Columns) -> None:
        self._path, self._head, self._columns = path, head, columns
        self._of = {role: np.array(places) for role, places in columns.of.items()}
        self._wanted = np.isin(np.arange(len(head.names)), np.concatenate(list(self._of.values())))
        self._n_named = max(column for column, name in enumerate(head.names) if name) + 1
        self._separator = head.separator.encode()
        self._only_values = list(columns.of.values()) == [list(range(1, len(head.names)))]

    def parse(self, rows: Lines, first_line: int) -> Block:
        columns = self._columns
        if short := self._parse_short(rows):
            labels = self._labels(short[0], first_line)
            lines: Sequence[int] = range(first_line, first_line + len(labels))
            values = dict.fromkeys(columns.of, short[1])
        else:
            cells, lines = self._split(_without_quotes(rows), first_line) or self._split_by_line(
                rows.text, first_line
            )
            labels = self._labels(cells.column(columns.label), first_line)
            self._refuse_hidden_sample(cells, lines)
            numbers = self._numbers(cells, lines)
            values = {role: select(numbers, places) for role, places in self._of.items()}

        def place(role: Role, sample: int, probe: int) -> str:
            row, name = (sample, probe) if columns.samples_in_rows else (probe, sample)
            return _place(lines[row], columns.of[role][name])

        if columns.samples_in_rows:
            return Block(labels, columns.names, values, place)
        return Block(columns.names, labels, {role: part.T for role, part in values.items()}, place)

    def _parse_short(self, rows: Lines) -> tuple[bytes, Floats] | None:
        if not (
            short := self._only_values and read_short_rows(rows, self._separator, len(self._columns.names))
        ):
            return None
        names = _without_quotes(Lines(short[0])).text
        return (names, short[1]) if names and b"#" not in names else None

    def _labels(self, column: bytes, first_line: int) -> list[str]:
        text = decode(column, self._path, first_line)
        labels = text.split("\n")[:-1]
        return [as_typed(label.strip()) for label in labels] if " " in text or "'" in text else labels

    def _refuse_hidden_sample(self, cells: Cells, lines: Sequence[int]) -> None:
        for column in self._columns.doubtful:
            if found := re.search(FRACTION.encode(), texts := cells.column(column)):
                row = texts.count(b"\n", 0, found.start())
                name, value = self._head.names[column], cells.at(row, column)
                raise hidden_sample(self._path, name, value, _place(lines[row], column))

    def _numbers(self, cells: Cells, lines: Sequence[int]) -> Floats:
        try:
            return cells.numbers(self._wanted)
        except NotANumberError as error:
            row, column = error.args
            raise BetamendError(
                f"{self._path}: {_place(lines[row], column)} ({cells.at(row, self._columns.label)!r}, "
                f"{self._head.names[column]!r}): {cells.at(row, column)[:40]!r} is not a number; "
                "correct it, or write NA if it is missing"
            ) from None

    def _split(self, rows: Lines, first_line: int) -> tuple[Cells, Sequence[int]] | None:
        """The cells and each row's line number, if every line is a whole row."""
        cells = Cells.split(rows, self._separator, len(self._head.names)) if rows.text else None
        if (
            cells is None
            or not cells.lengths[:, self._columns.label].all()
            or cells.lengths[:, self._n_named :].any()
            or ord("#") in np.frombuffer(rows.text, np.uint8)[cells.starts[:, 0]]
        ):
            return None
        return cells, range(first_line, first_line + len(cells.starts))

    def _split_by_line(self, text: bytes, first_line: int) -> tuple[Cells, Sequence[int]]:
        rows = dict(self._tidy_rows(text, first_line))
        tidy = Lines("".join(rows.values()).encode(errors="surrogateescape"))
        cells = Cells.split(tidy, b"\t", len(self._head.names))
        assert cells is not None
        return cells, list(rows)

    def _tidy_rows(self, text: bytes, first_line: int) -> Iterator[tuple[int, str]]:
        """Each row as plain tab-separated text, without empty rows and comments."""
        width, label = len(self._head.names), self._columns.label
        for number, line in enumerate(text.decode(errors="surrogateescape").split("\n"), first_line):
            row = split_cells(line, self._head.separator) if line else []
            if not any(row) or (row[0].startswith("#") and not (self._columns.samples_in_rows and row[1:])):
                continue
            if len(row) < self._n_named or any(row[self._n_named :]):
                cause = "the file may be cut short" if len(row) < self._n_named else "a name may be missing"
                raise BetamendError(
                    f"{self._path}: line {number} has {len(row):,} columns, but the header has "
                    f"{self._n_named:,}; {cause}, or the line was edited"
                )
            if not row[label]:
                kind = "sample name" if self._columns.samples_in_rows else "probe ID"
                raise BetamendError(f"{self._path}: line {number}, column {label + 1}: no {kind}; add it")
            padded = row[: self._n_named] + [""] * (width - self._n_named)
            yield number, "\t".join(cell.replace("\t", " ") for cell in padded) + "\n"
