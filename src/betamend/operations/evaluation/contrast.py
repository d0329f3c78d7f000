"""Which samples stand on which side of a two-group comparison."""

from dataclasses import dataclass

import numpy as np

from betamend.errors import NotApplicableError, some_of
from betamend.frame import Array, Columns, Indices, Mask
from betamend.operations.evaluation.comparison import Comparison
from betamend.operations.evaluation.findings import Findings
from betamend.operations.evaluation.long_tables import table_of_rows
from betamend.options.evaluation import SignalOptions

ALL, DISCOVERY, VALIDATION = "all", "discovery", "validation"


@dataclass(frozen=True)
class Contrast:
    groups: list[str]  # differences are the second minus the first
    side: Array  # of each sample: 0, 1, or -1 if it takes no part
    sets: dict[str, Mask]  # the samples of ALL and, if the sheet has both, of DISCOVERY and VALIDATION

    def units(self, comparison: Comparison) -> list[Indices]:
        """The samples of each DNA that takes part."""
        units = (rows[self.side[rows] >= 0] for rows in comparison.samples_by_unit)
        return [rows for rows in units if len(rows)]

    def units_by_side(self, comparison: Comparison, name: str) -> list[Indices]:
        """The unit of each usable sample on either side of a set."""
        counted = self.sets[name] & comparison.ordinary.any(axis=1)
        return [comparison.units[counted & (self.side == side)] for side in (0, 1)]

    def table(self, comparison: Comparison) -> Columns:
        rows = [
            (name, group, len(units), len(np.unique(units)))
            for name in self.sets
            for group, units in zip(self.groups, self.units_by_side(comparison, name), strict=True)
        ]
        return table_of_rows(("set", "group", "n_samples", "n_units"), rows)


def find_contrast(comparison: Comparison, options: SignalOptions, findings: Findings) -> Contrast:
    values = comparison.column(options.contrast, "tells the two groups to compare")
    values = np.where(comparison.is_control, "", values)
    groups = _two_groups(sorted(set(values.tolist()) - {""}), options)
    side = np.select([values == group for group in groups], [0, 1], -1)
    if (on_both := _sharing_a_unit(comparison, side == 0) & _sharing_a_unit(comparison, side == 1)).any():
        names = some_of(comparison.obs.index[on_both], on_both.sum())
        findings.note("all", f"replicates of one DNA that stand in both groups are left out: {names}")
        side[on_both] = -1
    sets = {ALL: side >= 0}
    discovery, validation = (
        sets[ALL] & (comparison.obs.text("set") == name) for name in (DISCOVERY, VALIDATION)
    )
    if (seen := validation & _sharing_a_unit(comparison, discovery)).any():
        names = some_of(comparison.obs.index[seen], seen.sum())
        findings.note("n_validated", f"replicates of discovery samples validate nothing: {names}")
    split = Contrast(groups, side, sets | {DISCOVERY: discovery, VALIDATION: validation & ~seen})
    if not all(map(len, split.units_by_side(comparison, ALL))):
        raise NotApplicableError(f"one of the groups {groups[0]!r} and {groups[1]!r} has no usable sample")
    if all(_can_test(split.units_by_side(comparison, name)) for name in (DISCOVERY, VALIDATION)):
        return split
    findings.note(
        ("n_discovered", "n_validated", "ppv"),
        "needs a column 'set' that puts both groups, and at least three independent samples, "
        "into each of discovery and validation",
    )
    return Contrast(groups, side, sets)


def _can_test(sides: list[Indices]) -> bool:
    sizes = [len(np.unique(units)) for units in sides]
    return min(sizes) >= 1 and sum(sizes) >= 3


def _two_groups(found: list[str], options: SignalOptions) -> list[str]:
    column, listed = options.contrast, some_of(found, len(found), shown=8) or "control DNAs"
    if absent := [name for name in options.compared if name not in found]:
        raise NotApplicableError(f"--compare names {absent[0]!r}, but the column {column!r} holds {listed}")
    if len(found) < 2:
        raise NotApplicableError(f"two groups are needed, but the column {column!r} holds only {listed}")
    if len(found) > 2 and not options.compared:
        raise NotApplicableError(
            f"the column {column!r} holds {len(found)} groups ({listed}); choose two by --compare A,B"
        )
    return options.compared or found


def _sharing_a_unit(comparison: Comparison, samples: Mask) -> Mask:
    """These samples and their replicates."""
    return np.isin(comparison.units, comparison.units[samples])
