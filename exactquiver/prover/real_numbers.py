"""The entries of a counterexample's matrices: rationals, exact real numbers, and dual numbers over either.

A step that has no value raises `Undefined`, and one whose sign the exact numbers can't settle raises `Undecided`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import sympy as sp
from flint import fmpq

from exactquiver import exact
from exactquiver.exact import ONE, ZERO
from exactquiver.expressions import Undefined

Entry: TypeAlias = Any
"""An `fmpq`, an `exact.Scalar` without symbols, or a `Dual`."""

_LARGEST_EXPONENT = 1000  # past exp(1000), enclosures of the numbers that follow need thousands of digits


@dataclass(frozen=True, slots=True)
class Dual:
    """value + slope·ε, where ε² = 0. Each `level` has its own ε, and the parts hold only lower levels.

    A number that depends on the variable stays dual when its slope is zero, so that √(x²) has no derivative at 0.
    """

    level: int
    value: Entry
    slope: Entry

    def __add__(self, other: Entry) -> Dual:
        level = max(self.level, _level(other))
        (a, da), (b, db) = split(self, level), split(other, level)
        return Dual(level, a + b, da + db)

    def __mul__(self, other: Entry) -> Dual:
        level = max(self.level, _level(other))
        (a, da), (b, db) = split(self, level), split(other, level)
        return Dual(level, a * b, da * b + a * db)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Dual:
        return Dual(self.level, -self.value, -self.slope)


def _level(x: Entry) -> int:
    return x.level if isinstance(x, Dual) else 0


def split(x: Entry, level: int) -> tuple[Entry, Entry]:
    """The value and the slope at a level that is at least x's own."""
    return (x.value, x.slope) if _level(x) == level else (x, ZERO)


def plain(x: Entry) -> exact.Number:
    """The value without any slopes."""
    return plain(x.value) if isinstance(x, Dual) else x


def sign(x: Entry) -> int:
    x = plain(x)
    return (x > 0) - (x < 0) if isinstance(x, fmpq) else exact.field().sign(x)


def reciprocal(x: Entry) -> Entry:
    if isinstance(x, Dual):
        inverse = reciprocal(x.value)
        return Dual(x.level, inverse, -x.slope * inverse * inverse)
    if not sign(x):
        raise Undefined("a division by zero.")
    return exact.reciprocal(x)


def sqrt(x: Entry) -> Entry:
    if isinstance(x, Dual):
        root = sqrt(x.value)
        return Dual(x.level, root, x.slope * reciprocal(root + root))
    return exact.sqrt(x) if isinstance(x, fmpq) else exact.field().root(x, 2)


def exp(x: Entry) -> Entry:
    if isinstance(x, Dual):
        value = exp(x.value)
        return Dual(x.level, value, x.slope * value)
    if sign(x * x + fmpq(-(_LARGEST_EXPONENT**2))) > 0:
        raise Undefined("an exponential is too far from 1 to work with.")
    return exact.field().function(sp.exp, [x]) if sign(x) else ONE


def log(x: Entry) -> Entry:
    if isinstance(x, Dual):
        return Dual(x.level, log(x.value), x.slope * reciprocal(x.value))
    if sign(x) <= 0:
        raise Undefined("the logarithm of a number that is not positive.")
    return exact.field().function(sp.log, [x])
