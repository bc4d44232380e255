"""The function h of one variable behind an activation, with what the sweeps need to know of it."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.relational import Relational

from exactquiver.errors import Error
from exactquiver.exact.evaluation import to_sympy
from exactquiver.exact.scalar import ONE, ZERO, Number, symbols
from exactquiver.exact.zero_testing import field, is_zero
from exactquiver.expressions import (
    Node,
    Undefined,
    at,
    derivative,
    formed,
    in_pieces,
    is_small_rational,
    tests,
    tree,
    trees,
    unkinked,
)

X = sp.Dummy("x", real=True)
"""The variable of every profile's formulas."""


class Switch(NamedTuple):
    """h may jump where these formulas are 0, or if `whole` where they are whole numbers. `slope` is the first one's."""

    nodes: tuple[Node, ...]
    slope: Node
    whole: bool


def _switching(expression: sp.Expr) -> list[tuple[tuple[sp.Expr, ...], bool]]:
    """What the steps of an expression look at, from the inside out, as `tree` writes it."""
    found = []
    for part in sp.postorder_traversal(expression):
        if isinstance(part, Relational):
            found.append(((part.lhs - part.rhs, part.rhs - part.lhs), False))
        elif isinstance(part, sp.sign | sp.Heaviside | sp.atan2):
            found.append(((part.args[0], -part.args[0]), False))
        elif isinstance(part, sp.floor | sp.ceiling):
            found.append((part.args, True))
    return [switch for switch in dict.fromkeys(found) if switch[0][0].has(X)]


class Profile:
    """h, as an expression in `X`."""

    variable = X

    def __init__(self, expression: sp.Expr) -> None:
        self.expression = expression
        self.value = [tree(expression)]
        self.switches: list[Switch] = []
        if switching := _switching(expression):
            # One set of trees, so that to fix a switch's value is to fix it in h and in its slope.
            parts = [e for tested, _ in switching for e in (*tested, derivative(tested[0], X))]
            value, pieces, slope, *rest = trees([expression, unkinked(expression), derivative(expression, X), *parts])
            self.value, self.value_and_slope, self.in_pieces = [value], [value, slope], [pieces, slope]
            nodes = iter(rest)
            self.switches = [Switch(tuple(next(nodes) for _ in e), next(nodes), whole) for e, whole in switching]

    @cached_property
    def value_and_slope(self) -> list[Node]:
        return trees([self.expression, derivative(self.expression, X)])

    @cached_property
    def in_pieces(self) -> list[Node]:
        """h with a branch on each side of a kink, so that differentiating the tree gives the slope, and that slope."""
        return trees([unkinked(self.expression), derivative(self.expression, X)])

    @cached_property
    def kinks(self) -> list[Node]:
        """Formulas that change sign where h changes from one branch to another."""
        return tests(tree(in_pieces(self.expression)))

    @cached_property
    def in_squares(self) -> list[Node] | None:
        """λ = h(r)/r and μ = 2·dλ/ds as formulas in s = r², when λ is a rational function of s."""
        if not is_small_rational(self.expression):
            return None
        lam = sp.cancel(self.expression / X)
        if lam.has(X) and any(sp.expand(part.subs(X, -X) - part) != 0 for part in sp.fraction(lam)):
            return None
        lam = lam.subs(X, sp.sqrt(X))
        return trees([lam, 2 * lam.diff(X)])

    @cached_property
    def jumps_at_origin(self) -> bool:
        """Whether the radial map with no shift may be discontinuous at 0."""
        try:
            return not is_zero(self.origin(ZERO)[0] if self.switches else field({X: ZERO}).evaluate(self.value[0]))
        except Error:
            return True

    @cached_property
    def slope_at_origin(self) -> list[Node]:
        """The multiple of I that is the Jacobian at 0 of the radial map with no shift."""
        return [tree(to_sympy(self.origin(ZERO)[1]))]

    @cached_property
    def _from_the_right(self) -> list[Node]:
        def just_after(relation: Any) -> Any:
            gap = relation.lhs - relation.rhs
            decided = formed(relation.func, derivative(gap, X), sp.S.Zero)
            return (formed(sp.Ne, gap, sp.S.Zero) & relation) | (formed(sp.Eq, gap, sp.S.Zero) & decided)

        h = in_pieces(self.expression)
        h = h.replace(lambda e: isinstance(e, Relational), just_after)
        return trees([h, h.diff(X)])

    def origin(self, shift: Number) -> tuple[Number, Number]:
        """The limit of h(r - t) as r falls to 0, and the multiple of I that is the radial map's Jacobian at 0.

        That multiple is h's slope there if the limit is 0. It is taken as 0 where the map jumps or has no derivative.
        """
        if self.expression.has(sp.floor, sp.ceiling):
            return self._limits(shift)
        backend = field({X: -shift})
        height, slope = self._from_the_right
        try:
            level = backend.evaluate(height)
            return level, backend.where(-level * level, lambda: backend.evaluate(slope), lambda: ZERO)
        except Undefined:
            return self._limits(shift)

    def _limits(self, shift: Number) -> tuple[Number, Number]:
        level, slope = ONE, ZERO
        h = at(_without_stairs(self.expression, -shift), {X: X - to_sympy(shift)})
        with suppress(Error, NotImplementedError):
            level = field().evaluate(tree(sp.limit(h, X, 0, "+")))
            slope = field().evaluate(tree(sp.limit(h / X, X, 0, "+")))
        return level, slope


def _without_stairs(e: sp.Basic, start: Number) -> sp.Basic:
    """`e` just to the right of X = `start`, with its level for each floor and ceiling that a value and slope settle."""
    if not e.has(sp.floor, sp.ceiling):
        return e
    e = formed(e.func, *(_without_stairs(x, start) for x in e.args))
    if isinstance(e, sp.floor | sp.ceiling) and not _switching(e.args[0]):
        direction, backend = 1 if isinstance(e, sp.floor) else -1, field({X: start})
        inside = direction * e.args[0]
        with suppress(Error):
            value = backend.evaluate(tree(inside))
            if not symbols(value):
                level = backend.floor(value)
                if backend.sign(value - level) or not inside.has(X):
                    return direction * to_sympy(level)
                slope = backend.evaluate(tree(inside.diff(X)))
                if not symbols(slope) and (rising := backend.sign(slope)):
                    return direction * (to_sympy(level) - int(rising < 0))
    return e
