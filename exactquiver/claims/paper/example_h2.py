"""Example H.2: plain and projected descent part ways at the no-bias widths (1,2,1)."""

from typing import Any

import sympy as sp

import exactquiver as eq
from exactquiver.claims.paper import linear
from exactquiver.claims.paper.linear import eta
from exactquiver.claims.running import claim
from exactquiver.claims.working import Working

EXAMPLE = eq.examples.h2()
a, b, c, d = p = EXAMPLE.symbols
L = a * c + b * d


def weights(*p: Any) -> eq.Representation:
    """The representation that the paper identifies with the point p = (a, b, c, d)."""
    return EXAMPLE.weights.subs(dict(zip(EXAMPLE.symbols, p, strict=True)))


@claim(
    "ex-H.2",
    "At the no-bias widths (1,2,1), with the loss $L = a*c + b*d$, the gradient, its symmetry under $O(2)$, the "
    "factors $Q$, $R$ and $U$, and the plain and projected steps from $b = 0$ are as printed.",
    trusts=linear.TRUSTS,
)
def example(work: Working) -> None:
    W = weights(*p)
    work.for_all(W)
    work.equal("The loss $L$ is the output at $x = 1$", linear.loss(W), L)
    work.equal("Its gradient", linear.gradient(W), weights(c, d, a, b))
    linear.check_invariance(work, W)
    work.equal("The reduced loss", linear.loss(W.truncated(W.reduced_dims)), a * c)

    factors, s = eq.decompose(W), a**2 + b**2
    work.check("$W = Q*R + U$", eq.check.decomposition(W, factors))
    work.cross_check("The library assumed only that this is not 0", eq.check.equal(list(factors.conditions), [s]), s)
    work.equal("$Q$", factors.Q[1], sp.Matrix([[a, -b], [b, a]]) / sp.sqrt(s))
    work.equal("$R$, padded", factors.R.padded(W.dims), weights(sp.sqrt(s), 0, L / sp.sqrt(s), 0))
    work.equal("$U$", factors.U, weights(0, 0, (b**2 * c - a * b * d) / s, (a**2 * d - a * b * c) / s))

    T = weights(a, 0, c, d)
    work.equal("The interpolating space is $b = 0$", W.projected(), T)
    work.equal("The gradient there", linear.gradient(T), weights(c, d, a, 0))
    work.equal("A plain step", linear.plain_step(T), weights(a - eta * c, -eta * d, c - eta * a, d))
    work.equal("A projected step", linear.projected_step(T), weights(a - eta * c, 0, c - eta * a, d))


@claim(
    "ex-H.2-gap",
    "In Example H.2, the loss after a plain step minus the loss after a projected step is $eta*d**2$.",
    expected="refuted",
)
def gap(work: Working) -> None:
    at = {a: 1, b: 0, c: 1, d: 1, eta: sp.Rational(1, 10)}
    computed = linear.loss_gap(weights(*(at[w] for w in p)), at[eta])
    work.counterexample(linear.GAP, at, printed=eta * d**2, computed=computed)
    linear.correct_gap(work, weights(*p), L, zeros={b: 0})
