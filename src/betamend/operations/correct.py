"""The runner that streams samples through any correction."""

import logging
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

from betamend.errors import BetamendError, NotApplicableError, SampleError
from betamend.frame import Floats, Frame, as_text
from betamend.methods.correction import Correction, Sample, Setting
from betamend.methods.pairs import Pairs
from betamend.names import refuse_repeats
from betamend.operations.pairs import pairs_of
from betamend.options.base import Options
from betamend.options.correction import FailureOptions, PairedFitOptions, PairOptions
from betamend.options.methods import RAW, Method
from betamend.parallel import map_in_order, with_progress
from betamend.samples import NEGATIVE_MEDIAN, OK, STATUS, expected_levels, is_ok, statuses
from betamend.store.matrix import METH, UNMETH, Matrix, Source, open_matrix, paths_of
from betamend.store.pairs import read_pairs
from betamend.store.provenance import Provenance
from betamend.store.writer import MatrixWriter, create_matrix

log = logging.getLogger(__name__)

_MOST_MISSING = 0.5


def correct(
    source: Source,
    output: Path,
    method: Method,
    *,
    pairs: Path | PairOptions | Pairs,
    fit: PairedFitOptions,
    failure: FailureOptions,
    batch: bool = False,
    threads: int | None = None,
) -> None:
    """Write the corrected matrix. As one `batch` of many, it is written even if every sample fails."""
    inputs = [*paths_of([source]), *([pairs] if isinstance(pairs, Path) else [])]
    with open_matrix(source) as matrix, create_matrix(output, matrix.n_samples, inputs=inputs) as writer:
        runner = Runner(matrix, method, pairs=pairs, fit=fit, failure=failure)
        writer.reserve(len(matrix.probes))
        writer.describe_samples(runner.run(writer, batch=batch, threads=threads), runner.provenance)


class _Outcome(NamedTuple):
    beta: Floats  # empty once it is written
    status: str
    parameters: Mapping[str, float]


