"""The table of known values, such as those from pyrosequencing."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from betamend.errors import BetamendError, some_of
from betamend.formats.spelling import fraction_in, is_missing, spelling
from betamend.formats.text import find_header, read_all, read_rows
from betamend.frame import Array, Floats, Indices, as_text
from betamend.names import positions

MOST_BYTES = 16 << 20

_COLUMNS = [spelling(name) for name in ("sample", "probe_id", "beta")]


@dataclass(frozen=True)
class KnownValues:
    path: Path
    samples: list[str]
    probes: list[str]
    beta: Floats

    def locate(self, samples: Array, probes: Array) -> list[Indices]:
        """Each row's place among a study's samples and among its probes, or -1. Refuses another study's."""
        places = []
        for kind, names, present in (("samples", self.samples, samples), ("probes", self.probes, probes)):
            places.append(positions(as_text(names), present))
            if (places[-1] < 0).all():
                absent = dict.fromkeys(names)
                raise BetamendError(
                    f"{self.path}: the matrices lack the {kind} {some_of(absent, len(absent))}; "
                    f"use their names, such as {present[0]!r}"
                )
        if (np.minimum(*places) < 0).all():
            raise BetamendError(f"{self.path}: no row names both a sample and a probe that the matrices have")
        return places


def read_known(path: Path) -> KnownValues:
    """Rows without a value are passed over."""
    data = read_all(path, most_bytes=MOST_BYTES)
    header = find_header(data, lambda names: set(_COLUMNS) <= set(map(spelling, names)))
    if header is None:
        raise BetamendError(
            f"{path}: known values need the columns sample, probe_id and beta, a row for each"
        )
    names = [spelling(name) for name in header.names]
    if any(names.count(name) > 1 for name in _COLUMNS):
        raise BetamendError(
            f"{path}: one of the columns sample, probe_id and beta is there twice; remove one"
        )
    rows = list(read_rows(data, header, path))
    if all(len(cells) == len(names) + 1 and cells[0].isdecimal() and cells[-1] for _, cells in rows):
        names.insert(0, "")  # R's write.table gives the row numbers no heading
    values: dict[tuple[str, str], float] = {}
    for line, cells in rows:
        place = f"{path}: line {line}"
        if any(cells[len(names) :]):
            raise BetamendError(f"{place} has {len(cells)} cells under {len(names)} column names")
        row = dict(zip(names, cells, strict=False))
        sample, probe, text = (row.get(name, "") for name in _COLUMNS)
        if is_missing(text):
            continue
        if not (sample and probe):
            raise BetamendError(
                f"{place} has a value but no {'probe_id' if sample else 'sample'}; fill it in"
            )
        if (sample, probe) in values:
            raise BetamendError(
                f"{place} repeats sample {sample!r} at {probe!r}; give one value, such as the mean"
            )
        values[sample, probe] = _beta(text, place)
    if not values:
        raise BetamendError(f"{path}: the table has a header but no values")
    return KnownValues(
        path, [key[0] for key in values], [key[1] for key in values], np.array(list(values.values()))
    )


def _beta(text: str, place: str) -> float:
    if (beta := fraction_in(text)) is None or not 0 <= beta <= 1:
        remedy = "; divide percentages by 100" if beta and 1 < beta <= 100 else ", or empty"
        raise BetamendError(f"{place}: beta is {text!r}, but must be from 0 to 1{remedy}")
    return beta
