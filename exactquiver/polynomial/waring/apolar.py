"""The forms apolar to a binary form. Those with distinct roots are its decompositions (Sylvester).

A form of degree d is held as its moments: the a_i in the sum of C(d, i)·a_i·x^(d-i)·y^i. Those of c·(x + t·y)^d are
c·t^i. A polynomial g of degree at most r is apolar when every sum of g_j·a_(i+j) over j is zero. It has r roots,
counting a root at infinity, which stands for y^d, for each degree that it lacks.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from itertools import combinations, count, islice
from math import comb, gcd, prod

from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_poly, fmpz_mat

from exactquiver.polynomial.forms import ring
from exactquiver.polynomial.spans import kernel
from exactquiver.polynomial.waring.cells import in_one_variable, plane_cells
from exactquiver.polynomial.waring.orbits import Orbit, T, count_real_roots, has_only_real_roots, power_sums, weight

Moments = Sequence[fmpq]
Point = tuple[int, int]
"""The linear form p·x + q·y, which is the root q/p."""


def moments(f: fmpq_mpoly) -> list[fmpq]:
    d = int(f.total_degree())
    return [f[d - i, i] / comb(d, i) for i in range(d + 1)]


def catalecticant(a: Moments, r: int) -> fmpq_mat:
    return fmpq_mat(len(a) - r, r + 1, [a[i + j] for i in range(len(a) - r) for j in range(r + 1)])


def apolar_basis(a: Moments, r: int, *others: Moments) -> list[fmpq_poly]:
    """A basis of the forms of degree r that are apolar to a, and to any others."""
    matrix = (
        fmpq_mat([row for b in (a, *others) for row in catalecticant(b, r).tolist()]) if others else catalecticant(a, r)
    )
    return [primitive(fmpq_poly(vector)) for vector in kernel(matrix)]


def short_basis(a: Moments, r: int) -> list[fmpq_poly]:
    """A basis of the apolar forms with short coefficients. The cost of their discriminant grows fast with these."""
    echelon, transform = catalecticant(a, r).numer_denom()[0].transpose().hnf(True)
    vectors = [row for row, image in zip(transform.tolist(), echelon.tolist(), strict=True) if not any(image)]
    return [fmpq_poly(row) for row in fmpz_mat(vectors).lll().tolist()]


def primitive(g: fmpq_poly) -> fmpq_poly:
    """The multiple of g whose coefficients are coprime integers."""
    return fmpq_poly(g.numer()) / g.numer().content()


def has_distinct_roots(g: fmpq_poly, r: int) -> bool:
    return bool(g) and g.degree() >= r - 1 and g.gcd(g.derivative()).degree() == 0


def has_distinct_real_roots(g: fmpq_poly, r: int) -> bool:
    return bool(g) and g.degree() >= r - 1 and has_only_real_roots(g)


def real_factors(a: Moments) -> int:
    """The number of real linear factors of a non-zero form, with their multiplicities."""
    d, f = len(a) - 1, _dehomogenised(a)
    return d - f.degree() + sum(times * count_real_roots(factor) for factor, times in f.factor_squarefree()[1])


def derivative(a: Moments, point: Point) -> list[fmpq]:
    """The derivative in the direction in which the powers of `point` are constant, up to a factor."""
    p, q = point
    return [p * a[i + 1] - q * a[i] for i in range(len(a) - 1)]


def through(a: Moments, r: int, points: Sequence[Point]) -> list[fmpq_poly]:
    """A basis of the apolar forms of degree r that have these points among their roots."""
    for point in points:
        a = derivative(a, point)
    known = prod((p * T - q for p, q in points), start=T**0)
    return [known * g for g in apolar_basis(a, r - len(points))]


def simple_points() -> Iterator[Point]:
    """All the rational points, in order of height."""
    yield from [(1, 0), (0, 1), (1, 1), (1, -1)]
    for high in count(2):
        for low in range(1, high):
            if gcd(low, high) == 1:
                yield from [(low, high), (low, -high), (high, low), (high, -low)]


def simple_members(a: Moments, r: int) -> Iterator[fmpq_poly]:
    """Apolar forms of degree r, without end, with as many simple rational roots as can be chosen freely."""
    free = 2 * r - len(a)
    generator = random.Random(0)
    # First 25 choices among the simplest points, for readable terms. Then random ones, from a pool that grows.
    for points in islice(combinations(list(islice(simple_points(), free + 8 + 16 * (free == 1))), free), 25):
        yield from through(a, r, points)[:1]
    for trial in count():
        pool = list(islice(simple_points(), 2 * free + 8 + trial))
        yield from through(a, r, generator.sample(pool, free))[:1]


def cell_members(basis: Sequence[fmpq_poly]) -> Iterator[fmpq_poly]:
    """A member of a pencil or net from each region in which no two roots meet. Its members have no common root."""
    for point in plane_cells(_discriminant(basis)):
        yield primitive(sum((c * g for c, g in zip(point, basis[1:], strict=False)), basis[0]))


def meeting_directions(a: Moments) -> fmpq_poly:
    """A polynomial whose roots are the points at which the number of real factors of `derivative` can change."""
    pencil = [_dehomogenised(derivative(a, point)) for point in ((1, 0), (0, 1))]
    common = pencil[0].gcd(pencil[1])
    return in_one_variable(_discriminant([g // common for g in pencil]).to_dict(), 0)


def _discriminant(basis: Sequence[fmpq_poly]) -> fmpq_mpoly:
    """The discriminant of basis[0] + u·basis[1] + v·basis[2], in u and v."""
    members = zip([(0, 0), (1, 0), (0, 1)], basis, strict=False)
    family = ring(3).from_dict({(*e, j): c for e, g in members for j, c in enumerate(g.coeffs()) if c})
    if family.degrees()[2] < 2:
        return ring(2).constant(1)
    return ring(2).from_dict({e[:2]: c for e, c in family.discriminant(ring(3).names()[2]).terms()})


def _dehomogenised(a: Moments) -> fmpq_poly:
    return fmpq_poly([comb(len(a) - 1, i) * c for i, c in enumerate(a)])


def decomposition(a: Moments, g: fmpq_poly) -> list[Orbit]:
    """The terms at the distinct roots of an apolar form. One at infinity shows as a remainder in the last moment."""
    d = len(a) - 1
    orbits = Orbit(g, weight(g, a), (T**0, T)).split()
    rest = a[d]
    for modulus, coefficient, _ in orbits:
        traces = power_sums(modulus, d + modulus.degree())
        rest -= sum(c * traces[d + j] for j, c in enumerate(coefficient.coeffs()))
    return orbits + Orbit.rational(rest, (0, 1)).split()
