"""Look up and check a million names at once, several times as fast as a dictionary would."""

from collections import Counter

import numpy as np

from betamend.errors import BetamendError, some_of
from betamend.frame import Array, Indices, is_text


def positions(wanted: Array, known: Array) -> Indices:
    """Where each wanted name or number is among the known, distinct ones, or -1."""
    if is_text(known):
        wanted, known = _fingerprints(wanted), _fingerprints(known)
    by_wanted, by_known = np.argsort(wanted), np.argsort(known)  # searching in order is faster
    nearest = np.empty(len(wanted), np.intp)
    nearest[by_wanted] = by_known.take(np.searchsorted(known[by_known], wanted[by_wanted]), mode="clip")
    return np.where(known[nearest] == wanted, nearest, -1)


def refuse_repeats(names: Array, kind: str, source: str) -> None:
    ordered = np.sort(_fingerprints(names))
    if (ordered[1:] == ordered[:-1]).any():
        repeated = [name for name, count in Counter(names.tolist()).items() if count > 1]
        raise BetamendError(
            f"{source}: repeated {kind} names: {some_of(repeated, len(repeated))}; each {kind} needs its own"
        )


def storable(name: str) -> str:
    """A name from the disk or the command line need not be UTF-8; other bytes become question marks."""
    return name.encode(errors="replace").decode()


def _fingerprints(names: Array) -> Array:
    """64 bits for each name. That any two of a million names share theirs has a chance of 3 in 10^8."""
    *words, beyond = names.astype("V24").view(np.uint64).reshape(-1, 3).T
    prints = np.zeros(len(names), np.uint64)
    for word in words:
        prints ^= word
        for _ in range(2):
            prints *= 0x9E3779B97F4A7C15
            prints ^= prints >> 32
    long = np.flatnonzero(beyond)
    prints[long] = np.fromiter(map(hash, names[long].tolist()), np.int64, len(long)).view(np.uint64)
    return prints
