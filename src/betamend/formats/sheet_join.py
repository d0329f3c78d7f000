"""Match a sample sheet's rows to the samples in the data."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from betamend.errors import BetamendError, some_of
from betamend.formats.idat_names import stem_of
from betamend.frame import Frame, as_text

log = logging.getLogger(__name__)

_MOST_NAMED = 20


@dataclass(frozen=True)
class SheetRow:
    name: str  # empty if the sheet gives none; the sample then keeps the one that it has in the data
    aliases: tuple[str, ...]  # further names, and the GEO accession
    array: str  # barcode_position
    files: tuple[str, ...]  # IDAT paths or a Basename, as written
    folder: str  # where to look for its IDATs, as written
    cells: Mapping[str, str]  # what goes into `obs`

    @property
    def stem(self) -> str:
        return stem_of(self.files[0]) if self.files else ""

    @property
    def identifiers(self) -> list[str]:
        return [text for text in (self.name, self.stem, self.array, *self.aliases) if text]


@dataclass(frozen=True)
class Sheet:
    path: Path
    rows: Sequence[SheetRow]
    shared_names: Sequence[str]  # the rows that had these go by their arrays

    def absent_from(self, names: Sequence[str]) -> list[str]:
        """What the rows call those samples that are not among `names`."""
        return _absent(self, _match(names, self, _FOR_TABLES))

    def listed_among(self, stems: Sequence[str]) -> set[str]:
        """Those IDAT file stems that have a row."""
        return set(_match(stems, self, _FOR_IDATS))


def _barcode_and_position(text: str) -> str:
    found = re.search(r"(?:^GSM\d+_|^|\D(?=\d{9}))(\d+)[_.-](R\d\dC\d\d)", text, re.IGNORECASE)
    return f"{found[1]}_{found[2].upper()}" if found else ""


def _accession(text: str) -> str:
    return found[0].upper() if (found := re.match(r"GSM\d+(?![a-z\d])", text, re.IGNORECASE)) else ""


def _as_r_reads_it(text: str) -> str:
    return re.sub(r"^(?=\d)", "X", re.sub(r"[^\w.]", ".", text))


# A way to match: what to take from a row, and the key that it and a sample's name must share. Best first.
_Rule = tuple[Callable[[SheetRow], Iterable[str]], Callable[[str], str]]
_BY_NAME: list[_Rule] = [(lambda row: [row.name], str), (lambda row: row.identifiers, str)]
_BY_ARRAY: list[_Rule] = [
    (lambda row: [row.stem], str),
    (lambda row: [row.stem or row.array], _barcode_and_position),
]
_LOOSELY: list[_Rule] = [
    (lambda row: row.identifiers, key) for key in (_barcode_and_position, _accession, _as_r_reads_it)
]
_FOR_TABLES = _BY_NAME + _BY_ARRAY + _LOOSELY
_FOR_IDATS = _BY_ARRAY + _BY_NAME + _LOOSELY  # a sheet may swap two files' names


def join_sheet(obs: Frame, sheet: Sheet, *, batch: bool = False, idats: bool = False) -> Frame:
    """`obs` with the sheet's names and columns. Its rows stay, in their order, whether matched or not.

    In one `batch` of many, rows without a sample are no news. With `idats`, the names are file stems.
    """
    names = obs.index.tolist()
    matches = _match(names, sheet, _FOR_IDATS if idats else _FOR_TABLES)
    _report_unmatched(names, matches, sheet, batch=batch)
    if shared := sheet.shared_names:
        log.warning(
            "%s: arrays that share a name (%s) are named by barcode and position; "
            "if they are technical replicates, give them the same replicate_group",
            *(sheet.path, some_of(shared, len(shared))),
        )
    rows = [sheet.rows[matches[name]] if name in matches else None for name in names]
    columns = {
        column: as_text(
            [
                row.cells.get(column, "") if row else old
                for row, old in zip(rows, obs.text(column), strict=True)
            ]
        )
        for column in dict.fromkeys(column for row in sheet.rows for column in row.cells)
    }
    index = as_text([(row and row.name) or name for row, name in zip(rows, names, strict=True)])
    return Frame(index, obs.with_columns(columns).columns)


def _match(names: Sequence[str], sheet: Sheet, rules: Sequence[_Rule]) -> dict[str, int]:
    """Each sample's row number. A key that several rows have decides nothing."""
    matches: dict[str, int] = {}
    for texts_of, key_of in rules:
        keyed = {(key_of(text), number) for number, row in enumerate(sheet.rows) for text in texts_of(row)}
        counts, taken = Counter(key for key, _ in keyed), set(matches.values())
        free = {key: number for key, number in keyed if key and counts[key] == 1 and number not in taken}
        claimed: dict[int, str] = {}
        for name in names:
            if name in matches or (number := free.get(key_of(name))) is None:
                continue
            if claimed.setdefault(number, name) != name:
                raise BetamendError(
                    f"{sheet.path}: the row of {sheet.rows[number].identifiers[0]!r} fits both "
                    f"{claimed[number]!r} and {name!r}; give each its own row, under its full name"
                )
            matches[name] = number
        if len(matches) == len(names):
            break
    return matches


def _absent(sheet: Sheet, matches: Mapping[str, int]) -> list[str]:
    used = set(matches.values())
    return [row.identifiers[0] for number, row in enumerate(sheet.rows) if number not in used]


def _report_unmatched(names: Sequence[str], matches: Mapping[str, int], sheet: Sheet, *, batch: bool) -> None:
    unlisted = [name for name in names if name not in matches]
    absent = _absent(sheet, matches)
    if not (matches or batch):
        raise BetamendError(
            f"{sheet.path}: no row matches a sample: the sheet has {some_of(absent, len(absent), shown=3)}, "
            f"the data {some_of(unlisted, len(unlisted), shown=3)}. Put the data's names in a column "
            "'sample', or give Sentrix_ID and Sentrix_Position, or Basename"
        )
    if unlisted:
        listed = some_of(unlisted, len(unlisted), shown=_MOST_NAMED)
        log.warning("%s: has no row for %s; kept without the sheet's columns", sheet.path, listed)
    if absent and not batch:
        log.warning("%s: found no data for %s", sheet.path, some_of(absent, len(absent), shown=_MOST_NAMED))
