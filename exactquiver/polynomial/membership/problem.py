"""A question of membership, the answers to it, and the matrices that they hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import sympy as sp
from flint import fmpq, fmpq_mpoly

from exactquiver.exact import to_sympy
from exactquiver.polynomial.forms import Form

if TYPE_CHECKING:
    from exactquiver.polynomial.architecture import Architecture


class Problem(NamedTuple):
    """The `forms` in these `variables`, one for each output of `arch`."""

    arch: Architecture
    forms: Sequence[fmpq_mpoly]
    variables: tuple[sp.Symbol, ...]

    def form(self, polynomial: fmpq_mpoly) -> Form:
        return Form(self.variables, int(polynomial.total_degree()), polynomial)

    def shown(self, polynomial: fmpq_mpoly) -> sp.Expr:
        return self.form(polynomial).expression


class Answer(NamedTuple):
    """Yes, no, or None for undecided. A yes for the manifold has `layers`, which may be narrower than the widths."""

    holds: bool | None
    reason: str
    witness: dict[str, Any] | None = None
    layers: Sequence[sp.Matrix] = ()


def yes(reason: str, *layers: Any) -> Answer:
    return Answer(True, reason, layers=[sp.Matrix(layer) for layer in layers])


def rational_matrix(rows: Sequence[Sequence[fmpq]]) -> sp.Matrix:
    return sp.Matrix([[to_sympy(entry) for entry in row] for row in rows])


def linear_rows(forms: Sequence[fmpq_mpoly]) -> sp.Matrix:
    """A row of coefficients for each linear form."""
    units = [x.monomial(0) for x in forms[0].context().gens()]
    return rational_matrix([[form[unit] for unit in units] for form in forms])


def padded(layer: sp.Matrix, rows: int, columns: int) -> sp.Matrix:
    result = sp.zeros(rows, columns)
    result[: layer.rows, : layer.cols] = layer
    return result
