"""Where each probe's signals lie in a scan of an array."""

from dataclasses import dataclass

import numpy as np

from betamend.errors import SampleError
from betamend.frame import Array, Frame, Indices, Mask
from betamend.names import positions
from betamend.probes import is_methylation_probe

GREEN, RED = 0, 1
CHANNEL_NAMES = ("green", "red")
TYPE2 = 2  # a probe's `kind` is this, or the channel of a type I probe
LEVELS = 1 << 16  # of intensity

NEGATIVE = ("NEGATIVE",)
NORMALIZATION = (("NORM_C", "NORM_G"), ("NORM_A", "NORM_T"))  # by channel
BISULFITE = ("BISULFITE_CONVERSION_II",)


@dataclass(frozen=True)
class Scan:
    """One array, by bead type."""

    addresses: Array
    means: Array  # uint16, channels x bead types
    beads: Array  # how many beads gave the means: the smaller count of the two channels


class BeadMap:
    """Joins a manifest to one list of addresses. That is slow, and serves every scan with the same list.

    `meth` and `unmeth` index the flattened means. Absent probes point at an arbitrary bead.
    """

    def __init__(self, probes: Frame, controls: Frame, addresses: Array) -> None:
        self.addresses = addresses
        if addresses.min() < 0 or (np.diff(np.sort(addresses)) == 0).any():
            raise SampleError("the IDAT files are damaged: bead addresses are negative or repeated")
        is_type2, color = probes.labels("design").equals("II"), probes.labels("color")
        wanted = np.concatenate([probes["address_a"], probes["address_b"][~is_type2], controls["address"]])
        places = np.where(wanted > 0, positions(wanted, addresses), -1)
        a, b_of_type1, found = np.split(places, [len(probes), len(wanted) - len(controls)])
        b = a.copy()
        b[~is_type2] = b_of_type1
        present = (a >= 0) & (b >= 0) & (is_type2 | (color.codes >= 0))
        a, b = np.maximum(a, 0), np.maximum(b, 0)
        self.absent = np.flatnonzero(~present)
        fitted = present & is_methylation_probe(probes.index)
        self.unfitted = np.flatnonzero(~fitted)
        self.kind = np.where(is_type2, TYPE2, color.equals("Red")).astype(np.int8)

        # Type I: U at address A and M at B, in its own channel. Type II: M is green and U red, both at A.
        size, meth_channel, unmeth_channel = len(addresses), self.kind == RED, self.kind != GREEN
        self.meth, self.unmeth = b + size * meth_channel, a + size * unmeth_channel
        self.meth_shift, self.unmeth_shift = (
            np.int32(LEVELS) * meth_channel,
            np.int32(LEVELS) * unmeth_channel,
        )

        # Every probe's bead types in the scan's order, in which they are read fastest.
        with_a, with_b = np.flatnonzero(present), np.flatnonzero(present & ~is_type2)
        beads = np.concatenate([a[with_a], b[with_b]])
        order = np.argsort(beads)
        self._beads, self._probe_of_bead = beads[order], np.concatenate([with_a, with_b])[order]
        self.type1_beads = tuple(
            self._beads[(fitted & (self.kind == channel))[self._probe_of_bead]] for channel in (GREEN, RED)
        )
        kinds = controls.labels("type")
        self._controls = {name: found[(found >= 0) & kinds.equals(name)] for name in kinds.names}
        self.n_listed = len(self._beads) + int((found >= 0).sum())  # bead types that the manifest explains

    @property
    def overlap(self) -> float:
        """The share of the manifest's probes that the scan has."""
        return 1 - len(self.absent) / len(self.kind)

    def controls(self, types: tuple[str, ...]) -> Indices:
        return np.concatenate([self._controls.get(name, np.empty(0, np.intp)) for name in types])

    def out_of_band(self, scan: Scan, channel: int) -> Array:
        """This channel's intensities at the type I methylation probes that belong to the other."""
        values: Array = scan.means[channel].take(self.type1_beads[1 - channel], mode="clip")
        return values

    def probes_at(self, flags: Mask) -> Indices:
        """The probes that have a flagged bead type, some of them twice."""
        return self._probe_of_bead[flags.take(self._beads, mode="clip")]