class Runner:
    """Gives every method the same checks, failure policy, threading and records."""

    def __init__(
        self,
        matrix: Matrix,
        method: Method,
        *,
        pairs: Path | PairOptions | Pairs,
        fit: PairedFitOptions,
        failure: FailureOptions,
    ) -> None:
        _refuse_unsuitable(matrix, method)
        self._matrix, self._method, self._failure = matrix, method, failure
        self._statuses = statuses(matrix.obs)
        self._is_control = ~np.isnan(expected_levels(matrix.obs))
        found = _obtain_pairs(matrix, pairs) if method.uses_pairs else None
        setting = Setting(matrix.probes, found, fit, matrix.provenance.offset)
        self._correction: Correction = import_module(f"betamend.methods.{method.name}").prepare(setting)
        used: list[Options] = [failure] if found is None else [found.options, fit, failure]
        self.provenance: Provenance = replace(matrix.provenance.after(method.tool, *used), method=method.name)

    @property
    def var(self) -> Frame:
        return self._matrix.probes.marking_trained(self._correction.trained_on)

    def run(self, target: MatrixWriter | Floats, *, batch: bool, threads: int | None) -> Frame:
        """Fill a file or an array with the corrected samples, and return `obs` with statuses and fits."""
        matrix, method = self._matrix, self._method.name
        if unannotated := len(matrix.probes.unannotated):
            log.warning("%s probes were not in the manifest and become missing", f"{unannotated:,}")
        status = []
        fits = {name: np.full(matrix.n_samples, np.nan) for name in self._correction.parameters}
        with closing(self._outcomes(target, threads)) as outcomes:
            for row, outcome in enumerate(with_progress(outcomes, method, matrix.n_samples)):
                if outcome.status != OK:
                    self._report_failure(matrix.obs.index[row], outcome.status)
                if isinstance(target, np.ndarray):
                    target[row] = outcome.beta
                status.append(outcome.status)
                for name, value in outcome.parameters.items():
                    fits[name][row] = value
        obs = matrix.obs.with_columns(
            {STATUS: as_text(status)} | {f"{method}_{name}": values for name, values in fits.items()}
        )
        if not (batch or is_ok(obs).any()):
            raise BetamendError(f"{matrix.name}: no sample could be corrected; {obs.index[0]!r} {status[0]}")
        log.info("%s corrected %d of %d samples", method.upper(), is_ok(obs).sum(), matrix.n_samples)
        return obs

    def _outcomes(
        self, target: MatrixWriter | Floats, threads: int | None
    ) -> Generator[_Outcome, None, None]:
        """Workers write to a file by themselves. For an array, which they cannot reach, they send values."""
        rows = range(self._matrix.n_samples)
        if isinstance(target, np.ndarray):
            return map_in_order(self._outcome, rows, threads=threads)

        def write(row: int) -> _Outcome:
            beta, status, parameters = self._outcome(row)
            target.write_sample(row, beta)
            return _Outcome(np.empty(0), status, parameters)

        return map_in_order(write, rows, threads=threads, meanwhile=lambda: target.describe_probes(self.var))

    def _outcome(self, row: int) -> _Outcome:
        probes, beta = self._matrix.probes, self._matrix.read_sample(row)
        beta[probes.unannotated] = np.nan
        status = self._statuses[row]
        if status == OK:
            try:
                return _Outcome(beta, OK, self._correction.apply(self._sample(row, beta)))
            except SampleError as error:
                status = f"failed: {error}"
        if self._failure.on_failure == "mask":
            beta[probes.type2] = np.nan
        return _Outcome(beta, status, {})

    def _sample(self, row: int, beta: Floats) -> Sample:
        matrix = self._matrix
        type1, type2 = (
            beta.take(columns, mode="wrap") for columns in (matrix.probes.type1, matrix.probes.type2)
        )
        missing = (np.count_nonzero(np.isnan(type1)) + np.count_nonzero(np.isnan(type2))) / (
            len(type1) + len(type2)
        )
        if missing > _MOST_MISSING:
            raise SampleError(f"{missing:.0%} of the values are missing")
        sample = Sample(beta, type1, type2, bool(self._is_control[row]))
        if not self._method.uses_signals:
            return sample
        background = float(matrix.obs[NEGATIVE_MEDIAN][row]) if NEGATIVE_MEDIAN in matrix.obs else np.nan
        return replace(
            sample,
            meth=matrix.read_sample(row, METH),
            unmeth=matrix.read_sample(row, UNMETH),
            background=None if np.isnan(background) else background,
        )

    def _report_failure(self, sample: str, status: str) -> None:
        method = self._method.name.upper()
        if self._failure.on_failure == "stop":
            raise BetamendError(
                f"{self._matrix.name}: sample {sample!r} {status}; "
                "remove it, or go on without it by --on-failure mask"
            )
        fate = "are now missing" if self._failure.on_failure == "mask" else "stay uncorrected"
        log.warning("%s: sample %r %s. Its type II values %s", method, sample, status, fate)


def _refuse_unsuitable(matrix: Matrix, method: Method) -> None:
    if matrix.provenance.method != RAW:
        raise BetamendError(
            f"{matrix.name}: already corrected with {matrix.provenance.method.upper()}; "
            "a second correction would distort it, so start from the imported matrix"
        )
    refuse_repeats(matrix.probes.ids, "probe", matrix.name)
    for design, columns in (("I", matrix.probes.type1), ("II", matrix.probes.type2)):
        if not len(columns):
            raise NotApplicableError(
                f"there are no type {design} probes, so there is no type bias to correct"
            )
    if method.uses_signals and not matrix.has_signals:
        raise NotApplicableError(
            f"{method.name.upper()} needs methylated and unmethylated signals, and the input has only beta "
            "values; import IDATs or signal tables"
        )


def _obtain_pairs(matrix: Matrix, pairs: Path | PairOptions | Pairs) -> Pairs:
    if isinstance(pairs, Path):
        return read_pairs(pairs, matrix)
    return pairs_of(matrix, pairs) if isinstance(pairs, PairOptions) else pairs
