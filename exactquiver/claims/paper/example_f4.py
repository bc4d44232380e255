"""Example F.4: plain and projected descent part ways at widths (1,3,1)."""

from typing import Any

import sympy as sp

import exactquiver as eq
from exactquiver.claims.paper import linear
from exactquiver.claims.paper.linear import eta
from exactquiver.claims.running import claim
from exactquiver.claims.working import Working

EXAMPLE = eq.examples.f4()
a, b, c, d, e, f, g, h, i, j = p = EXAMPLE.symbols
L = h * (a + b) + i * (c + d) + j * (e + f) + g
ZERO = dict.fromkeys(p, 0)


def weights(*p: Any) -> eq.Representation:
    """The representation that the paper identifies with the point p = (a, ..., j)."""
    return EXAMPLE.weights.subs(dict(zip(EXAMPLE.symbols, p, strict=True)))


def point(W: eq.Representation) -> sp.Matrix:
    """The inverse of `weights`, as a row."""
    return sp.Matrix([[entry for layer in W.layers for entry in layer]])


@claim(
    "ex-F.4",
    "At widths (1,3,1), with the loss $L = h*(a + b) + i*(c + d) + j*(e + f) + g$, the gradient, its symmetry under "
    "$O(3)$, and the plain and projected steps from $e = f = 0$ are as printed.",
    trusts=linear.TRUSTS,
)
def example(work: Working) -> None:
    W = weights(*p)
    work.for_all(W)
    work.equal("The loss $L$ is the output at $x = 1$", linear.loss(W), L)
    work.equal("Its gradient", linear.gradient(W), weights(h, h, i, i, j, j, 1, a + b, c + d, e + f))
    linear.check_invariance(work, W)

    T = weights(a, b, c, d, 0, 0, g, h, i, j)
    work.equal("The interpolating space is $e = f = 0$", W.projected(), T)
    work.equal("The gradient there", linear.gradient(T), weights(h, h, i, i, j, j, 1, a + b, c + d, 0))
    before = (a - eta * h, b - eta * h, c - eta * i, d - eta * i)
    after = (g - eta, h - eta * (a + b), i - eta * (c + d), j)
    work.equal("A plain step", linear.plain_step(T), weights(*before, -eta * j, -eta * j, *after))
    work.equal("A projected step", linear.projected_step(T), weights(*before, 0, 0, *after))


@claim(
    "ex-F.4-gap",
    "In Example F.4, the loss after a plain step minus the loss after a projected step is $2*eta*j**2$.",
    expected="refuted",
)
def gap(work: Working) -> None:
    at = ZERO | {j: 1, eta: sp.Rational(1, 10)}
    computed = linear.loss_gap(weights(*(at[w] for w in p)), at[eta])
    work.counterexample(linear.GAP, at, printed=2 * eta * j**2, computed=computed)
    linear.correct_gap(work, weights(*p), L, zeros={e: 0, f: 0})


@claim(
    "ex-F.4-action",
    "In Example F.4, $Q$ in $O(3)$ acts on $(a,b,c,d,e,f,g,h,i,j)$ by the block matrix $diag(Q,Q,1,Q)$.",
    expected="refuted",
)
def action(work: Working) -> None:
    def by_blocks(Q: sp.Matrix, order: tuple[sp.Symbol, ...]) -> sp.Matrix:
        image = dict(zip(order, sp.diag(Q, Q, 1, Q) * sp.Matrix(order), strict=True))
        return sp.Matrix([[image[w] for w in p]])

    swap = sp.Matrix([[0, 1, 0], [1, 0, 0], [0, 0, 1]])
    at = ZERO | {a: 1, h: 1}
    moved = eq.BasisChange({1: swap}) @ weights(*at.values())
    work.counterexample(
        "The image of $(a,...,j)$ under $Q$", at | {sp.Symbol("Q"): swap}, by_blocks(swap, p), point(moved)
    )

    order = (a, c, e, b, d, f, g, h, i, j)
    corrected = work.correct(
        f"That matrix acts on the coordinates in the order $({','.join(map(str, order))})$.", trusts=linear.TRUSTS
    )
    corrected.for_all(weights(*p))
    for name, Q in linear.orthogonal_generators(3):
        moved = eq.BasisChange({1: Q}) @ weights(*p)
        corrected.equal(f"It gives the action of {name}", point(moved), by_blocks(Q, order), show=False)


@claim("fn-8", "In Example F.4, the network with identity activations computes $f(x) = L*x$.", expected="refuted")
def footnote_8(work: Working) -> None:
    x = sp.Symbol("x", real=True)
    at = ZERO | {g: 1, x: 2}
    computed = linear.network(weights(*(at[w] for w in p)))([[at[x]]])[0, 0]
    work.counterexample("The output $f(x)$", at, printed=L * x, computed=computed)

    W = weights(*p)
    function = sp.collect(sp.expand(linear.network(W)([[x]])[0, 0]), x)
    corrected = work.correct(f"It computes $f(x) = {function}$, and $L = f(1)$.")
    corrected.for_all(W)
    corrected.equal("The function, against the affine maps composed", function, _composed(W, x))
    corrected.equal("Its value at $x = 1$ is $L$", function.subs(x, 1), L)


def _composed(W: eq.Representation, x: sp.Symbol) -> sp.Expr:
    first, second = W.layers
    return second.dot([1, *(first * sp.Matrix([1, x]))])
