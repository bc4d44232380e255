"""The digits of a `Nested` atom, which SymPy asks for when it evaluates or prints one."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import sympy as sp
from mpmath.libmp import from_man_exp

from exactquiver.errors import Error
from exactquiver.exact.balls import Balls, precision
from exactquiver.exact.evaluation import value_in
from exactquiver.exact.nested import Nested
from exactquiver.exact.zero_testing import field, is_zero
from exactquiver.expressions import tree


def _rounded(enclose: Callable[[], Any], prec: int) -> sp.Float | None:
    """`prec` bits of a value, if its ball becomes that narrow as the precision rises."""
    for more in (0, 2, 5):
        with precision(1 << max(8, (prec + 64).bit_length()) + more):
            ball = enclose()
        if ball.is_finite() and ball.rel_accuracy_bits() > prec:
            mantissa, exponent = map(int, ball.mid().man_exp())
            return sp.Float._new(from_man_exp(mantissa, exponent, prec, "n"), prec)
    return None


def approximate(atom: Nested, prec: int) -> sp.Expr | None:
    with suppress(Error):
        if (found := _rounded(lambda: Balls().evaluate(tree(atom)), prec)) is not None:
            return found
        # No ball shows that a value is zero, or on which side of a jump it lies if it is on it.
        exact = field().evaluate(tree(atom))
        return sp.S.Zero if is_zero(exact) else _rounded(lambda: value_in(Balls(), exact), prec)
    return None


Nested.approximate = approximate
