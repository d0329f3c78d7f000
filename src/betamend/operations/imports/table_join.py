"""Join tables into one matrix by probe ID and sample name, and say what was found in them."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from betamend.errors import BetamendError, some_of
from betamend.formats.tables.columns import Role
from betamend.formats.tables.table import Table, check_size
from betamend.frame import Array, Frame, as_text
from betamend.methods.scale import beta_of_signals
from betamend.names import refuse_repeats
from betamend.operations.imports.table_values import Converted, convert, matrix_keys
from betamend.options.detection import DetectionOptions
from betamend.options.tables import TableOptions
from betamend.parallel import with_progress
from betamend.samples import OK, STATUS
from betamend.store.assembly import Assembly, Values
from betamend.store.matrix import BETA, METH, UNMETH
from betamend.store.writer import MatrixWriter

log = logging.getLogger(__name__)

_LEAST_SHARE_OF_PROBES = 0.6  # a 450K table has 54% of the probes that it and an EPIC table have together
_ENOUGH_TO_JUDGE_SCALE = 20
_SCALE_NAMES = {"beta": Role.BETA, "m": "M-values", "percent": "percentages"}


class TableJoin:
    def __init__(
        self, writer: MatrixWriter, options: TableOptions, detection: DetectionOptions, threads: int | None
    ) -> None:
        self._writer, self._options, self._detection, self._threads = writer, options, detection, threads
        self._assembly = Assembly(writer)
        self._row_of: dict[str, int] = {}
        self._obs: list[Frame] = []
        self._probe_counts: dict[Path, int] = {}
        self._masked: Counter[str] = Counter()
        self._negative_signals = 0
        self._signals_apart = False
        self._said: set[str] = set()
        self.has_signals = False
        self.notes: dict[str, None] = {}

    @property
    def probes(self) -> Array:
        return self._assembly.probes

    def add(self, table: Table) -> None:
        """Write the table. One of unmethylated signals alone completes the samples of the one before."""
        self._announce(table)
        if self._obs and (Role.BETA in table.columns.of) == self.has_signals:
            raise BetamendError(
                f"{table.path}: one table holds signals and another beta values; import each kind by itself"
            )
        roles = table.columns.of
        self.has_signals = Role.BETA not in roles
        self._signals_apart = Role.UNMETH in roles and Role.METH not in roles
        # Two signal tables have the same p-values, so the second's count only if the first had none.
        detection = (
            replace(self._detection, no_mask=True)
            if self._signals_apart and self._masked
            else self._detection
        )
        samples, probes = list(table.samples), list[str]()

        def further_probes() -> Iterator[Values]:
            for block in self._blocks(table, detection):
                probes.extend(block.probes)
                check_size(table.path, probes=len(probes))
                yield block.values

        if rows := self._rows(samples, table.path):
            self._assembly.write_probes(rows, further_probes())
        else:
            for block in self._blocks(table, detection):
                samples += block.samples
                rows += self._rows(block.samples, table.path)
                self._assembly.write_samples(rows[-len(block.samples) :], block.values)
                probes = block.probes
        self._assembly.align(rows, probes, matrix_keys(roles, detection), str(table.path))
        self._probe_counts[table.path] = len(probes)
        if self._signals_apart:
            refuse_repeats(as_text(samples), "sample", str(table.path))
            self._refuse_lone_signals(sorted(self._row_of.keys() - set(samples)), table.path)
        else:
            self._obs.append(Frame(as_text(samples), table.characteristics))

    def finish(self) -> Frame:
        """Complete the values, and return `obs`."""
        self._check_shared_probes()
        self._assembly.finish()
        if self._signals_apart:
            self._combine_signals()
        if self._negative_signals:
            log.warning(
                "%s negative signals count as 0, as in Illumina's formula", f"{self._negative_signals:,}"
            )
        obs = Frame.concatenate(self._obs)
        if STATUS in obs:
            obs = obs.with_columns({f"source_{STATUS}": obs[STATUS]})
        obs = obs.with_columns({STATUS: as_text([OK] * len(obs))})
        if not self._masked:
            return obs
        shares = np.array([self._masked.get(sample, np.nan) for sample in self._row_of]) / len(self.probes)
        log.info(
            "masked %s values with a detection p above %g (at most %.1f%%, in %r); --no-mask keeps them",
            f"{self._masked.total():,}",
            self._detection.threshold(),
            100 * np.nanmax(shares),
            obs.index[np.nanargmax(shares)],
        )
        return obs.with_columns({"masked_share": shares})

    def _announce(self, table: Table) -> None:
        """Say what was recognised, but only once for many tables of one kind."""
        columns = table.columns
        contents = ", ".join(columns.of).replace(Role.BETA, _SCALE_NAMES[self._options.scale])
        found = f"{table.layout} with {contents}{'; samples in rows' * columns.samples_in_rows}"
        if columns.unused:
            found += f"; columns left out: {some_of(columns.unused, len(columns.unused), shown=8)}"
        if found not in self._said:
            self._said.add(found)
            log.log(logging.WARNING if columns.unused else logging.INFO, "%s: %s", table.path, found)
        if table.note and table.note not in self.notes:
            self.notes[table.note] = None
            log.warning(
                "%s: deposited values are often corrected already; the note on processing reads: %s",
                table.path,
                table.note if len(table.note) < 2000 else f"{table.note[:2000]}...",
            )

    def _blocks(self, table: Table, detection: DetectionOptions) -> Iterator[Converted]:
        blocks = table.map_blocks(
            lambda block: convert(block, table.path, self._options, detection), self._threads
        )
        like_betas, n_values = True, 0
        for block in with_progress(blocks, table.path.name):
            like_betas &= block.like_betas
            n_values += len(block.samples) * len(block.probes)
            self._negative_signals += block.negative_signals
            if block.masked is not None:
                self._masked.update(dict(zip(block.samples, block.masked.tolist(), strict=True)))
            if block.samples and block.probes:
                yield block
        if not n_values:
            raise BetamendError(f"{table.path}: the table is empty: there are no rows of values")
        declared = "signals" if self.has_signals else _SCALE_NAMES[self._options.scale]
        if like_betas and declared != Role.BETA and n_values >= _ENOUGH_TO_JUDGE_SCALE:
            raise BetamendError(
                f"{table.path}: all values lie in 0..1, so they are beta values and not {declared}; "
                "give the table without --scale, --meth or --unmeth"
            )

    def _rows(self, samples: list[str], path: Path) -> list[int]:
        """The rows of these samples, which must be new unless this is their second signal."""
        if self._signals_apart:
            self._refuse_lone_signals([sample for sample in samples if sample not in self._row_of], path)
            return [self._row_of[sample] for sample in samples]
        first = len(self._row_of)
        check_size(path, samples=first + len(samples))
        refuse_repeats(as_text([*samples, *(self._row_of.keys() & samples)]), "sample", str(path))
        self._row_of.update(zip(samples, range(first, first + len(samples)), strict=True))
        return list(range(first, len(self._row_of)))

    def _refuse_lone_signals(self, samples: list[str], path: Path) -> None:
        if samples:
            raise BetamendError(
                f"{path}: only one of the --meth and --unmeth tables has {some_of(samples, len(samples))}; "
                "both need the same samples, under the same names"
            )

    def _check_shared_probes(self) -> None:
        total, counts = len(self.probes), self._probe_counts
        check_size(next(iter(counts)), probes=total)
        if few := [path for path, count in counts.items() if count < _LEAST_SHARE_OF_PROBES * total]:
            others = [path for path in counts if path not in few]
            raise BetamendError(
                f"{some_of(few, len(few))}: only {counts[few[0]]:,} of the {total:,} probes of all tables"
                f"{f', unlike {some_of(others, len(others))}' if others else ''}; "
                "tables of different arrays cannot be mixed, and one that was cut short must be copied again"
            )
        if short := [path for path, count in counts.items() if count < total]:
            log.warning(
                "%s: up to %s of the %s probes are absent, and so are missing in those samples",
                *(some_of(short, len(short)), f"{total - min(counts.values()):,}", f"{total:,}"),
            )

    def _combine_signals(self) -> None:
        writer, n_probes = self._writer, len(self.probes)
        for row in with_progress(self._row_of.values(), "beta values", len(self._row_of)):
            meth, unmeth = (writer.read_back(row, n_probes, key) for key in (METH, UNMETH))
            beta = beta_of_signals(meth, unmeth, self._options.offset)
            if self._masked:
                beta += writer.read_back(row, n_probes, BETA)
            writer.write_block(row, 0, beta[np.newaxis], BETA, more_probes=False)
