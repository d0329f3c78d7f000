"""An open table, whatever its format, and the limits on its size."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from betamend.errors import BetamendError
from betamend.forks import Result
from betamend.formats.tables.columns import Columns, Role
from betamend.frame import Array, Floats, Indices

MOST_PROBES = 5_000_000
MOST_SAMPLES = 1_000_000
MOST_TEXT = 8 << 40


@dataclass(frozen=True)
class Block:
    """Some probes of all the table's samples, or all probes of some."""

    samples: list[str]
    probes: list[str]
    values: Mapping[Role, Floats]  # samples x probes
    place: Callable[[Role, int, int], str]  # where in the file a sample's value for a probe stands


class BlockMap(Protocol):
    def __call__(self, work: Callable[[Block], Result], threads: int | None, /) -> Iterator[Result]:
        """Pass a table's blocks through `work` once, in order and as by `map_in_order`."""


@dataclass(frozen=True)
class Table:
    path: Path
    layout: str  # for the user
    columns: Columns
    samples: list[str]  # of every block, if each brings new probes; empty if each brings new samples
    map_blocks: BlockMap
    characteristics: Mapping[str, Array] = field(default_factory=dict)  # text, for each sample
    note: str = ""  # what the table says of its own processing


def check_size(path: Path, *, samples: int = 0, probes: int = 0) -> None:
    for count, most, what in ((samples, MOST_SAMPLES, "samples"), (probes, MOST_PROBES, "probes")):
        if count > most:
            raise BetamendError(f"{path}: more than the limit of {most:,} {what}")


def select(numbers: Floats, columns: Indices) -> Floats:
    """These columns of `numbers`, without a copy where they are adjacent. Column -1 is all missing."""
    if columns[0] >= 0 and (np.diff(columns) == 1).all():
        return numbers[:, columns[0] : columns[-1] + 1]
    chosen = numbers.take(columns, axis=1)
    chosen[:, columns < 0] = np.nan
    return chosen
