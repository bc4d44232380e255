"""`differentiate`: the gradient of a scalar formula, as a formula."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import sympy as sp

from exactquiver.display import Document, Scalar, Typeset, Variants
from exactquiver.errors import Error
from exactquiver.prover.language.conditions import conditions
from exactquiver.prover.language.expressions import as_sympy
from exactquiver.prover.language.shapes import read_formula
from exactquiver.prover.language.tree import Question, Shape, Term


@dataclass(frozen=True, repr=False)
class Derivative(Typeset):
    """A gradient, whose `str` can stand in a statement. It is right wherever none of its `conditions` is zero."""

    term: Term
    question: Question

    @property
    def shape(self) -> Shape:
        return self.term.shape

    @property
    def where(self) -> dict[str, str]:
        """What each name is, whether that was declared or inferred."""
        return self.question.where

    @property
    def conditions(self) -> tuple[sp.Expr, ...]:
        return conditions(self.term.walk(), self.question)

    def __str__(self) -> str:
        return str(self.term.parts[2])

    def document(self) -> Document:
        return Variants(str(self), lambda: Scalar(as_sympy(self.term, self.question.symbols)))


def differentiate(formula: str, name: str, where: Any = None) -> Derivative:
    """The gradient of a scalar `formula` by the matrix or scalar `name`, with the other names held fixed.

    The gradient has the shape of `name`. The formula and `where` are written as for `prove`.

    >>> import exactquiver as eq
    >>> eq.differentiate("norm(X*w - y)^2", "w", where={"w": "m x 1"})
    2*X'*(X*w - y)
    """
    if not (isinstance(formula, str) and isinstance(name, str)):
        raise Error('differentiate takes a formula and a name as text, as in differentiate("tr(A*X)", "X").')
    return Derivative(*read_formula(formula, where, name.strip()))
