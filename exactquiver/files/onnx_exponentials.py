"""Formulas with their logarithms and quotients of 1 + exp(y) written as softplus and sigmoid, which don't overflow."""

from __future__ import annotations

import sympy as sp


class Softplus(sp.Function):
    """log(1 + exp(y))."""

    is_real = True


class Sigmoid(sp.Function):
    """1/(1 + exp(-y))."""

    is_real = True


def tamed(formula: sp.Expr) -> sp.Expr:
    """The same function. Each part is looked at before its own parts, since a logarithm can take a whole quotient."""
    if not formula.has(sp.exp) or not formula.free_symbols:
        return formula
    if isinstance(formula, sp.log) and (found := _logarithm(formula.args[0])) is not None:
        return found
    if (formula.is_Mul or formula.is_Pow) and (found := _with_sigmoid(formula)) is not None:
        return found
    parts = tuple(map(tamed, formula.args))
    return formula if parts == formula.args else formula.func(*parts)


def _exponent(term: sp.Expr) -> sp.Expr | None:
    """The y for which a positive number, or its product with exponentials, is exp(y)."""
    factors = sp.Mul.make_args(term)
    if not all(isinstance(f, sp.exp) or (f.is_number and f.is_positive) for f in factors):
        return None
    return sp.Add(*(f.exp if isinstance(f, sp.exp) else sp.log(f) for f in factors))


def _exponents(total: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """The a and b for which a sum is exp(a) + exp(b). If one is a number, it is b."""
    if not total.is_Add or total.is_number:
        return None
    constant, rest = total.as_independent(*total.free_symbols, as_Add=True)
    found = [_exponent(term) for term in ((rest, constant) if constant != 0 else rest.args)]
    return (found[0], found[1]) if len(found) == 2 and None not in found else None


def _logarithm(product: sp.Expr) -> sp.Expr | None:
    terms = []
    for factor in sp.Mul.make_args(product):
        base, power = factor.as_base_exp()
        if (y := _exponent(factor)) is not None:
            terms.append(tamed(y))
        elif pair := _exponents(base):
            a, b = map(tamed, pair)
            terms.append(tamed(power) * (b + Softplus(a - b)))
        else:
            return None
    return sp.Add(*terms)


def _with_sigmoid(product: sp.Expr) -> sp.Expr | None:
    """A sum in the denominator as sigmoids, if that leaves no exponential to magnify the error in a sigmoid's tail."""
    factors = sp.Mul.make_args(product)
    above = sp.Add(*(f.exp for f in factors if isinstance(f, sp.exp)))
    for factor in factors:
        base, power = factor.as_base_exp()
        if power.is_Integer and power < 0 and (pair := _exponents(base)):
            (a, b), n = pair, -power
            # The reciprocal of the sum is both exp(-a)·sigmoid(a - b) and exp(-b)·sigmoid(b - a).
            for k in (0, 1, n):
                if (left := sp.expand_mul(above - k * a - (n - k) * b)).is_number:
                    rest = sp.Mul(*(f for f in factors if f != factor and not isinstance(f, sp.exp)))
                    y = tamed(a - b)
                    return tamed(rest) * sp.exp(left) * Sigmoid(y) ** k * Sigmoid(-y) ** (n - k)
    return None
