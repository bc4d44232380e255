"""Weights with algebraic entries: writing them down, and confirming that they give the forms."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpq_poly

from exactquiver.errors import Undecided
from exactquiver.exact import product
from exactquiver.expressions import Root, rational
from exactquiver.polynomial.expansion import expanded
from exactquiver.polynomial.forms import ring
from exactquiver.polynomial.waring.orbits import Orbit, power_sums
from exactquiver.polynomial.waring.terms import terms


def conjugates(polynomial: fmpq_poly, modulus: fmpq_poly) -> list[sp.Expr]:
    """The values of a polynomial at the roots of an irreducible modulus, always in one order, the real roots first."""
    return [value for value, _ in terms(Orbit(modulus, polynomial % modulus, ()), ())]


def gives(layers: Sequence[Any], degrees: Sequence[int], forms: Sequence[fmpq_mpoly]) -> bool:
    """Whether the weights are real and their outputs reduce to the forms, by the relations that their roots satisfy."""
    roots = list(dict.fromkeys(root for layer in layers for entry in layer.values() for root in _roots(entry)))
    count = layers[0].cols
    context = ring(len(roots) + count)
    symbols = dict(zip(roots, context.gens(), strict=False))
    inputs = context.gens()[len(roots) :]
    relations = _relations(roots, context.gens())

    def times(a: fmpq_mpoly, b: fmpq_mpoly) -> fmpq_mpoly:
        polynomial = product(a, b)
        for k, (relation, degree) in enumerate(relations):
            polynomial = polynomial % relation if polynomial.degrees()[k] >= degree else polynomial
        return polynomial

    def lifted(entry: sp.Expr) -> Any:
        if entry.is_Rational or entry in symbols:
            return symbols[entry] if entry in symbols else rational(entry)
        if entry.is_Pow:
            return lifted(entry.base) ** int(entry.exp)
        return (sum if entry.is_Add else prod)(map(lifted, entry.args))

    outputs = expanded([[list(map(lifted, row)) for row in W.tolist()] for W in layers], degrees, inputs, times)
    differences = (a - b.compose(*inputs, ctx=context) for a, b in zip(outputs, forms, strict=True))
    return all(_vanishes(difference, roots) for difference in differences)


def _roots(entry: sp.Expr) -> list[sp.Expr]:
    """The real roots in which an entry is a rational polynomial."""
    if entry.is_Rational:
        return []
    if entry.is_Add or entry.is_Mul or (entry.is_Pow and entry.exp.is_Integer and entry.exp > 0):
        return [root for part in entry.args for root in _roots(part)]
    square_root = entry.is_Pow and entry.exp is sp.S.Half and entry.base.is_Rational and entry.base > 0
    if square_root or isinstance(entry, Root) or (isinstance(entry, sp.CRootOf) and entry.is_real):
        return [entry]
    raise Undecided("weights were found, but they are not polynomials in real roots, and so can't be confirmed.")


def _relations(roots: Sequence[sp.Expr], symbols: Sequence[fmpq_mpoly]) -> list[tuple[fmpq_mpoly, int]]:
    """For each root, a polynomial in it and later roots that vanishes, and its degree in that root.

    Divided differences tie the distinct roots of one polynomial together. Past degree 4 they make products too long.
    """
    relations: dict[int, Any] = {}
    latest: dict[Any, int] = {}
    for k, root in reversed(list(enumerate(roots))):
        relations[k] = sum(c * symbols[k] ** e for e, c in enumerate(_modulus(root).coeffs()))
        if isinstance(root, sp.CRootOf) and root.poly.degree() <= 4:
            if (j := latest.get(root.poly)) is not None:
                moved = relations[j].compose(*symbols[:j], symbols[k], *symbols[j + 1 :])
                relations[k] = (moved - relations[j]) / (symbols[k] - symbols[j])
            latest[root.poly] = k
    return [(relations[k], int(relations[k].degrees()[k])) for k in range(len(roots))]


def _modulus(root: sp.Expr) -> fmpq_poly:
    if isinstance(root, sp.CRootOf):
        return fmpq_poly([rational(c) for c in reversed(root.poly.all_coeffs())])
    return fmpq_poly([-root.radicand if isinstance(root, Root) else -rational(root.base), 0, 1])


def _vanishes(polynomial: fmpq_mpoly, roots: Sequence[sp.Expr]) -> bool:
    """The powers of all the roots of one polynomial have rational sums, which remove those of the last root."""
    context = polynomial.context()
    families: dict[Any, list[int]] = {}
    for k, root in enumerate(roots):
        if isinstance(root, sp.CRootOf):
            families.setdefault(root.poly, []).append(k)
    for *others, last in (family for poly, family in families.items() if len(family) == poly.degree()):
        sums, t = power_sums(_modulus(roots[last]), len(others) + 1), context.gens()
        for k in range(len(others), 0, -1):
            cofactor, polynomial = divmod(polynomial, t[last] ** k)
            polynomial += cofactor * (sums[k] - sum((t[other] ** k for other in others), context.constant(fmpq(0))))
    return not polynomial
