"""The named pointwise activations of deep learning, with PyTorch's default constants."""

from __future__ import annotations

from functools import cache

import sympy as sp

from exactquiver.exact import Profile, X
from exactquiver.expressions import trees


def _cubic(x: sp.Expr) -> sp.Expr:
    return sp.sqrt(2 / sp.pi) * (x + sp.Rational(44715, 10**6) * x**3)


def definitions(x: sp.Symbol) -> dict[str, sp.Expr]:
    return {
        "gelu": x * (1 + sp.erf(x / sp.sqrt(2))) / 2,
        "gelu_tanh": x * (1 + sp.tanh(_cubic(x))) / 2,
        "silu": x / (1 + sp.exp(-x)),
        "softplus": sp.log(1 + sp.exp(x)),
        "elu": sp.Piecewise((x, x > 0), (sp.exp(x) - 1, True)),
        "leaky_relu": sp.Max(x, x / 100),
    }


def log1p(y: sp.Expr) -> sp.Expr:
    """log(1 + y), in a form that keeps the digits of a small y."""
    return 2 * sp.atanh(y / (2 + y), evaluate=False)


def _sigmoid(u: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The sigmoid and its slope, with no exponential of a positive number."""
    small = sp.exp(-sp.Abs(u, evaluate=False), evaluate=False)
    return sp.exp(sp.Min(u, 0, evaluate=False), evaluate=False) / (1 + small), small / (1 + small) ** 2


def _value_and_slope(name: str | None) -> tuple[sp.Expr, sp.Expr] | None:
    if name == "gelu":
        share = sp.erfc(-X / sp.sqrt(2), evaluate=False) / 2  # SymPy would write 2 - erfc, which cancels
        return X * share, share + X * sp.exp(-(X**2) / 2) / sp.sqrt(2 * sp.pi)
    if name in ("silu", "gelu_tanh"):
        u = X if name == "silu" else 2 * _cubic(X)
        share, slope = _sigmoid(u)
        return X * share, share + X * slope * u.diff(X)
    if name == "softplus":
        return sp.Max(X, 0) + log1p(sp.exp(-abs(X))), _sigmoid(X)[0]
    if name == "elu":
        t = sp.tanh(sp.Min(X, 0) / 2)  # exp(x) - 1 is 2t/(1 - t), which keeps the digits of a small x
        return sp.Max(X, 0) + 2 * t / (1 - t), sp.exp(sp.Min(X, 0))
    return None


@cache
def evaluated_as(name: str | None, rounds: bool) -> Profile | None:
    """The profile to compute with, or None if the definition serves.

    It takes PyTorch's slope at a kink. For an arithmetic that `rounds`, it doesn't cancel or overflow in the tails.
    """
    if not rounds or (formulas := _value_and_slope(name)) is None:
        return None
    profile = Profile(formulas[0])
    profile.value_and_slope = trees(formulas)
    return profile
