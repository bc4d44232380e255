"""The QR factorisation of one matrix (Theorem B.2), and the listing of Algorithm 2."""

import sympy as sp

import exactquiver as eq
from exactquiver.claims import oracles
from exactquiver.claims.architectures import chain
from exactquiver.claims.paper.layers import inc
from exactquiver.claims.running import claim, theorem
from exactquiver.claims.working import Working


def complete_qr(V: sp.Matrix) -> tuple[sp.Matrix, sp.Matrix]:
    """The library's square Q and triangular R, of min(V.shape) rows, with V = Q*inc*R."""
    d = eq.decompose(eq.Representation.from_layers([V, sp.ones(1, V.rows)], bias=False))
    return d.Q[1], d.R.layers[0]


@theorem("thm-B.2")
def theorem_b2(work: Working) -> None:
    for n, m in (4, 2), (3, 3), (3, 4):
        full = chain(m, n, bias=False)
        for name, W in ("rank one", full.rank_one()), ("a zero column", full.zero_column()), ("zeros", full.zeros()):
            V = W.layers[0]
            Q, R = complete_qr(V)
            pairs = (Q.T * Q, sp.eye(n)), (Q * inc(R.rows, n) * R, V), (R, R.upper_triangular())
            verdict = eq.Verdict.all(eq.check.equal(*pair) for pair in pairs)
            work.cross_check(f"The library's own QR, on a ${n}x{m}$ matrix with {name}", verdict)
    oracles.factorisation(work)


def _listing(W: eq.Representation, include: bool) -> list[sp.Matrix]:
    """Algorithm 2 on a no-bias chain. Its update is W_e*Q_i, or if `include` W_e*Q_i*inc_i."""
    layers = list(W.layers)
    for i in W.quiver.hidden:
        Q, layers[i - 1] = complete_qr(layers[i - 1])
        layers[i] = layers[i] * Q * inc(W.reduced_dims[i], Q.rows) if include else layers[i] * Q
    return layers


@claim("alg-2", "Algorithm 2, with its update $W_e <- W_e*Q_i$, returns $R$ of the reduced widths.", expected="refuted")
def algorithm_2(work: Working) -> None:
    W = eq.Representation.from_layers([[[3], [4]], [[1, 0], [0, 1]], [[1, 2]]], bias=False)
    work.show("Weights of the no-bias widths (1,2,2,1)", W)
    R2, reduced = _listing(W, include=False)[1], W.reduced_dims
    work.show("$R_2$, as the listing computes it", R2)
    work.cross_check("It is invertible, so no row of it can be dropped", eq.check.equal(R2.det(), 1))
    at = {sp.Symbol(f"W_{i}"): layer for i, layer in enumerate(W.layers, 1)}
    work.counterexample(
        "The shape of the $R_2$ that the listing returns",
        at,
        sp.Matrix([[reduced[2], reduced[1]]]),
        sp.Matrix([R2.shape]),
    )

    corrected = work.correct(
        "With the update $W_e <- W_e*Q_i*inc_i$, it returns $R$ of the widths (1,1,1,1) with the function of $W$. The "
        "claim conj-G.17 is the general statement."
    )
    R = eq.Representation.from_layers(_listing(W, include=True), bias=False)
    corrected.equal("The widths of $R$", sp.Matrix([R.widths]), sp.ones(1, 4))
    corrected.equal("$R$ is that of decompose", R, eq.decompose(W).R)
    corrected.check("$R$ has the function of $W$", eq.check.same_function(W, R))
