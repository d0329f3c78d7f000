"""Sample sheets: Illumina's, minfi's, nf-core's and plain ones. Every cell stays text."""

import io
import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice, takewhile, zip_longest
from pathlib import Path

from betamend.errors import BetamendError, some_of
from betamend.formats.idat_names import GREEN, RED
from betamend.formats.sheet_columns import IDENTIFYING, KNOWN_COLUMNS, ROW_NAMES, Record, columns_by_role
from betamend.formats.sheet_join import Sheet, SheetRow, join_sheet
from betamend.formats.spelling import spelling
from betamend.formats.text import MOST_TITLE_LINES, Header, find_header, read_all, read_blocks, read_rows

__all__ = ["Sheet", "join_sheet", "read_sheet"]

MOST_BYTES = 32 << 20
MOST_ROWS = 100_000
MOST_COLUMNS = 1000
MOST_CELLS = 3_000_000

_LINES_BELOW_A_TITLE = 20
_DATA_SECTION = re.compile(rb'^[" ]*\[data\].*\n?', re.IGNORECASE | re.MULTILINE)


def read_sheet(path: Path) -> Sheet:
    rows = []
    for record in _records(path):
        if inner := record.value("inner_sheet"):  # nf-core/methylarray's list of folders and their sheets
            folder = record.value("folder")
            rows += [replace(r.row(), folder=folder) for r in _records(locate(inner, path))]
        else:
            rows.append(record.row())
        if len(rows) > MOST_ROWS:
            raise BetamendError(f"{path}: has more than the limit of {MOST_ROWS:,} samples")
    _refuse_repeated_arrays(rows, path)
    return _with_distinct_names(rows, path)


def locate(written: str, sheet: Path) -> Path:
    """A path written in a sheet: from the sheet's folder, from here, or else moved to the sheet's side."""
    path = Path(written.replace("\\", "/"))
    places = (sheet.parent / path, path, sheet.parent / path.name)
    return next((place for place in places if os.path.exists(place)), places[0])  # noqa: PTH110 (never raises)


def locates_arrays(path: Path) -> bool:
    """Is this a sheet with columns that lead to IDAT files? Any other file is somebody else's to judge."""
    header = None
    if path.is_file():  # looking into a pipe would empty it
        with (
            suppress(BetamendError),
            closing(read_blocks(path, most_bytes=MOST_BYTES, size=1 << 16)) as blocks,
        ):
            header = _find_header(next(blocks, b""))
    roles = set(columns_by_role(header.names)) if header else set()
    return bool(roles & {"basename", GREEN, RED, "inner_sheet"}) or {"barcode", "position"} <= roles


def _find_header(data: bytes) -> Header | None:
    """A title such as "Sample sheet" can pass for a header, so a better one close below it wins."""

    def is_header(names: list[str]) -> bool:
        roles = columns_by_role(names[:MOST_COLUMNS])
        return bool(roles.keys() & IDENTIFYING or (roles and len(names) > 1))

    def search(start: int, n_lines: int) -> Header | None:
        lines = b"".join(islice(io.BytesIO(data[start:]), n_lines))
        if (found := find_header(lines, is_header)) is None:
            return None
        line = found.line + data.count(b"\n", 0, start)
        return replace(found, line=line, start=start + found.start, end=start + found.end)

    section = _DATA_SECTION.search(data)
    if (first := search(section.end() if section else 0, MOST_TITLE_LINES)) is None:
        return None
    candidates = (first, search(first.end, _LINES_BELOW_A_TITLE) or first)
    return max(candidates, key=lambda header: (header.separator != " ", len(columns_by_role(header.names))))


