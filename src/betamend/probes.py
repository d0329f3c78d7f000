"""The probe annotation: a matrix's `var`, and what every tool derives from it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from betamend.frame import Array, Frame, Indices, Labels, Mask

SNP_PREFIX = "rs"
CONTROL_PREFIX = "ctl"


def is_snp(ids: Array) -> Mask:
    return _start_with(ids, SNP_PREFIX)


def is_methylation_probe(ids: Array) -> Mask:
    """False for SNP and control rows, which have no design and pass every correction unchanged."""
    return ~(is_snp(ids) | _start_with(ids, CONTROL_PREFIX))


def _start_with(ids: Array, prefix: str) -> Mask:
    """Several times as fast as `np.strings.startswith`, which decodes every ID."""
    found: Mask = ids.astype(f"V{len(prefix)}").view(f"S{len(prefix)}") == prefix.encode()
    return found


@dataclass(frozen=True)
class Probes:
    """A view of `var`, whose columns docs/file-formats.md specifies. Indices are column numbers of `X`."""

    var: Frame

    def __len__(self) -> int:
        return len(self.var)

    @property
    def ids(self) -> Array:
        return self.var.index

    @cached_property
    def design(self) -> Array:
        """1 or 2, and 0 for probes without a design."""
        labels = self.var.labels("design")
        return (labels.equals("I") + 2 * labels.equals("II")).astype(np.int8)

    @cached_property
    def type1(self) -> Indices:
        return np.flatnonzero(self.design == 1)

    @cached_property
    def type2(self) -> Indices:
        return np.flatnonzero(self.design == 2)

    @cached_property
    def unannotated(self) -> Indices:
        """Methylation probes that the manifest lacked, which therefore cannot be corrected."""
        no_design = np.flatnonzero(self.design == 0)
        return no_design[is_methylation_probe(self.ids[no_design])]

    @cached_property
    def snps(self) -> Indices:
        no_design = np.flatnonzero(self.design == 0)
        return no_design[is_snp(self.ids[no_design])]

    @cached_property
    def chrom(self) -> Labels:
        return self.var.labels("chrom")

    @cached_property
    def pos(self) -> Array:
        """Position from 1, and 0 where unmapped."""
        return self._whole_numbers("pos", missing=0)

    @cached_property
    def mapped(self) -> Mask:
        """Probes that have a design and a place in the genome."""
        mapped: Mask = (self.design > 0) & (self.chrom.codes >= 0) & (self.pos > 0)
        return mapped

    @cached_property
    def genome_order(self) -> Indices:
        """The mapped probes, sorted by chromosome name, position and ID."""
        mapped = np.flatnonzero(self.mapped)
        chrom_rank = np.argsort(np.argsort(self.chrom.names))
        place = chrom_rank[self.chrom.codes[mapped]] << 40 | self.pos[mapped]
        by_place = np.argsort(place)
        order, place = mapped[by_place], place[by_place]
        # Sorting text is slow, so only probes that share a position are sorted by ID.
        same = place[1:] == place[:-1]
        tied = np.flatnonzero(np.r_[same, False] | np.r_[False, same]) if same.any() else order[:0]
        by_id = np.argsort(self.ids[order[tied]], kind="stable")
        order[tied] = order[tied][by_id[np.argsort(place[tied][by_id], kind="stable")]]
        return order

    @cached_property
    def island(self) -> Labels:
        return self.var.labels("island")

    @cached_property
    def gene_group(self) -> Labels:
        return self.var.labels("gene_group")

    @cached_property
    def n_cpg(self) -> Array:
        """CpGs in the probe's body, and -1 where unknown."""
        return self._whole_numbers("n_cpg", missing=-1)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the IDs in order, joined by line feeds."""
        return hashlib.sha256("\n".join(self.ids.tolist()).encode()).hexdigest()

    def marking_trained(self, trained: Indices) -> Frame:
        """`var` with the column that marks the probes on which a method was fitted."""
        flags = np.zeros(len(self), np.int8)
        flags[trained] = 1
        return self.var.with_columns({"trained": flags})

    def _whole_numbers(self, name: str, *, missing: int) -> Array:
        if name not in self.var:
            return np.full(len(self), missing, np.int64)
        return np.nan_to_num(self.var[name], nan=missing).astype(np.int64)
