"""SymPy's private names. No other module uses them, and tests/test_assumptions.py says what each must do.

The constructors here skip SymPy's evaluation, which would take most of the time of a large result.
"""

from typing import Any

import sympy as sp
from flint import fmpq
from sympy.core.assumptions import _assume_defined
from sympy.polys.domains import EXRAW, QQ, ZZ
from sympy.polys.matrices import DomainMatrix
from sympy.polys.matrices.sdm import SDM

ASSUMPTIONS = sorted(_assume_defined)
"""Everything that can be assumed of a symbol, such as "positive"."""

ordered_product = sp.Mul._from_args
"""`ordered_product(factors, True)` multiplies commuting factors that are already in SymPy's order."""

coprime_fraction = sp.Rational.from_coprime_ints
"""`coprime_fraction(p, q)` is p/q, for coprime integers with q > 0."""

binary_float = sp.Float._new
"""`binary_float(parts, bits)` is the float with mpmath's sign, mantissa, exponent and length."""


def sympy_rational(value: fmpq) -> sp.Rational:
    return coprime_fraction(int(value.p), int(value.q))


def squarefree_root(n: int) -> sp.Expr:
    """√n for a squarefree n > 1, without factoring n again."""
    root = sp.Expr.__new__(sp.Pow, sp.Integer(n), sp.S.Half)
    root.is_commutative = True
    return root


def sympy_matrix(rows: list[list[Any]], shape: tuple[int, int]) -> sp.ImmutableMatrix:
    """What SymPy's own constructor gives, which examines every entry several times to choose the domain."""
    entries = {i: kept for i, row in enumerate(rows) if (kept := {j: x for j, x in enumerate(row) if x})}
    values = [value for row in entries.values() for value in row.values()]
    domain = ZZ if all(v.is_Integer for v in values) else QQ if all(v.is_Rational for v in values) else EXRAW
    if domain is not EXRAW:
        entries = {i: {j: domain.from_sympy(value) for j, value in row.items()} for i, row in entries.items()}
    return sp.ImmutableMatrix._fromrep(DomainMatrix.from_rep(SDM(entries, shape, domain)))


def float_bits(expression: sp.Expr) -> int:
    """The precision of the longest float in an expression, or 0 if it has none."""
    return max((x._prec for x in expression.atoms(sp.Float)), default=0)


def declared_assumptions(name: Any) -> dict[str, Any]:
    """The assumptions that a symbol or an undefined function was made with."""
    return name._kwargs if isinstance(name, sp.FunctionClass) else name._assumptions_orig


def imported(printer: Any, name: str) -> str:
    """How printed code refers to a name such as "numpy.asarray". The printer notes that it must be imported."""
    return printer._module_format(name)
