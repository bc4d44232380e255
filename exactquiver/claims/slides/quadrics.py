"""One hidden layer and one output at degree 2: symmetric matrices of bounded rank."""

from itertools import product

import sympy as sp

import exactquiver as eq
from exactquiver import polynomial as pn
from exactquiver.claims.oracles import forms
from exactquiver.claims.running import claim
from exactquiver.claims.slides.steps import DIAGONAL, XYZ, as_weights, coefficients, x, y, z
from exactquiver.claims.working import Working

EXAMPLE = eq.examples.quadric()
a, b = EXAMPLE.weights.layers
_LARGEST = 4


def _printed(i: int, j: int) -> sp.Expr:
    """The slides' coefficient of x_i·x_j, which they also print as the entry (i, j) of A."""
    return (1 if i == j else 2) * (b[0] * a[0, i] * a[0, j] + b[1] * a[1, i] * a[1, j])


def _symmetric(architecture: pn.Architecture, W: eq.Representation) -> sp.Matrix:
    """The symmetric A for which the network computes x'·A·x."""
    n = architecture.widths[0]
    found = dict(zip(architecture.monomials, architecture.weight_map(W), strict=True))
    return sp.Matrix(n, n, lambda i, j: found[tuple((k == i) + (k == j) for k in range(n))] / (1 if i == j else 2))


@claim("pnn-weight-map", "At the widths (3,2,1) and degree 2, the six coefficients of the network are as printed.")
def weight_map(work: Working) -> None:
    W, architecture = EXAMPLE.weights, EXAMPLE.architecture
    work.for_all(W)
    q = a * sp.Matrix(XYZ)
    output = EXAMPLE.network([XYZ])[0]
    work.equal("The forward pass gives $b_1*q_1**2 + b_2*q_2**2$", output, b[0] * q[0] ** 2 + b[1] * q[1] ** 2, False)
    printed = sp.Matrix([_printed(i, j) for i in range(3) for j in range(i, 3)])
    work.equal("Its coefficients of $x**2, x*y, x*z, y**2, y*z, z**2$", coefficients([output], XYZ, 2).T, printed)
    work.equal("The weight map gives the same", architecture.weight_map(W).T, printed, show=False)
    forms.values(work, ((3, 2, 1), (2,)), ((4, 5, 2), (3,)))


@claim(
    "pnn-quadrics",
    "At the widths $(n, m, 1)$ and degree 2, the neuromanifold $M$ equals its Zariski closure $V$. It is the set of "
    "symmetric matrices of rank at most $m$, so it fills exactly when $m >= n$. "
    f"This is computed for $n, m <= {_LARGEST}$.",
    trusts=(
        DIAGONAL,
        "A product through $RR^m$ has rank at most $m$, and that bound is the vanishing of minors.",
    ),
)
def symmetric_matrices(work: Working) -> None:
    sizes = list(product(range(1, _LARGEST + 1), repeat=2))
    for n, m in sizes:
        architecture = pn.Architecture((n, m, 1), degree=2)
        W = architecture.weights()
        work.for_all(W, show=(n, m) == (3, 2))
        P, D = W.layers[0], sp.diag(*W.layers[1])
        label = f"At ({n},{m},1) the matrix is $P'*D*P$, where $P$ is any ${m}x{n}$ matrix and $D$ any diagonal one"
        work.equal(label, _symmetric(architecture, W), P.T * D * P, show=False)
    work.show(
        "Such a product has rank at most $m$, and the spectral theorem puts each matrix of that rank in this form"
    )
    fills = [int(bool(pn.Architecture((n, m, 1), degree=2).is_filling())) for n, m in sizes]
    work.cross_check("The dimensions agree on which fill", eq.check.equal(fills, [int(m >= n) for n, m in sizes]))
    forms.dimensions(work, ((3, 2, 1), (2,)), ((4, 3, 1), (2,)), ((3, 3, 1), (2,)))
    forms.members(work, ((3, 2, 1), (2,)), {"x*y": "in M", "-(x + y)^2 - z^2": "in M", "x*y + z^2": "outside V"})
    forms.ranks(work, "the ranks of their matrices", {"x*y": (2, 2), "(x + y)^2 - z^2": (2, 2), "x*y + z^2": (3, 3)})


@claim(
    "pnn-determinant",
    "At the widths (3,2,1) and degree 2, $det(A) = 0$ for the printed matrix $A$, whose entries are the coefficients "
    "of the network's quadric.",
    expected="refuted",
)
def determinant(work: Working) -> None:
    W = as_weights([(sp.S.One, x + y), (sp.S.One, z)], XYZ)
    at = dict(zip([*a, *b], [*W.layers[0], *W.layers[1]], strict=True))
    computed = EXAMPLE.architecture.forms(W, XYZ)[0]
    work.cross_check("These weights compute $(x + y)**2 + z**2$", eq.check.equal(computed, (x + y) ** 2 + z**2), W)
    printed = sp.Matrix(3, 3, _printed).subs(at)
    work.show("The printed matrix", printed)
    work.counterexample("The determinant of the printed matrix $A$", at, printed=sp.S.Zero, computed=printed.det())

    corrected = work.correct("With the entries off its diagonal halved, $A = b_1*v_1'*v_1 + b_2*v_2'*v_2$ is singular.")
    corrected.for_all(EXAMPLE.weights)
    A = _symmetric(EXAMPLE.architecture, EXAMPLE.weights)
    corrected.equal("The matrix $A$", A, b[0] * a[0, :].T * a[0, :] + b[1] * a[1, :].T * a[1, :])
    corrected.equal("Its determinant", A[0, :].dot(A[1, :].cross(A[2, :])), 0, show=False)
    c = EXAMPLE.architecture.coordinates
    halved = sp.Matrix([[2 * c[0], c[1], c[2]], [c[1], 2 * c[3], c[4]], [c[2], c[4], 2 * c[5]]]) / 2
    found, expected = (
        [sp.Poly(cubic, *c).monic().as_expr() for cubic in cubics]
        for cubics in (EXAMPLE.architecture.equations(3), [halved.det(method="laplace")])
    )
    verdict = eq.check.equal([len(found), sum(found)], [1, *expected])
    corrected.cross_check("Up to a factor, it is the only cubic equation that the library finds", verdict)
