"""A user's goals and hypotheses, as they come from SymPy."""

from __future__ import annotations

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

import sympy as sp

from exactquiver import limits
from exactquiver.errors import Error
from exactquiver.expressions import brief
from exactquiver.prover.language import FromSympy, Relation, Term

_RELATIONS = sp.Eq, sp.Ge, sp.Gt, sp.Le, sp.Lt


def is_settled(relation: Relation) -> bool:
    """Whether the sides are the same, so that nothing is left of what was written before SymPy rewrote it."""
    sides = relation.left, relation.right
    return relation.op != ">" and (sides[0].source == sides[1].source or all(map(_is_written_zero, sides)))


def _is_written_zero(side: Term) -> bool:
    return all(part.op == "zero" for part in (side.parts if isinstance(side.source, sp.MatrixBase) else [side]))


def _terms(e: sp.Basic) -> int:
    """Roughly how many terms a size has once it is multiplied out. The caps keep this estimate itself cheap."""
    if isinstance(e, sp.Pow):
        exponent = abs(int(e.exp)) if e.exp.is_Rational else 8 * _terms(e.exp)
        return min(max(2, _terms(e.base)) ** min(exponent, 64), 2**64)
    return max(1, (math.prod if isinstance(e, sp.Mul) else sum)(map(_terms, e.args)))


class Reader:
    """Reads the equations of one question, and refuses it before SymPy has to walk one that is too large or deep.

    `joined` is whether it has met equations that were joined by `&`.
    """

    def __init__(self) -> None:
        self._parts, self.joined, self.sympy = 0, False, FromSympy()

    def equations(self, value: Any, what: str, depth: int = 0) -> list[Relation]:
        """The relations in an `Eq`, an inequality, a pair, an expression that is to be zero, or a list of those."""
        self._count(depth, what)
        if value is sp.true:
            return [self.sympy.relation("=", sp.S.Zero, sp.S.Zero)]
        if value is sp.false:
            raise Error(
                f"SymPy turned {what} into False before it got here, as it does when the sides have different shapes, "
                "or contradict each other or a symbol's assumptions. Write it as a pair (left, right), in which "
                "0 stands for a zero matrix."
            )
        if isinstance(value, bool):
            raise Error(f"{what} is Python's {value}, which is what == gives. Write sympy.Eq(left, right).")
        if isinstance(value, _RELATIONS) or is_pair(value):
            op, sides = ("=", value) if is_pair(value) else (value.rel_op.replace("==", "="), value.args)
            left, right = (self._side(side, what) for side in sides)
            sides = _zero_like(right) if left == 0 else left, _zero_like(left) if right == 0 else right
            return [self.sympy.relation(op, *sides)]
        if isinstance(value, str):
            raise Error(f"{what} is text, and other parts of the question are not. Write all as text, or all in SymPy.")
        if _is_side(value):
            return self.equations((value, 0), what, depth)
        # An array could be a list of equations or a matrix.
        is_array = hasattr(value, "ndim")
        if isinstance(value, sp.And | Iterable) and not isinstance(value, bytes | dict) and not is_array:
            self.joined |= isinstance(value, sp.And)
            parts = value.args if isinstance(value, sp.And) else value
            return [equation for part in parts for equation in self.equations(part, what, depth + 1)]
        raise Error(
            f"{what} must be text, a sympy.Eq, an inequality, a pair (left, right) or an expression that equals "
            f"zero, not a {type(value).__name__}.{' Write a matrix as a sympy.Matrix.' * is_array}"
        )

    def _side(self, value: Any, what: str) -> sp.Expr:
        if not _is_side(value):
            raise Error(f"a side of {what} is a {type(value).__name__}. It must be a matrix or a scalar.")
        side = sp.ImmutableMatrix(value) if isinstance(value, sp.MatrixBase) else sp.sympify(value, strict=True)
        pending, sizes = [(side, 0)], []
        while pending:
            part, depth = pending.pop()
            self._count(depth, what)
            inner = part.args
            if isinstance(part, sp.MatrixSymbol | sp.Identity | sp.ZeroMatrix | sp.OneMatrix):
                inner = [size for size in part.shape if size.args]
                sizes += inner
            pending += [(argument, depth + 1) for argument in inner]
        for size in dict.fromkeys(sizes):
            limits.require("GOAL_PARTS", _terms(size), f"Terms in the size {brief(size)}", "Put a symbol in its place")
        return side

    def _count(self, depth: int, what: str) -> None:
        self._parts += 1
        limits.require("NESTING", depth, f"Levels in {what}", "Name an inner part X, with the hypothesis X = that part")
        limits.require("GOAL_PARTS", self._parts, "Parts of the goals and hypotheses read so far")


def is_pair(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 2 and all(map(_is_side, value))


def _is_side(value: Any) -> bool:
    return isinstance(value, sp.Expr | sp.MatrixBase | Real) and not isinstance(value, bool)


def _zero_like(other: sp.Expr) -> sp.Expr:
    return sp.ZeroMatrix(*other.shape) if other.is_Matrix else sp.S.Zero
