"""The backward pass against differentiation. Theorem 4.7 can't stand in for this: a wrong gradient may satisfy it."""

import sympy as sp

import exactquiver as eq
from exactquiver.claims import oracles
from exactquiver.claims.running import claim
from exactquiver.claims.working import Working

h = sp.Function("h")
t, x, y = sp.symbols("t x y", real=True)


@claim(
    "gradient",
    "The backward pass gives the derivative of the loss in every weight and shift, for an undefined $h$ on a quiver "
    "with a skip edge, wherever the activation's argument is not the zero vector.",
    trusts=("SymPy's differentiation.",),
)
def backward_pass(work: Working) -> None:
    # With an undefined h at both hidden vertices at once, the expanded derivatives are too large to compare quickly.
    _compare(work, {"one": 1, "x": 1, "u": 2, "v": 2, "y": 1}, active="u")
    _compare(work, {"one": 1, "x": 1, "u": 1, "v": 2, "y": 1}, active="v")
    oracles.backward_pass(work)


def _compare(work: Working, dims: dict[str, int], active: str) -> None:
    quiver = eq.Quiver([("one", active), ("x", "u"), ("u", "v"), ("v", "y"), ("u", "y")], bias=["one"])
    W = eq.Representation.symbolic(dims, quiver=quiver)
    work.show(f"On $x -> u -> v -> y$ with the skip edge $u -> y$, put a bias, $h$ and a shift $t$ at ${active}$")
    work.for_all(W)

    def activate(vertex: str, p: sp.Matrix) -> sp.Matrix:
        if vertex != active:
            return p
        p = p + W["one", vertex]
        work.suppose(f"The squared length of the argument at ${vertex}$ is not zero", p.dot(p))
        return h(sp.sqrt(p.dot(p)) - t) / sp.sqrt(p.dot(p)) * p

    # The loss in SymPy alone, with none of the library's sweeps.
    u = activate("u", W["x", "u"] * x)
    v = activate("v", W["u", "v"] * u)
    L = ((W["v", "y"] * v + W["u", "y"] * u)[0] - y) ** 2

    activations = dict.fromkeys(quiver.hidden, eq.Radial("identity")) | {active: eq.Radial(h)}
    gradient = eq.Loss([[x]], [[y]]).gradient(eq.Network(W, activations, shifts={active: t}))
    work.equal("The squared error at a sample $(x, y)$", gradient.loss, L, show=False)
    for j, i in quiver.edges:
        work.equal(f"Its derivative on ${j} -> {i}$", gradient.weights[j, i], W[j, i].applyfunc(L.diff), show=False)
    work.equal("Its derivative in $t$", gradient.shifts[active], L.diff(t), show=False)
