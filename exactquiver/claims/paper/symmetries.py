"""Changes of basis, and what the symmetries of a loss do to gradient descent (Section 3, Appendices C to E)."""

import sympy as sp

import exactquiver as eq
from exactquiver.claims import oracles
from exactquiver.claims.architectures import chain, skip
from exactquiver.claims.paper.descent import trained
from exactquiver.claims.running import theorem
from exactquiver.claims.working import Working

_E = eq.BasisChange({"u": [[1, 2], [3, 4]], "v": [[0, 1], [2, 5]]})
_F = eq.BasisChange({"u": [[2, 1], [1, 1]], "v": [[1, 3], [0, -1]]})
_SMALL = skip(1, 2, 2, 1)
_ORTHOGONAL = sp.Matrix([[1, 2, 2], [2, 1, -2], [-2, 2, -1]]) / 3


@theorem("eq-3.1")
def equation_3_1(work: Working) -> None:
    W = _SMALL.symbolic()
    work.cross_check(f"two changes of basis on {_SMALL}", eq.check.equal(_F @ (_E @ W), (_F @ _E) @ W))
    work.cross_check("the formula on $u -> v$", eq.check.equal((_E @ W)["u", "v"] * _E["u"], _E["v"] * W["u", "v"]))
    oracles.action(work)


@theorem("prop-C.2")
def proposition_c2(work: Working) -> None:
    W, Q = chain(1, 3, 1).random(), eq.BasisChange({1: _ORTHOGONAL})
    work.cross_check("two steps on (1,3,1)", eq.check.equal(trained(Q @ W), Q @ trained(W)))


@theorem("prop-C.4")
def proposition_c4(work: Working) -> None:
    # Both samples have a second input of 0, so zeroing the weights that read it keeps the loss.
    loss = eq.Loss([[1, 0], [-2, 0]], [[2], [1]])
    W, MW = (eq.Representation.from_layers([[[1, 2, c], [3, -1, 2 * c]], [[1, 2, -1]]]) for c in (5, 0))
    whole, part = (eq.train(eq.Network(V, eq.Pointwise("square")), loss, "1/10", 2).network.weights for V in (W, MW))
    work.cross_check("two steps on (2,2,1), with an input that is always 0", eq.check.equal(whole, W - MW + part))


@theorem("lem-D.3")
def lemma_d3(work: Working) -> None:
    net, x = eq.Network(_SMALL.random(), eq.Pointwise("square")), [[sp.Symbol("x", real=True)]]
    work.cross_check(f"{_SMALL}, pointwise, at a symbolic input", eq.check.equal((_E @ net)(x), net(x)))
    oracles.conjugation(work)


@theorem("lem-E.1")
def lemma_e1(work: Working) -> None:

    def radial(layer: sp.Matrix) -> sp.Matrix:
        W, h = eq.Representation.from_layers([layer], bias=False), eq.Radial(sp.Function("h"))
        return eq.Network(W, h, output=h)([sp.symbols("x y", real=True)]).T

    alpha = _ORTHOGONAL[:, :2]
    work.cross_check("a $3×2$ isometry and an undefined $h$", eq.check.equal(radial(alpha), alpha * radial(sp.eye(2))))
