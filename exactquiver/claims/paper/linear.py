"""What Examples F.4 and H.2 share: one hidden layer, no activation, and the output at x = 1 as the loss."""

from collections.abc import Iterator, Mapping
from typing import Any

import sympy as sp

import exactquiver as eq
from exactquiver.claims.working import Working

eta = eq.examples.f4().rate
theta = sp.Symbol("theta", real=True)

TRUSTS = ("Rotations of neighbouring coordinates, with one reflection, generate the orthogonal group.",)

GAP = "The loss after a plain step less that after a projected one"

_OUTPUT_AT_ONE = eq.examples.f4().loss


def network(W: eq.Representation) -> eq.Network:
    return eq.Network(W, eq.Radial("identity"))


def loss(W: eq.Representation) -> sp.Expr:
    return _OUTPUT_AT_ONE(network(W))


def gradient(W: eq.Representation) -> eq.Representation:
    return _OUTPUT_AT_ONE.gradient(network(W)).weights


def plain_step(W: eq.Representation, rate: Any = eta) -> eq.Representation:
    return eq.train(network(W), _OUTPUT_AT_ONE, rate=rate, steps=1).network.weights


def projected_step(W: eq.Representation, rate: Any = eta) -> eq.Representation:
    # Definition 4.6 itself. `train(projected=True)` would first decompose W, and so assume that it is generic.
    return W - rate * gradient(W).projected()


def loss_gap(W: eq.Representation, rate: Any = eta) -> sp.Expr:
    """The loss after a plain step, less the loss after a projected one."""
    return sp.expand(loss(plain_step(W, rate)) - loss(projected_step(W, rate)))


def orthogonal_generators(n: int) -> Iterator[tuple[str, sp.Matrix]]:
    """Named matrices that generate O(n) as theta ranges over the reals."""
    rotation = sp.Matrix([[sp.cos(theta), -sp.sin(theta)], [sp.sin(theta), sp.cos(theta)]])
    for k in range(n - 1):
        yield f"a rotation of coordinates {k + 1} and {k + 2}", sp.diag(sp.eye(k), rotation, sp.eye(n - k - 2))
    yield "a reflection", sp.diag(-1, sp.eye(n - 1))


def check_invariance(work: Working, W: eq.Representation) -> None:
    """Record that each orthogonal change of the hidden basis keeps the loss and commutes with the gradient."""
    for name, matrix in orthogonal_generators(W.dims[1]):
        Q = eq.BasisChange({1: matrix})
        work.equal(f"The loss is unchanged by {name}", loss(Q @ W), loss(W), show=False)
        work.equal(f"The gradient commutes with {name}", gradient(Q @ W), Q @ gradient(W), show=False)


def correct_gap(work: Working, W: eq.Representation, L: sp.Expr, zeros: Mapping[sp.Symbol, int]) -> None:
    """Compute the gap where the weights in `zeros` vanish, and confirm it by differentiating the paper's formula L."""
    gap = loss_gap(W.subs(zeros))
    corrected = work.correct(f"The difference is ${gap}$.")
    corrected.for_all(W)
    corrected.show(f"Start where ${' = '.join(map(str, zeros))} = 0$")
    plain = {w: (w - eta * L.diff(w)).subs(zeros) for w in L.free_symbols}
    after_plain, after_projected = sp.expand(L.xreplace(plain)), sp.expand(L.xreplace({**plain, **zeros}))
    corrected.show("The loss after a plain step, by SymPy alone", after_plain)
    corrected.show("The loss after a projected step, likewise", after_projected)
    corrected.equal("Their difference is the one found by training", gap, after_plain - after_projected)
