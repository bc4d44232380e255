"""How a function h of one variable behaves under scalings and signs. What exact arithmetic can't show is None."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from typing import Any

import sympy as sp
from flint import fmpq

from exactquiver.errors import Error
from exactquiver.exact import Number, Profile, X, field, is_zero, metered, reciprocal, requirements, to_sympy
from exactquiver.expressions import Node, Undefined, tree

_P = sp.Dummy("p", positive=True)


def _at(formula: Node, x: sp.Expr) -> Number:
    """A formula's value. It must be defined for all values of its symbols, or an identity could hide a pole."""
    value: Number = field({X: field().evaluate(tree(x))}).formula(formula)
    if requirements(value):
        raise Undefined("it is not defined everywhere.")
    return value


@lru_cache(maxsize=256)
@metered
def scaling_degree(h: Profile, sides: tuple[int, ...] = (1, -1)) -> Any:
    """The rational d > 0 with h(c·x) = cᵈ·h(x) for all c > 0, at 0 and at each x with a sign among `sides`."""
    with suppress(Error):
        value, slope = h.value_and_slope
        units = {side: _at(value, sp.Integer(side)) for side in sides}
        # Euler's identity x·h′(x) = d·h(x) proposes d. Only the comparison below decides.
        slopes = (fmpq(side) * _at(slope, sp.Integer(side)) * reciprocal(unit) for side, unit in units.items() if unit)
        d = next(slopes, fmpq(1))
        if isinstance(d, fmpq) and d > 0 and is_zero(_at(value, sp.S.Zero)):
            power = field().evaluate(tree(_P ** to_sympy(d)))
            if all(is_zero(_at(value, side * _P) - unit * power) for side, unit in units.items()):
                return to_sympy(d)
    return None


@lru_cache(maxsize=256)
@metered
def parity(h: Profile) -> int | None:
    """1 if h is odd, and 0 if it is even."""
    with suppress(Error):
        right, left, middle = (_at(h.value[0], x) for x in (_P, -_P, sp.S.Zero))
        if is_zero(middle) and is_zero(right + left):
            return 1
        if is_zero(right - left):
            return 0
    return None
