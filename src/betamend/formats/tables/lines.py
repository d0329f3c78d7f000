"""A block of whole lines, kept as bytes."""

import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from betamend.frame import Array, Indices


@dataclass(frozen=True)
class Lines:
    text: bytes  # ends in a line feed, unless empty

    @classmethod
    def of(cls, text: bytes) -> "Lines":
        return cls(text + b"\n" if text and not text.endswith(b"\n") else text)

    @cached_property
    def sizes(self) -> Indices:
        """With the line feeds. On long lines this is thrice as fast as searching an array."""
        return np.fromiter(map(len, io.BytesIO(self.text)), np.intp)

    @cached_property
    def starts(self) -> Indices:
        starts: Indices = self.sizes.cumsum() - self.sizes
        return starts

    def any_starts_with(self, characters: bytes) -> bool:
        """Whether one of them is the first or, as after a quote, the second character of a line."""
        openings = np.frombuffer(self.text, np.uint8).take(self.starts[:, None] + (0, 1), mode="clip")
        return any(map(openings.tobytes().__contains__, characters))

    def pieces(self, starts: Indices, lengths: Indices) -> bytes:
        """These pieces of the text, each followed by a line feed."""
        sizes = lengths + 1
        ends = np.cumsum(sizes)
        places = np.repeat(starts - (ends - sizes), sizes) + np.arange(sizes.sum())
        characters: Array = np.frombuffer(self.text, np.uint8).take(places)
        characters[ends - 1] = ord("\n")
        return characters.tobytes()
