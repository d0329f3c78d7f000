"""Result tables and evaluation folders, as docs/evaluation.md specifies them."""

import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from betamend.errors import BetamendError
from betamend.frame import Array, Columns, columns_of, data_frame, values_of
from betamend.parallel import map_in_threads
from betamend.staging import staged_folder

if TYPE_CHECKING:
    import pandas as pd

SUMMARY_COLUMNS = ["method", "design", "metric", "value"]

# The table that only one kind of evaluation has tells whose folder it is.
_OWN_TABLE = {"bias": "densities", "replicates": "groups", "standards": "levels", "signal": "enrichment"}
# A row for each probe makes these large: they are compressed, and read only on request.
_PER_PROBE = ("probes", "probe_pairs")
_TEXT_COLUMNS = (
    *("against", "alternative", "chrom", "design", "group", "kind", "method", "metric", "note", "other"),
    *("probe_id", "sample", "set", "status", "test", "type1", "type2", "unit"),
)
_MISSING = "NA"
_DIGITS = 9  # all that float32 beta values can carry
_ROWS_AT_ONCE = 20_000
_GZIP = 16 + 9  # zlib's window bits for a header without a time, and the window that packs digits best
# Leading apostrophes are included, so that the guard can always be taken off again.
_FORMULA_START = r"'*[=+\-@\t\r]"
# A sheet's -0.5 or +/- is no formula, and with an apostrophe R and pandas would misread its column.
_NUMBER_OR_SIGNS = r"^([+-]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?%?|[+/-]+)$"
_NAME_COLUMNS = ("sample", "other")  # spelt exactly as in the header of an exported table


def as_plain_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if re.match(_FORMULA_START, text) else text


def write_table(path: Path, table: Columns, *, threads: int | None = 1) -> None:
    """Write to a staged path; gzipped if its name ends in .gz."""
    import polars as pl  # it writes a row per probe ten times faster than pandas
    from isal import isal_zlib

    def cells(text: pl.Series) -> pl.Series:
        """Quoted here, since polars would also write empty text as two quotes."""
        if not text.str.contains(f'^{_FORMULA_START}|["\t\r\n]').any():
            return text
        guarded = text.str.replace(f"^({_FORMULA_START})", "'${1}")
        if text.name not in _NAME_COLUMNS:
            guarded = text.zip_with(text.str.contains(_NUMBER_OR_SIGNS), guarded)
        escaped = guarded.str.replace_all('"', '""', literal=True)
        return escaped.str.replace(r'(?s)^(.*["\t\r\n].*)$', '"${1}"')

    def series(name: str, column: Array) -> pl.Series:
        if column.dtype.kind == "f":
            numbers = pl.Series(name, column, nan_to_null=True)
            return numbers.round_sig_figs(_DIGITS) if column.dtype == "float64" else numbers
        if column.dtype.kind in "biu":
            return pl.Series(name, column.astype(int))
        return cells(pl.Series(name, column.tolist(), pl.String))

    def piece(start: int) -> bytes:
        part, text = slice(start, start + _ROWS_AT_ONCE), io.BytesIO()
        rows = pl.DataFrame([series(name, values_of(column[part])) for name, column in named])
        rows.write_csv(
            text, separator="\t", null_value=_MISSING, include_header=not start, quote_style="never"
        )
        return isal_zlib.compress(text.getvalue(), 1, _GZIP) if path.suffix == ".gz" else text.getvalue()

    named = list(zip(cells(pl.Series(list(table), dtype=pl.String)), table.values(), strict=True))
    starts = range(0, max(len(named[0][1]), 1), _ROWS_AT_ONCE)
    with path.open("wb") as file:
        file.writelines(map_in_threads(piece, starts, threads=threads))


def read_table(path: Path) -> "pd.DataFrame":
    """Read a result table. Names such as `007` or `NA` stay text, and all else is numbers."""
    import pandas as pd

    try:
        numeric = pd.read_csv(path, sep="\t", nrows=0).columns.difference(list(_TEXT_COLUMNS))
        text, missing = dict.fromkeys(_TEXT_COLUMNS, str), {name: [_MISSING] for name in numeric}
        table = pd.read_csv(path, sep="\t", dtype=text, na_values=missing, keep_default_na=False)
        for name in table.columns:
            if name in _TEXT_COLUMNS:
                table[name] = table[name].astype(str).str.replace(f"^'({_FORMULA_START})", r"\1", regex=True)
            else:
                table[name] = pd.to_numeric(table[name])
    except (ValueError, EOFError) as error:
        raise BetamendError(f"{path}: this result table is damaged ({error}); evaluate again") from error
    return table


def sentence(metrics: str, note: str) -> str:
    """A row of notes.tsv as one line."""
    return note if metrics == "all" else f"{metrics}: {note}"


@dataclass(frozen=True)
class Evaluation:
    """The tables of one evaluation, named as their files are."""

    kind: str  # bias, replicates, standards or signal
    columns: Mapping[str, Columns]

    @cached_property
    def tables(self) -> Mapping[str, "pd.DataFrame"]:
        """A tool that only writes its results never asks for these, and so need not load pandas."""
        return {name: data_frame(columns) for name, columns in self.columns.items()}

    @property
    def figures(self) -> list[tuple[str, str, str, float]]:
        """The summary's rows."""
        return list(self._rows("summary", SUMMARY_COLUMNS))

    @property
    def notes(self) -> list[str]:
        """What was left out, and why."""
        return list(starmap(sentence, self._rows("notes", ("metric", "note"))))

    def _rows(self, table: str, names: Iterable[str]) -> Iterable[Any]:
        return zip(*(values_of(self.columns[table][name]).tolist() for name in names), strict=True)

    def without_probes(self) -> Self:
        return type(self)(
            self.kind, {name: table for name, table in self.columns.items() if name not in _PER_PROBE}
        )

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read a folder, except for its per-probe tables."""
        tables = {path.stem: path for path in sorted(folder.glob("*.tsv"))}
        kinds = [kind for kind, name in _OWN_TABLE.items() if name in tables]
        if len(kinds) != 1 or not {"summary", "statuses", "tests", "notes"} <= set(tables):
            raise BetamendError(f"{folder}: this is not a folder written by one of the evaluate-* tools")
        return cls(kinds[0], {name: columns_of(read_table(path)) for name, path in tables.items()})


def write_tables(evaluation: Evaluation, folder: Path, *, threads: int | None) -> None:
    """Write into a folder that is already staged."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in evaluation.columns.items():
        write_table(folder / f"{name}.tsv{'.gz' if name in _PER_PROBE else ''}", table, threads=threads)


def write_evaluation(
    evaluation: Evaluation, folder: Path, *, inputs: Iterable[Path], threads: int | None
) -> None:
    with staged_folder(folder, tool=f"evaluate-{evaluation.kind}", inputs=inputs) as staged:
        write_tables(evaluation, staged, threads=threads)
