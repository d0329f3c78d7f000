"""What the columns and cells of a sample sheet mean."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from betamend.errors import BetamendError, some_of
from betamend.formats.idat_names import GREEN, RED, file_name, stem_and_channel, stem_of
from betamend.formats.sheet_join import SheetRow
from betamend.formats.spelling import fraction_in, is_missing, spelling

# Role -> its column names in order of preference, in any letter case and punctuation.
IDENTIFYING = {
    "name": "sample Sample_Name sample_id",
    "barcode": "Sentrix_ID SentrixBarcode_A Sentrix_Barcode Slide Slide_ID",
    "position": "Sentrix_Position SentrixPosition_A Array Array_ID",
    "basename": "Basename",
    GREEN: "idat_green idat_grn",
    RED: "idat_red",
    "accession": "GSM_ID geo_accession GSM",
    "folder": "idat_folder",
    "inner_sheet": "illumina_sample_sheet",
}
_DESCRIBING = {
    "replicate_group": "replicate_group",
    "group": "group Sample_Group",
    "set": "set",
    "expected_level": "expected_level",
}
_SPELLINGS = {role: list(map(spelling, names.split())) for role, names in (IDENTIFYING | _DESCRIBING).items()}
KNOWN_COLUMNS = {name for names in _SPELLINGS.values() for name in names}
ROW_NAMES = "row_names"
# The importers write these themselves, so a sheet's own get a prefix.
_RESERVED = {"status", "masked_share", "median_meth", "median_unmeth"}
_RESERVED |= {"bisulfite_conversion", "negative_median"}
# Elsewhere these mark an empty cell, but they also name groups: untreated, a knockout, receptor-negative.
_GROUP_NAMES = ("none", "null", "-")


def columns_by_role(names: Sequence[str]) -> dict[str, list[str]]:
    spelled = {spelling(name): name for name in reversed(names)}
    found = {role: [spelled[n] for n in known if n in spelled] for role, known in _SPELLINGS.items()}
    return {role: columns for role, columns in found.items() if columns}


def _is_filled(cell: str, role: str) -> bool:
    if role == "group" and cell.lower() in _GROUP_NAMES:
        return True
    return not is_missing(cell) and cell != "character(0)"  # minfi's Basename where it found no file


@dataclass(frozen=True)
class Record:
    """One line's cells, and what they say."""

    place: str
    cells: Mapping[str, str]
    roles: Mapping[str, list[str]]

    def value(self, role: str) -> str:
        cells = (self.cells[column] for column in self.roles.get(role, ()))
        return next((cell for cell in cells if _is_filled(cell, role)), "")

    def row(self) -> SheetRow:
        names = [self.cells[column] for column in self.roles.get("name", ()) if self.cells[column]]
        row = SheetRow(
            name=names[0] if names else "",
            aliases=tuple(filter(None, (*names[1:], self.value("accession")))),
            array=self._array(),
            files=self._files(),
            folder="",
            cells=self._carried(),
        )
        if not row.identifiers:
            raise BetamendError(
                f"{self.place} does not say which sample it is; fill in a column 'sample', "
                "or Sentrix_ID and Sentrix_Position, or Basename"
            )
        return row

    def _array(self) -> str:
        barcode, position = self.value("barcode"), self.value("position")
        if re.fullmatch(r"\d([.,]\d+)?E\+\d+", barcode, re.IGNORECASE):
            raise BetamendError(
                f"{self.place}: the barcode {barcode} lost digits when a spreadsheet such as Excel saved it "
                "as a number; enter the barcodes again in a column formatted as text"
            )
        if re.fullmatch(r"R\d\dC\d\d", position, re.IGNORECASE):
            position = position.upper()
        return f"{barcode.removesuffix('.0')}_{position}" if barcode and position else ""

    def _files(self) -> tuple[str, ...]:
        files = {channel: self.value(channel) for channel in (GREEN, RED) if self.value(channel)}
        stem = stem_of(next(iter(files.values()), ""))
        for channel, written in files.items():
            if stem_and_channel(file_name(written)) != (stem, channel):
                raise BetamendError(
                    f"{self.place}: {some_of(files.values(), len(files))} must be one array's files, named "
                    "STEM_Grn.idat in the green column and STEM_Red.idat in the red one"
                )
        basename = self.value("basename")
        if basename.startswith('c("'):
            raise BetamendError(f"{self.place}: Basename lists several arrays, {basename}; keep one of them")
        return tuple(files.values()) or ((basename,) if basename else ())

    def _carried(self) -> dict[str, str]:
        described = {role: self._described(role) for role in _DESCRIBING if role in self.roles}
        own = {
            role: self.roles[role][0] for role in described if spelling(self.roles[role][0]) == spelling(role)
        }
        others = {
            f"sheet_{name}" if name in _RESERVED else name: cell
            for name, cell in self.cells.items()
            if name not in own.values() and name.lower() not in ("sample", ROW_NAMES)
        }
        return others | described

    def _described(self, role: str) -> str:
        text = self.value(role)
        if text and role == "set" and (text := text.lower()) not in ("discovery", "validation"):
            raise BetamendError(
                f"{self.place}: set is {text!r}, but must be discovery, validation or empty; "
                "rename the column if it means something else"
            )
        return self._level(text) if text and role == "expected_level" else text

    def _level(self, text: str) -> str:
        if (level := fraction_in(text)) is not None and 0 <= level <= 1:
            return f"{level:g}"
        raise BetamendError(
            f"{self.place}: expected_level is {text!r}, but must be from 0 to 1 for a control DNA "
            "(0.5 for half methylated), or empty"
        )
