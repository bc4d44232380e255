"""Bounds on the rank of any form. They meet for a sum of few enough powers in general position."""

from __future__ import annotations

import random
from collections.abc import Sequence
from itertools import pairwise, product
from math import comb, factorial, gcd, prod
from operator import mul

from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpz_mat

from exactquiver import limits
from exactquiver.polynomial.counts import Exponents, form_count, monomials
from exactquiver.polynomial.spans import Rows, echelon, independent, modular, rank
from exactquiver.polynomial.waring.orbits import Field, Finding, Orbit, expansion, has_only_real_roots, inverse, weight


def general_form(f: fmpq_mpoly, field: Field) -> Finding:
    """The rank of the middle catalecticant from below, and the shortest decomposition found from above."""
    n, d = f.context().nvars(), int(f.total_degree())
    lower = rank(_catalecticant(f, d, d // 2))
    reason = f"its catalecticant matrix has rank {lower}"
    if orbits := _by_eigenvalues(f, lower):
        if field == "complex" or all(has_only_real_roots(orbit.modulus) for orbit in orbits):
            return Finding(lower, orbits, reason)
        lower, reason = lower + 1, f"{reason}, and its only decomposition of that length is not real"
    g, rows = _in_linear_factors(f)
    order = list(monomials(n, d))
    plain, moved = _by_differences(f, order), [] if g == f else _by_differences(g, order)
    found = [orbits for orbits in (plain, [orbit.substituted(rows) for orbit in moved]) if orbits]
    return Finding(lower, min(found, key=len) if found else _by_interpolation(f, order), reason)


def _in_linear_factors(f: fmpq_mpoly) -> tuple[fmpq_mpoly, Rows]:
    """The form in coordinates that begin with its rational linear factors, and those coordinates."""
    x = f.context().gens()
    linear = [p for p, _ in sorted(f.factor()[1], key=lambda pair: -pair[1]) if p.total_degree() == 1] + list(x)
    rows = [[linear[k][variable.monomial(0)] for variable in x] for k in independent(linear)[0]]
    back = fmpq_mat(rows).inv().tolist()
    return f.compose(*(sum(map(mul, row, x), 0 * f) for row in back)), rows


def _moment(f: fmpq_mpoly, exponents: Exponents) -> fmpq:
    """The coefficient of a monomial, without the multinomial factor that it has in a power."""
    return f[exponents] * prod(map(factorial, exponents)) / factorial(sum(exponents))


def _catalecticant(f: fmpq_mpoly, degree: int, k: int) -> fmpq_mat:
    n = f.context().nvars()
    moments = {e: _moment(f, e) for e in monomials(n, degree)}
    columns = list(monomials(n, degree - k))
    return fmpq_mat([[moments[tuple(map(int.__add__, row, column))] for column in columns] for row in monomials(n, k)])


def _by_eigenvalues(f: fmpq_mpoly, length: int) -> list[Orbit]:
    """A decomposition of length `length` in which the catalecticants of the derivatives are diagonal, or none.

    For any decomposition of that length, an invertible block of size `length` of the i-th derivative's catalecticant is
    A·D_i·B, where D_i holds the terms' i-th coordinates. So the terms are eigenvalues, and there are no others.
    """
    context, d, generator = f.context(), int(f.total_degree()), random.Random(0)
    x = context.gens()
    if length > form_count(len(x), (d - 1) // 2):
        return []
    for size in (5, 100, 10**6):  # small numbers are quick, and large ones are almost surely generic
        # After a shear, no term lacks the first variable.
        shear = [0, *(generator.randint(-size, size) for _ in x[1:])]
        g = f.compose(*(variable + c * x[0] for variable, c in zip(x, shear, strict=True)))
        slices = [_catalecticant(g.derivative(i) / d, d - 1, (d - 1) // 2) for i in range(len(x))]
        rows, columns = echelon(slices[0].transpose())[0], echelon(slices[0])[0]
        if len(rows) != length or rows[0] or columns[0]:
            continue
        blocks = [fmpq_mat([[matrix[i, j] for j in columns] for i in rows]) for matrix in slices]
        if not _might_commute(blocks):
            return []
        step = blocks[0].solve(sum((generator.randint(-size, size) * block for block in blocks[2:]), blocks[1]))
        modulus = step.charpoly()
        if modulus.gcd(modulus.derivative()).degree():
            continue
        first_rows = fmpq_mat([block.tolist()[0] for block in blocks])
        column, moments = fmpq_mat(length, 1, [1] + [0] * (length - 1)), []
        for _ in range(length):
            moments.append((first_rows * column).entries())
            column = step * column
        weights = [weight(modulus, sequence) for sequence in zip(*moments, strict=True)]
        scale = inverse(weights[0], modulus)
        back = [[-c if j == 0 and i else int(i == j) for j in range(len(x))] for i, c in enumerate(shear)]
        orbits = Orbit(modulus, weights[0], tuple(w * scale for w in weights)).substituted(back).split()
        return orbits if expansion(orbits, d, context) == f else []
    return []


def _might_commute(blocks: Sequence[fmpq_mat]) -> bool:
    """Whether the blocks over the first commute modulo a prime, as they do if there is a decomposition."""
    first, *others = map(modular, blocks)
    if first.rank() < first.nrows():
        return True
    quotients = [first.solve(block) for block in others]
    return all(a * b == b * a for a, b in pairwise(quotients))


def _by_differences(f: fmpq_mpoly, order: Sequence[Exponents]) -> list[Orbit]:
    """Each monomial as a central difference of (p·x)^d in p. Empty if a basis would take fewer terms."""
    d = int(f.total_degree())
    if sum(prod(e + 1 for e in exponents) for exponents in f.monoms()) > 30_000:  # steps of the loop below
        return []
    terms: dict[Exponents, fmpq] = {}
    for exponents, c in f.terms():
        powers = list(map(int, exponents))
        for steps in product(*(range(e + 1) for e in powers)):
            point = [e - 2 * k for e, k in zip(powers, steps, strict=True)]
            if scale := gcd(*point):
                scale *= 1 if next(filter(None, point)) > 0 else -1
                key = tuple(entry // scale for entry in point)
                share = (-1) ** sum(steps) * prod(map(comb, powers, steps)) * fmpq(scale, 2) ** d / factorial(d)
                terms[key] = terms.get(key, fmpq(0)) + c * share
    orbits = [Orbit.rational(c, point) for point, c in terms.items() if c]
    return orbits if len(orbits) <= len(order) else []


def _by_interpolation(f: fmpq_mpoly, order: Sequence[Exponents]) -> list[Orbit]:
    """The powers of the linear forms whose coefficients are the monomials' exponents are a basis."""
    limits.require("PRODUCT", (len(order) * int(f.total_degree())) ** 2, "Work to write the form as a sum of powers")
    supports = [[(k, e) for k, e in enumerate(exponents) if e] for exponents in order]
    matrix = fmpz_mat([[prod(point[k] ** e for k, e in support) for point in order] for support in supports])
    coefficients = fmpq_mat(matrix).solve(fmpq_mat([[_moment(f, exponents)] for exponents in order])).entries()
    return [Orbit.rational(c, point) for c, point in zip(coefficients, order, strict=True) if c]
