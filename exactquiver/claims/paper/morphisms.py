"""Isometric morphisms (Appendix I), of which the decomposition is one."""

import sympy as sp

import exactquiver as eq
from exactquiver.claims import oracles
from exactquiver.claims.architectures import SKIP, chain
from exactquiver.claims.paper.descent import RATE, SAMPLES, rational, trained
from exactquiver.claims.running import theorem
from exactquiver.claims.working import Working


def _not_from_qr() -> eq.Morphism:
    """An isometric morphism from widths (1,2,1) to (1,3,1), whose source is not triangular."""
    X, alpha = chain(1, 2, 1).random(), sp.Matrix([[1, 2], [2, 1], [-2, 2]]) / 3
    last = X["bias", 2].row_join(X[1, 2] * alpha.T + sp.Matrix([[2, -2, -1]]))
    return eq.Morphism(X, eq.Representation.from_layers([alpha * X.layers[0], last]), {1: alpha})


def _cross_check_isometric(work: Working, label: str, alpha: eq.Morphism) -> None:
    X, W = alpha.source, alpha.target
    verdicts = [eq.check.equal(alpha[i].T * alpha[i], sp.eye(X.dims[i])) for i in W.quiver.hidden]
    verdicts += [eq.check.equal(W[j, i] * alpha[j], alpha[i] * X[j, i]) for j, i in W.quiver.edges]
    work.cross_check(label, eq.Verdict.all(verdicts))


@theorem("lem-I.3")
def lemma_i3(work: Working) -> None:
    second = _not_from_qr()
    _cross_check_isometric(work, "a composite into (1,3,1)", second @ eq.decompose(second.source).morphism)
    oracles.morphisms(work)


@theorem("rem-I.6")
def remark_i6(work: Working) -> None:
    U = eq.decompose(chain(2, 5, 2, 6, 3).random()).U
    work.cross_check("$U$ after the bottleneck of (2,5,2,6,3)", eq.check.equal(U[2, 3], sp.zeros(6, 2)))


@theorem("prop-I.7")
def proposition_i7(work: Working) -> None:
    alpha, x = _not_from_qr(), [[sp.Symbol("x", real=True)]]
    narrow, wide = (eq.Network(W, eq.Radial(sp.Function("h")))(x) for W in (alpha.source, alpha.target))
    work.cross_check("(1,2,1) into (1,3,1), with an undefined $h$ and a symbolic input", eq.check.equal(narrow, wide))


@theorem("thm-I.11")
def theorem_i11(work: Working) -> None:
    alpha = _not_from_qr()
    W, d = alpha.target, alpha.factorisation()
    T = d.Q.inverse() @ W
    work.cross_check("the first identity, after two steps on (1,3,1)", eq.check.equal(trained(W), d.Q @ trained(T)))
    for _ in range(2):
        T = T - RATE * eq.Loss(*SAMPLES).gradient(rational(T)).weights.projected(d.R.dims)
    work.cross_check("the second", eq.check.equal(T, trained(d.R).padded(W.dims) + d.Q.inverse() @ d.U))


@theorem("prop-I.12")
def proposition_i12(work: Working) -> None:
    for label, W in ("layers of rank one", SKIP.rank_one()), ("zero first columns", SKIP.zero_column()):
        _cross_check_isometric(work, f"decompose {SKIP} with {label}", eq.decompose(W).morphism)
