"""A rational point in every region where a polynomial is not zero."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from math import prod
from typing import Any

from flint import arb, fmpq, fmpq_mpoly, fmpq_poly

from exactquiver.exact import precision


def between_roots(polynomial: fmpq_poly) -> list[fmpq]:
    """A simple rational in each interval that the real roots of a non-zero polynomial leave, in increasing order.

    >>> between_roots(fmpq_poly([0, -2, 0, 1]))
    [-2, -1, 1, 2]
    """
    if polynomial.degree() < 1:
        return [fmpq(0)]
    square_free = (polynomial // polynomial.gcd(polynomial.derivative())).numer()
    # FLINT's balls are disjoint, and exactly the real roots have an imaginary part of exactly zero.
    with precision(53):
        balls: list[Any] = square_free.complex_roots()
        roots = sorted(_ends(root.real) for root, _ in balls if root.imag.is_zero())
    if not roots:
        return [fmpq(0)]
    inner = [_simplest(left[1], right[0]) for left, right in pairwise(roots)]
    return [fmpq(min(0, int(roots[0][0].ceil()) - 1)), *inner, fmpq(max(0, int(roots[-1][1].floor()) + 1))]


def plane_cells(polynomial: fmpq_mpoly) -> Iterator[tuple[fmpq, fmpq]]:
    """At least one rational point in each connected part of the plane where a non-zero polynomial is not zero."""
    first, second = polynomial.context().names()
    curve = prod((factor for factor, _ in polynomial.factor_squarefree()[1]), start=polynomial**0)
    height = curve.degrees()[1]
    # The real roots in the second variable neither meet nor escape, away from the zeros of these two.
    critical = in_one_variable({e: c for e, c in curve.terms() if e[1] == height}, 0)
    if height > 1:
        critical *= in_one_variable(curve.discriminant(second).to_dict(), 0)
    for a in sorted(between_roots(critical), key=fmpq.height_bits):
        for b in between_roots(in_one_variable(curve.subs({first: a}).to_dict(), 1)):
            yield a, b


def in_one_variable(terms: dict, variable: int) -> fmpq_poly:
    """The polynomial with these terms, in which only the exponent of one variable counts."""
    polynomial = fmpq_poly()
    for exponents, coefficient in terms.items():
        polynomial[int(exponents[variable])] = coefficient
    return polynomial


def _ends(ball: arb) -> tuple[fmpq, fmpq]:
    middle, radius = (m * fmpq(2) ** int(e) for m, e in (ball.mid().man_exp(), ball.rad().man_exp()))
    return middle - radius, middle + radius


def _simplest(low: fmpq, high: fmpq) -> fmpq:
    """The fraction with the least denominator strictly between two others, from their continued fractions."""
    if low < 0 < high:
        return fmpq(0)
    if high <= 0:
        return -_simplest(-high, -low)
    quotients = []
    while (whole := low.floor()) + 1 >= high:
        quotients.append(whole)
        if low == whole:
            whole = (1 / (high - whole)).floor()
            break
        low, high = 1 / (high - whole), 1 / (low - whole)
    value = fmpq(whole + 1)
    for quotient in reversed(quotients):
        value = quotient + 1 / value
    return value
