"""What Adam keeps of Theorem 4.7, as Section 6 asks."""

from collections.abc import Callable
from typing import Any, NamedTuple

import sympy as sp

import exactquiver as eq
from exactquiver.claims import oracles
from exactquiver.claims.architectures import chain, skip
from exactquiver.claims.paper import linear
from exactquiver.claims.paper.linear import eta
from exactquiver.claims.running import claim
from exactquiver.claims.working import Working

TRUSTS = ("Induction over the steps. A shift has the same gradient on both sides, and so the same moments.",)

# In order: beta_1, 1 - beta_1, beta_2, 1 - beta_2, the bias corrections of any one step, and epsilon.
SETTINGS = (*sp.symbols("b1 c1 b2 c2 k1 k2", nonnegative=True), sp.Symbol("epsilon", positive=True))


class State(NamedTuple):
    """The weights, and the moments of first and second order."""

    W: eq.Representation
    m: eq.Representation
    v: eq.Representation


def _entrywise(f: Callable[..., Any], *arguments: eq.Representation) -> eq.Representation:
    layers = zip(*(W.layers for W in arguments), strict=True)
    matrices = [sp.Matrix(*Ms[0].shape, list(map(f, *Ms))) for Ms in layers]
    return eq.Representation.from_layers(matrices, quiver=arguments[0].quiver)


def step(state: State, g: eq.Representation, rate: Any = eta, settings: tuple[Any, ...] = SETTINGS) -> State:
    """One step of Adam along the gradient g."""
    b1, c1, b2, c2, k1, k2, epsilon = settings
    m, v = b1 * state.m + c1 * g, b2 * state.v + c2 * _entrywise(lambda x: x**2, g)
    return State(state.W - rate * _entrywise(lambda x, y: k1 * x / (sp.sqrt(k2 * y) + epsilon), m, v), m, v)


def _any_state(work: Working, W: eq.Representation) -> tuple[State, eq.Representation]:
    """Arbitrary moments for these weights, and an arbitrary gradient."""
    m, root, g = (eq.Representation.symbolic(W.dims, quiver=W.quiver, prefix=name) for name in "msg")
    for generic in m, root, g:
        work.for_all(generic, show=False)
    return State(W, m, _entrywise(lambda x: x**2, root)), g


def _same(work: Working, label: str, left: State, right: State) -> None:
    for name, a, b in zip(("weights", "first moments", "second moments"), left, right, strict=True):
        work.equal(f"{label}: the {name}", a, b, show=False)


def _cross_check_train(work: Working, projected: bool) -> None:
    W, loss = eq.Representation.from_layers([[[2], [0]], [[1, 1]]], bias=False), eq.Loss([[1]], [[0]])
    b1, b2, state = sp.Rational(1, 2), sp.Rational(3, 4), State(W, 0 * W, 0 * W)
    for k in 1, 2:
        g = loss.gradient(linear.network(state.W)).weights
        settings = b1, 1 - b1, b2, 1 - b2, 1 / (1 - b1**k), 1 / (1 - b2**k), 1
        state = step(state, g.projected() if projected else g, 1, settings)
    run = eq.train(linear.network(W), loss, 1, 2, projected, optimizer="adam", betas=(b1, b2), epsilon=1)
    work.cross_check("Two steps of train are two of these steps", eq.check.equal(run.network.weights, state.W))


@claim(
    "sec-6-adam-symmetry",
    "Adam commutes with the orthogonal $Q$, as plain descent does in Theorem 4.7. (Section 6 rightly says that it "
    "doesn't.)",
    expected="refuted",
    our_reading=True,
)
def symmetry(work: Working) -> None:
    W = eq.Representation.from_layers([[[3], [4]], [[1, 2]]], bias=False)
    Q, loss, rate = eq.decompose(W).Q, eq.Loss([[1]], [[0]]), sp.Rational(1, 10)
    direct, turned = (
        eq.train(linear.network(start), loss, rate, 1, optimizer="adam", epsilon=1).network.weights
        for start in (W, Q.inverse() @ W)
    )
    at = {sp.Symbol("W_1"): W.layers[0], sp.Symbol("W_2"): W.layers[1], eta: rate, SETTINGS[-1]: 1}
    _cross_check_train(work, projected=False)
    work.show("If Adam commuted with $Q$, a step from $W$ would be $Q$ times a step from $Q^-1*W$, for this $Q$", Q[1])
    quantity = "The first layer after a step of Adam from $W$, with no activation and the loss $f(1)^2$,"
    work.counterexample(quantity, at, (Q @ turned).layers[0], direct.layers[0])

    corrected = work.correct(
        "Adam commutes with the $Q$ that permute the hidden neurons and change their signs.",
        trusts=(*TRUSTS, "Swaps of neighbours and one change of sign generate the signed permutations."),
    )
    W = chain(1, 3, 1).symbolic()
    corrected.for_all(W)
    corrected.check("The gradient commutes with every orthogonal $Q$", eq.check.projected_descent(W))
    state, g = _any_state(corrected, W)
    after = step(state, g)
    swaps = {f"The swap of {k + 1} and {k + 2}": sp.eye(3).permute_rows([[k, k + 1]]) for k in range(2)}
    for name, matrix in (swaps | {"A change of sign": sp.diag(-1, 1, 1)}).items():
        Q, unsigned = eq.BasisChange({1: matrix}), eq.BasisChange({1: abs(matrix)})
        start, end = (State(Q @ x.W, Q @ x.m, unsigned @ x.v) for x in (state, after))
        _same(corrected, f"{name} commutes with a step", step(start, Q @ g), end)
    oracles.adam(corrected, projected=False)


@claim(
    "sec-6-adam-projected",
    "Run from $Q^-1*W$ on the projected gradient, from zero moments and with $epsilon > 0$, $k$ steps of Adam give the "
    "result of $k$ steps of Adam from $R$, plus $Q^-1*U$, at (1,3,4,1) and on a skip quiver.",
    trusts=TRUSTS,
)
def projected(work: Working) -> None:
    for architecture in chain(1, 3, 4, 1), skip(1, 3, 1, 1):
        W = architecture.symbolic()
        work.for_all(W)
        label = "On the interpolating space, the projected gradient is the gradient at $R$, padded with zeros"
        work.check(label, eq.check.projected_descent(W))
        n, R = W.dims, W.truncated()
        U = W.projected() - R.padded(n)
        small, g = _any_state(work, R)
        start, end = (State(x.W.padded(n) + U, x.m.padded(n), x.v.padded(n)) for x in (small, step(small, g)))
        work.show("Let the moments be those of the reduced run, padded, as they are when both are zero")
        _same(work, "A step keeps this form, with the same $U$", step(start, g.padded(n)), end)
    _cross_check_train(work, projected=True)
    oracles.adam(work, projected=True)
