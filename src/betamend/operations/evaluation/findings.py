"""Collect what every evaluation reports: its summary, its tests, its notes and the samples' statuses."""

import logging
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

import numpy as np

from betamend.errors import some_of
from betamend.formats.results import SUMMARY_COLUMNS, Evaluation, sentence
from betamend.frame import Array, Columns, Floats, Indices, Labels, Mask
from betamend.metrics.moments import mean_by, mean_of
from betamend.metrics.paired_tests import FEWEST_UNITS, PairedTest, paired_t, wilcoxon
from betamend.operations.evaluation.comparison import Comparison
from betamend.operations.evaluation.long_tables import long_table, table_of_rows

log = logging.getLogger(__name__)

DESIGNS = ("I", "II", "both")

_HIGHER_IS_BETTER = ("centered_correlation", "icc")
_TESTS: dict[str, Callable[[Floats], PairedTest]] = {"paired t": paired_t, "wilcoxon": wilcoxon}
_TEST_COLUMNS = (
    *("design", "metric", "method", "against", "test", "unit", "n", "difference", "ci_low", "ci_high"),
    *("effect_size", "share_better", "alternative", "statistic", "p_value", "decides"),
)


class Findings:
    def __init__(self, kind: str, comparison: Comparison) -> None:
        self._kind, self._comparison, self._names = kind, comparison, comparison.names
        self._summary: list[tuple[int, str, str, float]] = []
        self._tests: list[tuple[object, ...]] = []
        self._notes = [("all", omission) for omission in comparison.omissions]
        self._too_few_units = False

    def note(self, metrics: str | Sequence[str], text: str, *, warn: bool = False) -> None:
        """Say why something is left out."""
        self._notes.append((metrics if isinstance(metrics, str) else ", ".join(metrics), text))
        log.log(logging.WARNING if warn else logging.INFO, "%s", sentence(*self._notes[-1]))

    def report(self, metric: str, design: str, values: Array | Sequence[float] | float) -> None:
        """Add a figure for each method, or one that holds for all. Missing figures are left out."""
        for method, value in enumerate(np.broadcast_to(values, len(self._names)).tolist()):
            if not np.isnan(value):
                self._summary.append((method, design, metric, float(value)))

    def report_mean(self, metric: str, design: str, values: Floats, used: Mask) -> None:
        """Average the `used` ones of `values`, which are observations x methods."""
        self.report(metric, design, mean_of(np.where(used, values, np.nan), axis=0))

    def report_failures(self, metric: str, samples: Mask) -> None:
        """Count the failures among the `samples` that this evaluation is about, and say what follows."""
        comparison = self._comparison
        failed = ~comparison.fitted & samples[:, np.newaxis]
        self.report(metric, "both", failed.sum(axis=0))
        for method in np.flatnonzero(failed.any(axis=0)):
            names = comparison.obs.index[failed[:, method]]
            self.note("all", f"{self._names[method]} did not fit {some_of(names, len(names))}")
        if len(dropped := comparison.obs.index[samples & (comparison.fitted & ~comparison.used).any(axis=1)]):
            self.note("all", f"to be fair, all methods' averages omit {some_of(dropped, len(dropped))}")

    def test_units(self, metric: str, design: str, values: Floats, units: Indices, unit: str = "") -> None:
        """Compare the methods on `values`, observations x methods. Each unit's observations count as one."""
        unit = unit or ("sample" if len(np.unique(units)) == len(units) else "replicate group")
        for first, second in combinations(range(len(self._names)), 2):
            per_unit = mean_by(units, values[:, first] - values[:, second], units.max(initial=0) + 1)
            n = self._test(metric, design, (first, second), per_unit, "paired t", unit, independent=True)
            self._too_few_units |= 0 < n < FEWEST_UNITS

    def test_probes(
        self,
        metric: str,
        design: str,
        values: Sequence[Floats],
        *,
        test: str = "paired t",
        unit: str = "probe",
    ) -> None:
        """The papers' tests on per-probe means. Probes are not independent, so these never decide."""
        used = self._comparison.ordinary
        for first, second in combinations(range(len(self._names)), 2):
            if np.array_equal(used[:, first], used[:, second]):
                differences = values[first] - values[second]
                self._test(metric, design, (first, second), differences, test, unit, independent=False)

    def _test(
        self,
        metric: str,
        design: str,
        methods: tuple[int, int],
        differences: Floats,
        test: str,
        unit: str,
        *,
        independent: bool,
    ) -> int:
        """Add the rows for both orders of two methods, and return the number of units."""
        differences = differences[~np.isnan(differences)]
        if not len(differences):
            return 0
        found = _TESTS[test](differences)
        higher_is_better = metric in _HIGHER_IS_BETTER
        for sign, (method, against) in ((1, methods), (-1, methods[::-1])):
            wants_higher = higher_is_better == (sign > 0)
            difference = sign * found.difference + 0.0  # never a negative zero
            self._tests.append(
                (
                    *(design, metric, self._names[method], self._names[against], test, unit, found.n),
                    *(difference, difference - found.margin, difference + found.margin),
                    sign * found.effect_size,
                    found.share_higher if wants_higher else found.share_lower,
                    "greater" if higher_is_better else "less",
                    sign * found.statistic,
                    found.p_higher if wants_higher else found.p_lower,
                    int(independent and found.n >= FEWEST_UNITS),
                )
            )
        return found.n

    def evaluation(self, used: Mask, **tables: Columns) -> Evaluation:
        """`used` says which samples the summary rests on, under each method."""
        comparison = self._comparison
        scored = used[:, used.any(axis=0)]
        if (scored != scored[:, :1]).any():
            self.note("all", "the methods' averages rest on different samples, so compare them by tests.tsv")
        if self._too_few_units:
            self.note(
                "tests", f"with fewer than {FEWEST_UNITS} independent units there are effect sizes only"
            )
        by_method = sorted(self._summary, key=lambda row: row[0])
        summary = [(self._names[method], *figure) for method, *figure in by_method]
        statuses = long_table(
            {"sample": comparison.obs.index, "method": self._names},
            status=comparison.statuses,
            control=comparison.is_control[:, np.newaxis],
            used=used,
        )
        common: dict[str, Columns] = {
            "summary": table_of_rows(SUMMARY_COLUMNS, summary),
            "statuses": statuses,
            "tests": table_of_rows(_TEST_COLUMNS, self._tests),
            "notes": table_of_rows(("metric", "note"), self._notes),
        }
        return Evaluation(self._kind, common | tables)

    def probe_table(self, columns: Mapping[str, Array]) -> Columns:
        """From columns over the probes that have a design."""
        probes = self._comparison.probes
        kept = np.flatnonzero(probes.design)
        return {
            "probe_id": probes.ids[kept],
            "design": Labels(probes.design[kept] - 1, DESIGNS[:2]),
            **columns,
        }
