"""Expressions with kinks, written in branches, and their derivatives."""

import sympy as sp


def in_pieces(expression: sp.Expr) -> sp.Expr:
    return expression.rewrite([sp.Max, sp.Min, sp.Heaviside, sp.sign, sp.Abs], sp.Piecewise)


def unkinked(expression: sp.Expr) -> sp.Expr:
    return expression.rewrite([sp.Max, sp.Min, sp.Abs], sp.Piecewise)


def derivative(expression: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """The derivative away from kinks and jumps. At one it is that of the branch which applies there."""
    pieces = in_pieces(expression)
    stairs = {stair: sp.Dummy(real=True) for stair in pieces.atoms(sp.floor, sp.ceiling)}
    result = pieces.xreplace(stairs).diff(variable).xreplace({level: stair for stair, level in stairs.items()})
    return sp.factor(result) if result.free_symbols == {variable} and is_small_rational(result) else result


def is_small_rational(expression: sp.Expr) -> bool:
    powers = expression.atoms(sp.Pow)
    return not expression.atoms(sp.Function) and all(p.exp.is_Integer and abs(p.exp) < 10 for p in powers)
