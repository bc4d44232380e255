"""The cost of one sample's output against its target."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy as sp

from exactquiver.arithmetic import Matrix, located, read_expression
from exactquiver.errors import Error
from exactquiver.expressions import sided, slope_of, trees
from exactquiver.networks import without_floats

_PLACE = sp.Function("argument of the cost")


@dataclass(frozen=True)
class Squared:
    """|f - y|²."""

    written = "squared"

    def __call__(self, outputs: Matrix, targets: Matrix, differentiate: bool) -> tuple[Matrix, Any]:
        """The total over the samples, and if `differentiate` its gradient with respect to the outputs."""
        error = outputs - targets
        return error.dot(error), error + error if differentiate else None


class Formula:
    """A user's cost, called once on vectors of symbols."""

    def __init__(self, cost: Callable[..., Any], width: int) -> None:
        self.f, self.y = ([sp.Dummy(f"{name}{k}", real=True) for k in range(width)] for name in "fy")
        try:
            value = cost(sp.ImmutableMatrix(width, 1, self.f), sp.ImmutableMatrix(width, 1, self.y))
        except (TypeError, AttributeError, LookupError, ValueError, ArithmeticError) as error:
            raise Error(
                f"the cost must take two SymPy column vectors of length {width}, but failed: {error}"
            ) from error
        with located("the cost's value"):
            expression = read_expression(value[0, 0] if getattr(value, "shape", None) == (1, 1) else value)[0]
            pieces = sided(expression, self.f)
            self.nodes = trees([expression, *(slope_of(pieces, f) for f in self.f)])
        expression = without_floats(expression)
        self.written = self.f, self.y, expression
        places = {name: _PLACE(k) for k, name in enumerate(self.f + self.y)}
        self.key = width, expression.xreplace(places)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __call__(self, outputs: Matrix, targets: Matrix, differentiate: bool) -> tuple[Matrix, Any]:
        system, count = outputs.arithmetic, outputs.shape[1]
        ones = system.ones(1, count)
        rows = {
            name: m[k : k + 1, :] for names, m in ((self.f, outputs), (self.y, targets)) for k, name in enumerate(names)
        }
        costs, *slopes = ones.mapped(self.nodes if differentiate else self.nodes[:1], rows or {None: ones})
        return costs @ ones.T, system.join([system.zeros(0, count), *slopes], 0)


def read_cost(cost: Any, width: int) -> Squared | Formula:
    if isinstance(cost, str) and cost.lower() == "squared":
        return Squared()
    if not callable(cost):
        raise Error(f'the cost is "squared" or a function of two SymPy vectors, output and target, not {cost!r}.')
    return Formula(cost, width)
