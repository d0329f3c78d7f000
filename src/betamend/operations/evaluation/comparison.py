"""Several matrices of one study side by side: their names, their shared samples and probes, their values."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, reduce
from importlib import import_module
from itertools import pairwise, starmap
from pathlib import Path
from typing import TypeVar

import numpy as np

from betamend.errors import BetamendError, NotApplicableError, UsageError, some_of
from betamend.formats.sheet import join_sheet, read_sheet
from betamend.frame import Array, Floats, Frame, Indices, Labels, Mask, is_text
from betamend.names import positions, refuse_repeats, storable
from betamend.options.evaluation import ReplicateOptions
from betamend.options.methods import RAW
from betamend.parallel import default_threads, map_in_order, with_progress
from betamend.probes import Probes
from betamend.samples import OK, STATUS, expected_levels, statuses
from betamend.store.matrix import Matrix, Source, open_matrices

log = logging.getLogger(__name__)

Result = TypeVar("Result")

DEFAULT_REPLICATES = ReplicateOptions()

_BLOCK = 32_768  # probes at a time, so that per-probe sums stay small however many samples there are
_MOST_BLOCK_THREADS = 4  # each holds its own sums for every method


@dataclass(frozen=True)
class Aligned:
    """A matrix, and where the shared samples and probes lie in it."""

    matrix: Matrix
    rows: Indices
    columns: Indices | None  # None if its probes are exactly the shared ones

    def read(self, sample: int, probes: slice) -> Floats:
        rows = slice(self.rows[sample], self.rows[sample] + 1)
        if self.columns is None:
            return self.matrix.read_block(rows, probes).reshape(-1)
        columns = self.columns[probes]
        first = columns.min()
        span = self.matrix.read_block(rows, slice(first, columns.max() + 1))
        values: Floats = span[0, columns - first]
        return values


@dataclass(frozen=True)
class Comparison:
    """Samples and probes are numbered as in `obs` and `probes`, and methods as in `names`."""

    names: list[str]
    aligned: list[Aligned]
    obs: Frame
    probes: Probes
    replicates: ReplicateOptions
    omissions: list[str]  # samples and probes that not every matrix has

    @cached_property
    def statuses(self) -> Array:
        """Samples x methods, as are `fitted` and `used`."""
        return np.stack([statuses(each.matrix.obs)[each.rows] for each in self.aligned], axis=1)

    @cached_property
    def fitted(self) -> Mask:
        fitted: Mask = self.statuses == OK
        return fitted

    @cached_property
    def is_control(self) -> Mask:
        return ~np.isnan(expected_levels(self.obs))

    @cached_property
    def used(self) -> Mask:
        """The samples that a method's averages rest on.

        These are the same for all methods, or else one could look good by failing on the hard samples.
        But a method that failed on most samples takes none from the others, nor does a failure on a control.
        """
        ordinary = self.fitted[~self.is_control]
        shared = np.asarray(self.fitted[:, 2 * ordinary.sum(axis=0) > len(ordinary)].all(axis=1))
        if not shared[~self.is_control].any():
            return self.fitted
        used: Mask = self.fitted & (shared | self.is_control)[:, np.newaxis]
        return used

    @cached_property
    def ordinary(self) -> Mask:
        """As `used`, without the control DNAs."""
        ordinary: Mask = self.used & ~self.is_control[:, np.newaxis]
        return ordinary

    @cached_property
    def uncorrected(self) -> int | None:
        """The method from which the others started, if it is among them."""
        raw = [number for number, each in enumerate(self.aligned) if each.matrix.provenance.method == RAW]
        return min(raw, key=lambda number: self.names[number] != RAW, default=None)

    @cached_property
    def units(self) -> Indices:
        """A number for each sample, which only technical replicates share."""
        groups = Labels.of(self.obs.text(self._column_like(self.replicates.group_by)))
        return np.where(groups.codes < 0, len(groups.names) + np.arange(len(groups)), groups.codes)

    @cached_property
    def samples_by_unit(self) -> list[Indices]:
        order = np.argsort(self.units, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.units[order])) + 1)

    def column(self, name: str, purpose: str) -> Array:
        """A sheet column as text, whatever the letter case of its name."""
        values = self.obs.text(self._column_like(name))
        if not (values != "").any():
            others = [
                other
                for other in self.obs.columns
                if other != STATUS and is_text(self.obs[other]) and (self.obs[other] != "").any()
            ]
            hint = f" (the samples have {some_of(others, len(others), shown=8)})" if others else ""
            raise NotApplicableError(
                f"no sample has a value for {name!r}, which {purpose}; "
                f"give a sheet with that column by --samples{hint}"
            )
        return values

    def _column_like(self, name: str) -> str:
        alike = (other for other in self.obs.columns if other.lower() == name.lower())
        return name if name in self.obs else next(alike, name)

    def read(self, sample: int, probes: slice = slice(None)) -> dict[int, Floats]:
        """A sample under each method that fitted it. A value that one of them lacks is missing in all."""
        methods = np.flatnonzero(self.fitted[sample]).tolist()
        values = {method: self.aligned[method].read(sample, probes) for method in methods}
        if len(values) > 1:
            missing = np.flatnonzero(reduce(np.logical_or, map(np.isnan, values.values())))
            for beta in values.values():
                beta[missing] = np.nan
        return values

    def map_blocks(
        self, work: Callable[[slice], Result], label: str, *, threads: int | None
    ) -> Iterator[tuple[slice, Result]]:
        """Work through the probes in blocks, whose size never depends on the number of threads."""
        count = -(-len(self.probes) // _BLOCK)
        if count > _MOST_BLOCK_THREADS:
            count += -count % _MOST_BLOCK_THREADS  # so that no worker idles at the end
        edges = np.linspace(0, len(self.probes), count + 1).astype(int).tolist()
        blocks = list(starmap(slice, pairwise(edges)))
        threads = min(threads or default_threads(), _MOST_BLOCK_THREADS)
        results = map_in_order(work, blocks, threads=threads, meanwhile=load_libraries)
        return zip(blocks, with_progress(results, label, len(blocks)), strict=True)


def load_libraries() -> None:
    """Those for the tests and the tables take half a second, which can pass while workers measure."""
    for name in ("scipy.special", "polars"):
        import_module(name)


def method_names(matrices: Sequence[Matrix], labels: Sequence[str]) -> list[str]:
    """What each matrix is called in results: its label, or else its method."""
    if labels and len(labels) != len(matrices):
        raise UsageError(
            f"--label must be given once for each matrix: {len(matrices)} times, not {len(labels)}"
        )
    names = [storable(label.strip()) for label in labels] or [matrix.provenance.method for matrix in matrices]
    if not (names and all(names)):
        raise UsageError("--label must not be empty" if names else "there is no matrix to evaluate")
    for number, name in enumerate(names):
        if (first := names.index(name)) < number:
            raise UsageError(
                f"{matrices[first].name} and {matrices[number].name} would both be called {name!r}; "
                "give each matrix its own name by one --label NAME for each, in their order"
            )
    return names


@contextmanager
def open_comparison(
    sources: Sequence[Source], *, sheet: Path | None, labels: Sequence[str], replicates: ReplicateOptions
) -> Iterator[Comparison]:
    """Match samples and probes by name. Their order is that of the first matrix."""
    with open_matrices(sources) as matrices:
        names, first = method_names(matrices, labels), matrices[0]
        omissions: list[str] = []
        rows = _match([matrix.obs.index for matrix in matrices], matrices, "sample", omissions)
        columns = _match([matrix.probes.ids for matrix in matrices], matrices, "probe", omissions)
        probes = first.probes if _is_all(columns[0], first) else Probes(first.probes.var.take(columns[0]))
        aligned = []
        for matrix, its_rows, its_columns in zip(matrices, rows, columns, strict=True):
            if len(differing := np.flatnonzero(matrix.probes.design[its_columns] != probes.design)):
                raise BetamendError(
                    f"{matrix.name}: the design of {some_of(probes.ids[differing], len(differing))} is not "
                    f"that in {first.name}; import both with the same manifest"
                )
            aligned.append(Aligned(matrix, its_rows, None if _is_all(its_columns, matrix) else its_columns))
        obs = _sheet_columns(aligned)
        if sheet:
            obs = _with_sheet(obs, sheet)
        yield Comparison(names, aligned, obs, probes, replicates, omissions)


def _match(lists: list[Array], matrices: list[Matrix], kind: str, omissions: list[str]) -> list[Indices]:
    """Where the names that all lists share lie in each of them."""
    if all(np.array_equal(names, lists[0]) for names in lists[1:]):
        return [np.arange(len(lists[0]))] * len(lists)
    shared = lists[0]
    for names, matrix in zip(lists, matrices, strict=True):
        refuse_repeats(names, kind, matrix.name)
        if not len(shared := shared[positions(shared, names) >= 0]):
            raise BetamendError(
                f"{matrix.name}: has no {kind} in common with the matrices before it; "
                "an evaluation compares corrections of one study"
            )
    if lacking := dict.fromkeys(name for names in lists for name in names[positions(names, shared) < 0]):
        omissions.append(f"{kind}s that not every matrix has are left out: {some_of(lacking, len(lacking))}")
        log.warning("%s", omissions[-1])
    return [positions(shared, names) for names in lists]


def _is_all(columns: Indices, matrix: Matrix) -> bool:
    return np.array_equal(columns, np.arange(len(matrix.probes)))


def _sheet_columns(aligned: list[Aligned]) -> Frame:
    """Each column from the first matrix that has it."""
    frames = [each.matrix.obs.take(each.rows) for each in aligned]
    return reduce(lambda earlier, later: later.with_columns(earlier.columns), frames)


def _with_sheet(obs: Frame, path: Path) -> Frame:
    """A sheet of some samples leaves the others out of its groups. A control DNA stays one, though."""
    levels = {"expected_level": obs.text("expected_level")}
    joined = join_sheet(Frame(obs.index, levels), read_sheet(path))
    return Frame(joined.index, obs.with_columns(joined.columns).columns)
