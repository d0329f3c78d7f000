"""A minimal table of named columns. Importing pandas would double the run time of a small task."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

TEXT = np.dtypes.StringDType()


def as_text(values: Sequence[str] | Array) -> Array:
    return np.asarray(values, dtype=TEXT)


def is_text(column: Array) -> bool:
    return column.dtype.kind == "T"


@dataclass(frozen=True)
class Labels:
    """A text column with few distinct values: `codes` index `names`, and -1 means none."""

    codes: Array
    names: tuple[str, ...]

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        """Encode texts, with names in sorted order and empty text as none."""
        values = texts.tolist() if isinstance(texts, np.ndarray) else list(texts)
        names = tuple(sorted(set(values) - {""}))
        code_of = {"": -1} | {name: code for code, name in enumerate(names)}
        return cls(np.fromiter(map(code_of.__getitem__, values), np.int32, len(values)), names)

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(self.codes[rows], self.names)

    def __len__(self) -> int:
        return len(self.codes)

    def equals(self, name: str) -> Mask:
        matches: Mask = self.codes == (self.names.index(name) if name in self.names else -2)
        return matches

    def text(self) -> Array:
        return as_text([*self.names, ""])[self.codes]


Column = Array | Labels
Columns = Mapping[str, Column]


def values_of(column: Column) -> Array:
    return column.text() if isinstance(column, Labels) else column


@dataclass(frozen=True)
class Frame:
    """Named rows and columns. A missing number is NaN and missing text is empty."""

    index: Array
    columns: Columns = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.index)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Array:
        return values_of(self.columns[name])

    def text(self, name: str) -> Array:
        """The column as text; all empty if there is no such column."""
        if name not in self:
            return np.full(len(self), "", dtype=TEXT)
        column = self[name]
        if column.dtype.kind == "f":
            return np.where(np.isnan(column), "", column.astype(TEXT))
        return as_text(column)

    def labels(self, name: str) -> Labels:
        """The column as labels; all none if there is no such column."""
        column = self.columns.get(name)
        # anndata saves empty text as a label like any other.
        return column if isinstance(column, Labels) and "" not in column.names else Labels.of(self.text(name))

    def take(self, rows: Array | slice) -> Self:
        return type(self)(self.index[rows], {name: column[rows] for name, column in self.columns.items()})

    def with_columns(self, columns: Columns) -> Self:
        return type(self)(self.index, {**self.columns, **columns})

    @classmethod
    def concatenate(cls, frames: Sequence[Self]) -> Self:
        """Stack frames. A column that some of them lack is missing in their rows."""
        names = dict.fromkeys(name for frame in frames for name in frame.columns)
        columns = {name: _stack_column(frames, name) for name in names}
        return cls(np.concatenate([frame.index for frame in frames]), columns)

    @classmethod
    def from_pandas(cls, table: "pd.DataFrame") -> Self:
        return cls(as_text(table.index.to_numpy(object)), columns_of(table))

    def to_pandas(self, *, categorical: bool = True) -> "pd.DataFrame":
        columns = self.columns if categorical else {name: self[name] for name in self.columns}
        return data_frame(columns, self.index.astype(object))


def columns_of(table: "pd.DataFrame") -> Columns:
    return {str(name): _from_series(series) for name, series in table.items()}


def data_frame(columns: Columns, index: Array | None = None) -> "pd.DataFrame":
    import pandas as pd

    def convert(column: Column) -> "Array | pd.Categorical[str]":
        if isinstance(column, Labels):
            return pd.Categorical.from_codes(column.codes, pd.Index(column.names))
        return column.astype(object) if is_text(column) else column

    return pd.DataFrame({name: convert(column) for name, column in columns.items()}, index=index)


def _from_series(series: "pd.Series") -> Column:
    if series.dtype == "category":
        return Labels(series.cat.codes.to_numpy(), tuple(map(str, series.cat.categories)))
    if series.dtype.kind in "biuf":
        return series.to_numpy(float, na_value=np.nan) if series.hasnans else np.asarray(series)
    return as_text(series.to_numpy(object, na_value=""))


def _stack_column(frames: Sequence[Frame], name: str) -> Array:
    if any(name in frame and is_text(frame[name]) for frame in frames):
        return np.concatenate([frame.text(name) for frame in frames])
    return np.concatenate([frame[name] if name in frame else np.full(len(frame), np.nan) for frame in frames])