def _records(path: Path) -> list[Record]:
    data = read_all(path, most_bytes=MOST_BYTES)
    if (header := _find_header(data)) is None:
        raise BetamendError(
            f"{path}: this is not a sample sheet: no line has a column 'sample', Illumina's 'Sample_Name' or "
            "'Sentrix_ID', or 'Basename'; name the column of sample names 'sample'"
        )
    rows = list(islice(takewhile(_is_no_section, read_rows(data, header, path)), MOST_ROWS + 1))
    if not rows:
        raise BetamendError(f"{path}: the sheet has a header but no samples")
    if (
        len(rows) > MOST_ROWS
        or len(header.names) > MOST_COLUMNS
        or len(rows) * len(header.names) > MOST_CELLS
    ):
        raise BetamendError(
            f"{path}: is past a sheet's limit of {MOST_ROWS:,} rows, {MOST_COLUMNS:,} columns "
            f"or {MOST_CELLS:,} cells"
        )
    if b"\0" in data or ("\n" in rows[-1][1][-1] and data.count(b'"') % 2):
        raise BetamendError(f"{path}: the sheet is damaged: look for an unclosed quote or a NUL character")
    names = _column_names(header, [cells for _, cells in rows], path)
    roles = columns_by_role(names)
    if ROW_NAMES in names:
        roles.setdefault("name", []).append(ROW_NAMES)
    records = []
    for line, cells in rows:
        if any(cells[len(names) :]):
            raise BetamendError(
                f"{path}: line {line} has {len(cells)} cells under {len(names)} column names; "
                f"put quotes around text that holds {header.separator!r}"
            )
        by_name = {name: cell for name, cell in zip_longest(names, cells, fillvalue="") if name}
        records.append(Record(f"{path}: line {line}", by_name, roles))
    return records


def _is_no_section(row: tuple[int, list[str]]) -> bool:
    first, *others = row[1]
    return any(others) or not re.fullmatch(r"\[[A-Za-z ]+\]", first)


def _column_names(header: Header, rows: list[list[str]], path: Path) -> list[str]:
    """Empty for columns to drop: padding, and the row numbers that R and pandas add."""
    names = list(header.names)
    if all(len(cells) == len(names) + 1 for cells in rows) and any(cells[-1] for cells in rows):
        names.insert(0, "")  # R's write.table gives the row names no heading
    has_numbers = all(cells[0].isdecimal() or not cells[0] for cells in rows)
    if not names[0] and not (has_numbers and columns_by_role(names).keys() & IDENTIFYING):
        names[0] = ROW_NAMES
    for column in range(1, len(names)):
        if not names[column] and any(cells[column] for cells in rows if column < len(cells)):
            names[column] = f"column_{column + 1}"
    keys = [spelling(name) if spelling(name) in KNOWN_COLUMNS else name for name in names]
    counts = Counter(keys)
    if repeated := [name for name, key in zip(names, keys, strict=True) if name and counts[key] > 1]:
        raise BetamendError(f"{path}: repeated columns: {some_of(repeated, len(repeated))}; rename one")
    return names


def _refuse_repeated_arrays(rows: Sequence[SheetRow], path: Path) -> None:
    arrays = Counter(row.stem or row.array for row in rows)
    if repeated := [array for array, count in arrays.items() if array and count > 1]:
        raise BetamendError(
            f"{path}: several rows name the same array: {some_of(repeated, len(repeated))}; "
            "keep one row for each"
        )


def _with_distinct_names(rows: Sequence[SheetRow], path: Path) -> Sheet:
    """Rows that share a name go by their array. The sheet's name column is then worth carrying along."""
    counts = Counter(row.name for row in rows if row.name)
    shared = [name for name, count in counts.items() if count > 1]
    renamed = [replace(row, name=row.array or row.stem) if counts[row.name] > 1 else row for row in rows]
    final = Counter(new.name for old, new in zip(rows, renamed, strict=True) if old.name)
    if "" in final or max(final.values(), default=1) > 1:
        repeated = shared or list(final)
        raise BetamendError(
            f"{path}: repeated sample names: {some_of(repeated, len(repeated))}; give each array its own "
            "name, and technical replicates the same replicate_group"
        )
    return Sheet(path, renamed, shared)
