"""A parsed manifest, and how it is joined to the probes of a table."""

import hashlib
import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from betamend.errors import BetamendError, some_of
from betamend.formats.arrays import suggest_manifest
from betamend.frame import Array, Column, Frame, Indices, Labels, Mask, is_text
from betamend.methods.collapse import REPLICATE_SUFFIX
from betamend.names import positions
from betamend.probes import is_methylation_probe

log = logging.getLogger(__name__)

MOST_UNMATCHED = 0.05

# The columns of a matrix's `var`, with the value of a probe that the manifest lacks.
_VAR_COLUMNS = {"design": -1, "chrom": -1, "pos": 0, "island": -1, "gene_group": -1, "n_cpg": -1}


@dataclass(frozen=True)
class Manifest:
    """docs/manifests.md specifies the columns. Here, unlike in a matrix, SNP probes have their `design`."""

    name: str  # for messages
    probes: Frame
    controls: Frame

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the content, which is the same whatever layout or packing it came in."""
        digest = hashlib.sha256()
        for frame in (self.probes, self.controls):
            for name, column in {"": frame.index, **frame.columns}.items():
                digest.update(f"\0{name}\0".encode())
                digest.update(_as_bytes(column))
        return digest.hexdigest()

    @property
    def var(self) -> Frame:
        """The annotation of a matrix that has the manifest's own probes."""
        ids = self.probes.index
        return self._var(ids, np.arange(len(ids)), is_methylation_probe(ids))

    def annotate(self, ids: Array, source: str) -> Frame:
        """The annotation of a matrix with these probes, read from `source`. Refuses another array's."""
        if np.array_equal(ids, self.probes.index):
            return self.var
        rows = positions(ids, self.probes.index)
        expected = is_methylation_probe(ids)
        if (expected & (rows < 0)).any():
            self._match_without_suffix(ids, rows, source)
        self._check_overlap(ids[expected & (rows < 0)], int(expected.sum()), source)
        return self._var(ids, rows, expected)

    def _match_without_suffix(self, ids: Array, rows: Indices, source: str) -> None:
        """Fill in `rows` for IDs like cg00000029 whose probes, like cg00000029_TC21, share one design."""
        known = self.probes.index
        suffixed = np.flatnonzero(np.strings.find(known, "_") >= 0)
        if not len(suffixed):
            return
        suffixed = suffixed[np.argsort(known[suffixed], kind="stable")]  # the same choice in any row order
        design = self.probes.labels("design").codes.tolist()
        row_of: dict[str, int] = {}
        for row, probe in zip(suffixed.tolist(), known[suffixed].tolist(), strict=True):
            first = row_of.setdefault(locus := REPLICATE_SUFFIX.sub("", probe), row)
            if first >= 0 and design[first] != design[row]:
                row_of[locus] = -1
        lost = np.flatnonzero(rows < 0)
        rows[lost] = [row_of.get(probe, -1) for probe in ids[lost].tolist()]
        if found := np.count_nonzero(rows[lost] >= 0):
            log.info("%s: matched %s probe IDs that lack the manifest's suffix", source, f"{found:,}")

    def _check_overlap(self, unmatched: Array, n_probes: int, source: str) -> None:
        count, examples = len(unmatched), some_of(unmatched, len(unmatched), shown=3)
        if not n_probes:
            raise BetamendError(f"{source}: has only SNP and control rows, and no methylation probes")
        if count > MOST_UNMATCHED * n_probes:
            raise BetamendError(
                f"{source}: the manifest {self.name} has only {n_probes - count:,} of these {n_probes:,} "
                f"methylation probes ({1 - count / n_probes:.1%} overlap, {1 - MOST_UNMATCHED:.0%} needed) "
                f"and lacks {examples}. Is it another array's? "
                f"{_sentence(suggest_manifest(n_probes=n_probes))}"
            )
        if count:
            log.warning(
                "%s: %s probes are not in the manifest, or not with one design (%s); "
                "they have no design and will be missing after correction",
                *(source, f"{count:,}", examples),
            )

    def _var(self, ids: Array, rows: Indices, has_design: Mask) -> Frame:
        columns: dict[str, Column] = {}
        for name, absent in _VAR_COLUMNS.items():
            if (column := self.probes.columns.get(name)) is None:
                continue
            known = (rows >= 0) & has_design if name == "design" else rows >= 0
            if isinstance(column, Labels):
                columns[name] = Labels(np.where(known, column.codes[rows], absent), column.names)
            else:
                columns[name] = np.where(known, column[rows], absent)
        return Frame(ids, columns)


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def _as_bytes(column: Column) -> bytes:
    if isinstance(column, Labels):
        return "\n".join(column.names).encode() + column.codes.astype("<i2").tobytes()
    return "\n".join(column.tolist()).encode() if is_text(column) else column.astype("<i4").tobytes()
