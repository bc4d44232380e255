"""Identities that hold because some numbers are distinct roots of one polynomial."""

from __future__ import annotations

import sympy as sp
from flint import fmpq_mpoly

from exactquiver import limits
from exactquiver.exact.scalar import Scalar, monomials
from exactquiver.expressions import rational


def vanishes_at_roots(x: Scalar) -> bool:
    """Whether x is zero because of the polynomials that its `CRootOf`s solve. False says nothing."""
    ring, rest = x.ring, x.numerator
    families: dict[sp.PurePoly, dict[int, int]] = {}
    # From the lowest generator up, so that each relation's leading term is a power of its last root.
    for generator in reversed(ring.used(rest)):
        if isinstance(root := generator.head, sp.CRootOf):
            families.setdefault(root.poly, {}).setdefault(root.index, ring.index[generator])
    for polynomial, places in families.items():
        roots = [ring.context.gen(k) for k in places.values()]
        coefficients: list = [rational(c) for c in polynomial.all_coeffs()]
        for root in roots:
            rest %= _deflated(coefficients, root)[-1]
        if monomials(len(roots), polynomial.degree()) <= limits.TERMS:
            relations = []
            for root in roots:
                *coefficients, relation = _deflated(coefficients, root)
                relations.append(relation)
            for relation in reversed(relations):
                rest %= relation
    return not rest


def _deflated(coefficients: list, root: fmpq_mpoly) -> list[fmpq_mpoly]:
    """Horner's scheme: the quotient by t - root, highest coefficient first, and then the value at the root."""
    values = [root.context().constant(0)]
    for coefficient in coefficients:
        values.append(values[-1] * root + coefficient)
    return values[1:]
