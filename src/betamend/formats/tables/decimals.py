"""Read plain decimals such as `0.12345`, of which most tables consist, by arithmetic on their bytes.

Eight characters fit one 64-bit word, so NumPy handles them per operation: several times as fast as a parser.
"""

from itertools import pairwise

import numpy as np

from betamend.frame import Array, Floats, Indices, Mask


def word_of(characters: bytes) -> int:
    return int.from_bytes(characters, "little")


WORD = 8
FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(WORD + 1)], "<u8")
POINT = word_of(b"0.") ^ word_of(b"00")  # what `Words` makes of a fraction's start

_DIGITS, _FRACTION = 0x0909090909090909, 0x0909090909090000  # each byte's limit, after `POINT` is taken out
_MOST_WORDS = 3
# For each word of a cell, by the cell's length: the bytes that belong to it.
_OWN_BYTES = [np.pad(FIRST_BYTES, (number * WORD, 0)) for number in range(_MOST_WORDS)]
# By the number of characters before the point, and then again for negative numbers.
_DIVISORS = np.outer([1, -1], 10.0 ** np.arange(WORD - 1, -1, -1)).astype(np.float32)


class Words:
    """A text whose digits are turned into the bytes 0 to 9, and from which words can be read at any byte."""

    def __init__(self, text: bytes) -> None:
        self.aligned = np.empty(len(text) // WORD + _MOST_WORDS + 1, "<u8")
        self.aligned[len(text) // WORD :] = 0
        np.bitwise_xor(np.frombuffer(text, np.uint8), ord("0"), out=self.aligned.view(np.uint8)[: len(text)])

    def equal(self, character: bytes) -> Mask:
        found: Mask = self.aligned.view(np.uint8) == ord(character) ^ ord("0")
        return found

    def at(self, starts: Indices, count: int) -> list[Array]:
        """`count` words from each start. Joining aligned ones is twice as fast as reading unaligned ones."""
        index, bits = starts >> 3, (starts << 3).view(np.uint64)
        bits &= 63
        words = [self.aligned[step:].take(index, mode="wrap") for step in range(count + 1)]
        following_bits = np.subtract(64, bits, out=index.view(np.uint64))
        for word, following in pairwise(words):
            word >>= bits
            word |= following << following_bits
        return words[:-1]


def read_decimals(
    text: Words, starts: Indices, lengths: Indices, *, longest: int, fractions: bool
) -> tuple[Floats, Mask]:
    """The values of these cells, and which are not read.

    Cells are read up to about the `longest` length. Reading only `fractions`, from 0 to below 1, is quicker.
    """
    words = text.at(starts, min(max(-(-longest // WORD), 1), _MOST_WORDS))
    unread = (lengths > len(words) * WORD) | (lengths == 0)
    divisor: Floats | float = 1e6
    for number, word in enumerate(words):
        if has_point := fractions and not number:
            word ^= POINT
        own = _OWN_BYTES[number].take(lengths, mode="clip")
        word &= own
        if not (fractions or number):
            divisor = _remove_sign_and_point(word, own, unread)
        unread |= _exceeds(word, _FRACTION if has_point else _DIGITS)
    return _quotient(list(map(join_digits, words)), divisor), unread


def _remove_sign_and_point(digits: Array, own: Array, unread: Mask) -> Floats:
    """Leave only digits in the first word, and return what they must be divided by."""
    minus, dot = (ord(character) ^ ord("0") for character in "-.")
    negative = digits.astype(np.uint8) == minus
    digits ^= negative.view(np.uint8) * minus
    # A point has a bit that no digit has. A whole number's point stands just past its end.
    marks = ((digits | ~own) >> 4) & 0x0101010101010101
    point = marks & -marks
    digits ^= (point * dot) & own
    n_before = np.bitwise_count(point - 1) >> 3
    unread |= (digits & (point * 0xFF)).astype(bool) | (n_before <= negative) | (n_before == WORD)
    digits += (digits & (point - 1)) * 0xFF  # moves those before the point up by a byte
    divisors: Floats = _DIVISORS.take(n_before + negative.view(np.uint8) * WORD, mode="clip")
    return divisors


def _quotient(digits: list[Array], divisor: Floats | float) -> Floats:
    """Up to two words, both sides of the division are exact, so it rounds as a parser would."""
    values: Floats = np.empty(len(digits[0]), np.float32)
    if len(digits) == 1:
        return np.divide(digits[0], divisor, out=values, dtype=np.float32)
    whole = digits[0] * 1e8
    whole += digits[1]
    if len(digits) > 2:
        whole += digits[2] * 1e-8
    return np.divide(whole, divisor * np.float64(1e8), out=values)


def _exceeds(words: Array, limits: int) -> Mask:
    """Whether any byte is above its limit: adding 127 less the limit then sets that byte's top bit."""
    flags = words + (0x7F7F7F7F7F7F7F7F - limits)
    flags |= words
    flags &= 0x8080808080808080
    return flags.astype(bool)


def join_digits(words: Array) -> Array:
    """Each word's eight digits as one number. A multiplication joins neighbours: 2 digits, then 4, then 8."""
    for bits, factor in ((8, 10), (16, 100)):
        lanes = words.view(f"<u{bits // 4}")
        lanes *= (factor << bits) + 1
        lanes >>= bits
    words *= (10_000 << 32) + 1
    return words.view("<i4")[1::2]
