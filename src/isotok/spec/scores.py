"""Unigram scores as `tokenizers` reads them, and literals that it reads as a given score.

Its JSON parser is not correctly rounded. It gathers the digits in a 64-bit integer, converts that
to a float, and scales it by a power of ten: two roundings where Python makes one. A last-place
difference decides ties between segmentations, and so changes ids.
"""

import math
import re
from collections.abc import Iterator, Sequence

_POWERS_OF_TEN = [float(10**exponent) for exponent in range(309)]
_NUMBER = re.compile(r"(-?)(\d+)\.?(\d*)(?:[eE]([-+]?)0*(\d+))?")
_SAFE_DIGITS = 19  # any number of this length fits in 64 bits


def read_scores(literals: Sequence[str]) -> list[float]:
    """`read_score` of each, with the usual spelling, such as -12.345, done in line."""
    return [
        int(whole + fraction) / _POWERS_OF_TEN[len(fraction)] or read_score(literal)
        if fraction.isdigit() and len(literal) <= _SAFE_DIGITS + 1
        else read_score(literal)
        for literal in literals
        for whole, _, fraction in [literal.partition(".")]
    ]


def read_score(literal: str) -> float:
    """The value of a JSON number; not finite where `tokenizers` would refuse it."""
    number = _NUMBER.fullmatch(literal)
    if not number:
        return math.nan
    sign, whole, fraction, exponent_sign, exponent = number.groups("0")
    digits, used = _gather(0, whole)
    digits, places = _gather(digits, fraction)
    stated = int(exponent[:11]) * (-1 if exponent_sign == "-" else 1)
    size = _scaled(float(digits), len(whole) - used - places + stated)
    return -size if sign else size


def literal_for(score: float) -> str:
    """A literal that `tokenizers` reads as `score`, if there is one; if possible, Python too."""
    usual = repr(score)
    if read_score(usual) == score:
        return usual
    exact = []
    for literal in _spellings(score):
        if read_score(literal) == score:
            if float(literal) == score:
                return literal
            exact.append(literal)
    return exact[0] if exact else usual


def _gather(digits: int, more: str) -> tuple[int, int]:
    """Append digits while the number fits in 64 bits; also return how many were used."""
    for used, digit in enumerate(more):
        longer = digits * 10 + int(digit)
        if longer >= 2**64:
            return digits, used
        digits = longer
    return digits, len(more)


def _scaled(size: float, exponent: int) -> float:
    while size and exponent < -308:
        size, exponent = size / 1e308, exponent + 308
    if not size:
        return size
    if exponent > 308:
        return math.inf
    return size * _POWERS_OF_TEN[exponent] if exponent >= 0 else size / _POWERS_OF_TEN[-exponent]


def _spellings(score: float) -> Iterator[str]:
    """For each count of digits, the nearest to `score` that convert to each float close by."""
    yield from (f"{score:.{places}e}" for places in range(16, 20))  # these nearly always do
    from decimal import Decimal
    from fractions import Fraction

    magnitude = Decimal(score).adjusted()
    for count in range(20, 0, -1):
        exponent = magnitude + 1 - count
        nearest = round(Fraction(abs(score)) / Fraction(10) ** exponent)
        step = max(1, int(math.ulp(nearest)) // 2)
        for offset in (0, -1, 1, -2, 2, -3, 3, -4, 4):
            if 0 < (digits := nearest + offset * step) < 2**64:
                yield f"{'-' if score < 0 else ''}{digits}e{exponent}"
