"""Make result tables from rows, or from arrays with an axis for samples, one for methods and so on."""

from collections.abc import Mapping, Sequence

import numpy as np

from betamend.frame import Array, Mask, as_text

Axis = Array | Sequence[str] | Mapping[str, Array]


def long_table(axes: Mapping[str, Axis], where: Mask | None = None, **values: Array) -> dict[str, Array]:
    """Unfold arrays into a row for each combination of their axes, or for those `where` it is wanted.

    An axis is a column of labels, or a mapping of several such columns.
    """
    labels = [axis if isinstance(axis, Mapping) else {name: axis} for name, axis in axes.items()]
    shape = tuple(len(next(iter(columns.values()))) for columns in labels)
    cells = np.nonzero(np.broadcast_to(True if where is None else where, shape))
    table = {
        name: _column(column)[positions]
        for columns, positions in zip(labels, cells, strict=True)
        for name, column in columns.items()
    }
    return table | {name: _column(np.broadcast_to(array, shape)[cells]) for name, array in values.items()}


def table_of_rows(names: Sequence[str], rows: Sequence[Sequence[object]]) -> dict[str, Array]:
    columns = map(_column, zip(*rows, strict=True)) if rows else [as_text([])] * len(names)
    return dict(zip(names, columns, strict=True))


def _column(values: Array | Sequence[object]) -> Array:
    """Flags become 0 or 1, as they come back from a file."""
    column = np.asarray(values)
    if column.dtype.kind == "U":
        return as_text(column)
    return column.astype(int) if column.dtype == bool else column
