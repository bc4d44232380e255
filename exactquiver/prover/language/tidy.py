"""Products, sums and transposes as one would write them by hand. Only formulas for gradients are built with these."""

from __future__ import annotations

from fractions import Fraction

from exactquiver.prover.language.tree import SCALAR, Shape, Size, Term, number


def identity(size: Size) -> Term:
    return number(1) if size == 1 else Term("identity", (), (size, size), True)


def over(scalar: Term) -> Term:
    return Term("inv", (scalar,), SCALAR, "/")


def power(base: Term, exponent: int) -> Term:
    if exponent < 2:
        return base if exponent else identity(base.shape[0])
    return Term("power", (base,), base.shape, exponent)


def _split(factors: tuple[Term, ...]) -> tuple[Fraction, list[Term], list[Term]]:
    """A product as a number, times scalars, times a chain of matrices."""
    coefficient, scalars, chain = Fraction(1), [], list[Term]()
    for factor in factors:
        if factor.op in ("product", "negative"):
            inner_coefficient, inner_scalars, matrices = _split(factor.parts)
            coefficient *= -inner_coefficient if factor.op == "negative" else inner_coefficient
            scalars += inner_scalars
        elif factor.op == "number":
            coefficient, matrices = coefficient * factor.label, []
        elif factor.op == "inv" and factor.parts[0].op == "number" and factor.parts[0].label:
            coefficient, matrices = coefficient / factor.parts[0].label, []
        else:
            scalars, matrices = ([*scalars, factor], []) if factor.is_scalar else (scalars, [factor])
        for matrix in matrices:
            matrix = identity(matrix.shape[0]) if matrix.op == "identity" else matrix  # alone, it needs its size
            if chain and chain[-1].op == "identity":
                chain.pop()
            chain += [matrix] * (not chain or matrix.op != "identity")
            if (chain[0].shape[0], matrix.shape[1]) == SCALAR:
                scalars, chain = [*scalars, Term("product", tuple(chain), SCALAR)], []
    return coefficient, scalars, chain


def _joined(coefficient: Fraction, scalars: list[Term], chain: list[Term]) -> Term:
    shape = (chain[0].shape[0], chain[-1].shape[1]) if chain else SCALAR
    divisors = [scalar for scalar in scalars if (scalar.op, scalar.label) == ("inv", "/")]
    factors = [scalar for scalar in scalars if scalar not in divisors] + chain
    factors = [number(abs(coefficient.numerator))] * (abs(coefficient.numerator) != 1 or not factors) + factors
    factors += [over(number(coefficient.denominator))] * (coefficient.denominator != 1) + divisors
    product = Term("product", tuple(factors), shape) if factors[1:] else factors[0]
    return Term("negative", (product,), shape) if coefficient < 0 else product


def times(*factors: Term) -> Term:
    return _joined(*_split(factors))


def plus(terms: list[Term], shape: Shape) -> Term:
    """A sum, with like terms collected."""
    collected: dict[Term, Fraction] = {}
    for term in terms:
        coefficient, scalars, chain = _split((term,))
        rest = _joined(Fraction(1), sorted(scalars, key=str), chain)
        collected[rest] = collected.get(rest, 0) + coefficient
    parts = [times(number(coefficient), rest) for rest, coefficient in collected.items() if coefficient]
    return Term("sum", tuple(parts), shape) if parts[1:] else parts[0] if parts else Term("zero", (), shape)


def transposed(term: Term) -> Term:
    if term.is_scalar or term.op in ("identity", "diag"):
        return term
    if term.op == "transpose":
        return term.parts[0]
    if term.op in ("product", "negative"):
        coefficient, scalars, chain = _split((term,))
        return times(number(coefficient), *scalars, *map(transposed, reversed(chain)))
    return Term("transpose", (term,), term.shape[::-1])


def hadamard(a: Term, b: Term) -> Term:
    return times(a, b) if a.is_scalar else Term("hadamard", (a, b), a.shape)


def inner(a: Term, b: Term) -> Term:
    """The sum of the products of the entries of two matrices of one shape."""
    product = times(a, transposed(b)) if a.shape[0] == 1 else times(transposed(a), b)
    return product if product.is_scalar else Term("tr", (product,), SCALAR)
