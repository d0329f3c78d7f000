"""All that the report knows of a study."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from betamend.formats.results import Evaluation
from betamend.metrics.shrinkage import Shrinkage
from betamend.metrics.verdict import Outcome, Verdict, judge
from betamend.options.methods import METHODS, RAW
from betamend.samples import OK
from betamend.store.provenance import Provenance


@dataclass(frozen=True)
class Evidence:
    """Methods go by their names in the evaluations. What only matrices tell is empty if there are none."""

    statuses: pd.DataFrame  # samples x methods
    raw: str | None  # the uncorrected one among the methods
    evaluations: Mapping[str, Evaluation]  # by kind
    skipped: Mapping[str, str]  # tools and reasons
    obs: pd.DataFrame
    provenances: Mapping[str, Provenance]
    n_probes: Mapping[str, int]  # by design
    shrunk: Mapping[str, Shrinkage]

    @property
    def methods(self) -> list[str]:
        return list(self.statuses.columns)

    @property
    def corrections(self) -> list[str]:
        return [method for method in self.methods if method != self.raw]

    @cached_property
    def failed(self) -> pd.DataFrame:
        """Samples x methods. A sample that a matrix lacks has not failed."""
        return self.statuses.fillna(OK) != OK

    @cached_property
    def failures(self) -> dict[str, list[str]]:
        """The samples that failed, and under which methods.

        To fail on a control DNA, or on every sample where others do not, says nothing about the arrays.
        """
        failed = self.failed.copy()
        failed.loc[failed.index.isin(self.controls), self.corrections] = False
        useless = [method for method in self.corrections if self.failed[method].all()]
        if len(useless) < len(self.corrections):
            failed[useless] = False
        rows = failed[failed.any(axis=1)]
        return {
            sample: list(rows.columns[row]) for sample, row in zip(rows.index, rows.to_numpy(), strict=True)
        }

    @cached_property
    def controls(self) -> set[str]:
        """The samples that are control DNAs."""
        statuses = [evaluation.tables["statuses"] for evaluation in self.evaluations.values()]
        return {sample for table in statuses for sample in table["sample"][table["control"] == 1]}

    @cached_property
    def verdict(self) -> Verdict:
        if "bias" not in self.evaluations:
            return Verdict(Outcome.UNRANKED, [], [], {}, [], pd.DataFrame())
        swan = [method for method in self.methods if self.correction_of(method) == "swan"]
        return judge(self.evaluations["bias"].tables, self.raw, shrunk=self.shrunk, changes_type1=swan)

    @property
    def origin(self) -> Provenance:
        """How the uncorrected values were made; every corrected matrix records that too."""
        return self.provenances.get(self.raw or "") or next(iter(self.provenances.values()), Provenance())

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for each in self.evaluations.values() for note in each.notes))

    @property
    def is_simulated(self) -> bool:
        return self.options_of("betamend simulate") is not None

    def options_of(self, tool: str, method: str = "") -> Mapping[str, Any] | None:
        """The options with which `tool` made a method's matrix, or the uncorrected values, if it did."""
        steps = self.provenances.get(method, self.origin).steps
        return next((step.options for step in steps if step.tool == tool), None)

    def correction_of(self, method: str) -> str:
        """The correction behind a name, which may be a user's label."""
        return self.provenances[method].method if method in self.provenances else method

    def table(self, kind: str, name: str) -> pd.DataFrame:
        """A table of an evaluation; empty, and without columns, if that evaluation was left out."""
        return self.evaluations[kind].tables[name] if kind in self.evaluations else pd.DataFrame()

    def figure(self, metric: str, design: str = "both") -> dict[str, float]:
        """A summary figure, for each method that has it."""
        return self._figures.get((metric, design), {})

    def per_sample(self, metric: str) -> pd.DataFrame:
        """A figure of `evaluate-bias` as samples x methods, without the control DNAs."""
        ordinary = self.statuses.index[~self.statuses.index.isin(self.controls)]
        values = self._per_sample[metric] if metric in self._per_sample else pd.DataFrame(dtype=float)
        return pd.DataFrame(values).reindex(index=ordinary, columns=self.methods)

    @cached_property
    def _per_sample(self) -> pd.DataFrame:
        samples = self.table("bias", "samples")
        return samples if samples.empty else samples.pivot(index="sample", columns="method")

    @cached_property
    def _figures(self) -> dict[tuple[str, str], dict[str, float]]:
        figures: dict[tuple[str, str], dict[str, float]] = {}
        for evaluation in self.evaluations.values():
            for method, design, metric, value in evaluation.figures:
                figures.setdefault((metric, design), {})[method] = value
        return figures


def title_of(method: str) -> str:
    return "Uncorrected" if method == RAW else method.upper() if method in METHODS else method


def titles_of(methods: Iterable[str]) -> str:
    """For the middle of a sentence."""
    return listed("the uncorrected data" if method == RAW else title_of(method) for method in methods)


def cause_of(status: str) -> str:
    """`failed: cause` without its first word."""
    return status.split(": ", 1)[-1]


def listed(items: Iterable[str]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def points(beta: float) -> str:
    """A difference of beta values in percentage points."""
    return f"{100 * beta:.2f}"
