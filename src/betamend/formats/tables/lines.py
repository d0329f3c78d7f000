"""A block of whole lines, kept as bytes."""

import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from betamend.frame import Array, Indices


@dataclass(frozen=True)
class Lines:
    text: bytes  # ends in a line feed, unless empty

    @cached_property
    def sizes(self) -> Indices:
        """With the line feeds. On long lines this is thrice as fast as searching an array."""
        return np.fromiter(map(len, io.BytesIO(self.text)), np.intp)

    def replace(self, old: bytes, new: bytes) -> "Lines":
        return Lines(self.text.replace(old, new)) if old in self.text else self

    def pieces(self, starts: Indices, lengths: Indices) -> bytes:
        """These pieces of the text, each followed by a line feed."""
        sizes = lengths + 1
        ends = np.cumsum(sizes)
        places = np.repeat(starts - (ends - sizes), sizes) + np.arange(sizes.sum())
        characters: Array = np.frombuffer(self.text, np.uint8).take(places)
        characters[ends - 1] = ord("\n")
        return characters.tobytes()
