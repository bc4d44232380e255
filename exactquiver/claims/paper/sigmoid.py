"""The radial sigmoid of Section 5: its jump at the origin, and the lengths that it can output."""

from collections import Counter
from itertools import product

import numpy as np
import sympy as sp
from flint import arb, arb_mat, fmpq

import exactquiver as eq
from exactquiver.claims import oracles
from exactquiver.claims.architectures import chain
from exactquiver.claims.paper.layers import as_layer, generic
from exactquiver.claims.running import claim
from exactquiver.claims.working import Working

SIGMOID = eq.Radial("sigmoid")
TARGET = sp.Rational(1, 100)
ARB = "Arb's ball arithmetic."
GRID = [fmpq(j, 20) - 3 for j in range(121)]

# In hundredths: the result of 1,500 steps of Adam on part of the third experiment's data.
FITTED = (
    [[-61, -323, 20], [-107, 218, 7], [37, 100, 50]],
    [[-6, 79, -13, 283], [-12, 42, -60, 268], [-18, -103, -104, -105], [10, 137, 137, 145]],
    [
        [-2, -23, 88, 186, 59],
        [-14, -20, 16, 80, 68],
        [-54, 37, 83, 162, -39],
        [26, -53, 6, -233, -103],
        [62, -79, -50, -16, 163],
    ],
    [
        [-2, 8, 55, -81, -124, -116],
        [-20, -27, -85, -87, 19, -85],
        [-38, 198, -22, 1, -82, 190],
        [-29, -27, -2, 102, -14, 51],
        [-18, 11, 5, 95, 80, 32],
        [23, -124, -10, 75, 21, -7],
    ],
    [[117, 94, -12, 55, 88, 91, -82], [96, 84, 93, -40, 105, 96, -1]],
)


def h(radius: sp.Expr) -> sp.Expr:
    return SIGMOID.expression.subs(SIGMOID.variable, radius)


@claim(
    "sec-5-sigmoid",
    "The sigmoid $h$ of Section 5 meets the assumption of footnote 2, that $h(r)/r$ has a limit at $r = 0$.",
    expected="refuted",
    trusts=("The sigmoid is continuous, so such a limit would make $h(0) = lim r*(h(r)/r)$ zero.",),
)
def origin(work: Working) -> None:
    quantity = "The sigmoid $h(r)$, which must vanish there if $h(r)/r$ has a limit,"
    work.counterexample(quantity, {SIGMOID.variable: 0}, printed=sp.S.Zero, computed=h(0))

    corrected = work.correct(
        "Theorems 4.3 and 4.7 need no such limit, once the activation is 0 at the origin and its Jacobian there is "
        "taken as 0.",
        trusts=(*eq.theorem("thm-4.3").trusts, *eq.theorem("thm-4.7").trusts),
    )
    W = chain(1, 6, 7, 1).zeros()
    corrected.show(
        "Both proofs use only $a(v) = lam*v$ and the Jacobian $lam*I + mu*v*v'$, with any $lam$, $mu$ at each $|v|$"
    )
    corrected.check("(1,6,7,1): compression keeps the function", eq.check.lossless(W))
    corrected.check("(1,6,7,1): both descent identities", eq.check.projected_descent(W))
    net = eq.Network(chain(1, 3, 1).zero_column(), SIGMOID)
    corrected.cross_check("With no bias, the input 0 meets the origin, and gives 0", eq.check.equal(net([[0]]), 0))
    verdict = eq.check.projected_descent(net, eq.Loss([[0], [1]], [[1], [2]]), rate="1/10")
    corrected.cross_check("A step with that sample keeps both identities", verdict)
    oracles.origin(corrected)


def error_floor(shortest: fmpq, longest: fmpq) -> sp.Rational:
    """A lower bound on the third experiment's mean squared error, if every output's length is in this range."""
    counts = Counter(map(abs, GRID))
    squares = [((-2 * arb(t) ** 2).exp(), count) for t, count in counts.items()]
    total = arb(0)
    for (first, m), (second, n) in product(squares, repeat=2):
        length = (first + second).sqrt()
        distance = (shortest - length).max(length - longest).max(0)
        total += distance * distance * m * n
    return _ten_thousandths(total / (2 * len(GRID) ** 2))


def error_ceiling(W: eq.Representation) -> sp.Rational | None:
    """An upper bound on that error for a chain with radial sigmoids and a linear output, if one is found."""
    samples = np.array(list(product(map(arb, GRID), repeat=2)), object).T
    v = samples
    for k, layer in enumerate(W.layers):
        if k:
            v = v * np.array([1 / ((1 + (-r).exp()) * r) for r in map(arb.sqrt, (v * v).sum(0))], object)
        weights = arb_mat([[arb(fmpq(x.p, x.q)) for x in row] for row in layer.tolist()])
        v = np.array((weights * arb_mat([[1] * v.shape[1], *v.tolist()])).tolist(), object)
    error = v - np.exp(-samples * samples)
    mean = (error * error).sum() / error.size
    return -_ten_thousandths(-mean) if mean.is_finite() else None


def _ten_thousandths(x: arb) -> sp.Rational:
    """A number with four decimal places that is certainly at most x."""
    return sp.Rational(int((x * 10**4).lower().floor().fmpq().p), 10**4)


@claim(
    "exp-3-output",
    "With the radial sigmoid at the output too, as in Definition 3.2, the third experiment of Section 5 can reach a "
    "mean squared error of 0.01.",
    expected="refuted",
    our_reading=True,
    trusts=("The triangle inequality, and that $exp(r) > 1$ for $r > 0$.", ARB),
)
def activated_output(work: Working) -> None:
    v, p = generic("v", 2), sp.Symbol("p", positive=True)
    f = eq.Network(as_layer(sp.eye(2)), {}, output=SIGMOID)(v.T)
    square = sp.Piecewise((0, sp.Eq(v.dot(v), 0)), (h(sp.sqrt(v.dot(v))) ** 2, True))
    work.cross_check("An output $f$ other than 0 has length $h(r)$, $r > 0$", eq.check.equal(f.dot(f), square))
    length = h(sp.log(1 + p))
    work.cross_check("With $exp(r) = 1 + p$, it is above $1/2$", eq.check.equal(length - sp.S.Half, p / (4 + 2 * p)))
    work.cross_check("And below 1", eq.check.equal(1 - length, 1 / (2 + p)))

    floor = error_floor(fmpq(1, 2), fmpq(1))
    if floor > TARGET:
        witness = {"quantity": "the mean squared error of any weights", "printed": TARGET, "lower bound": floor}
        reason = "no weights bring the error below the bound"
        verdict = eq.Verdict("refuted", "instance", reason, (sp.Function("f")(sp.Symbol("x_j")),), witness)
    else:
        verdict = eq.Verdict("undecided", "instance", "the lower bound doesn't exceed the error that is reported")
    work.show(
        "So the error is at least the mean of $dist(|y|, [1/2, 1])^2/2$ over the samples, which is at least", floor
    )
    work.check("An error of 0.01 can be reached, with $f$ other than 0 at the samples", verdict)

    corrected = work.correct(
        "With a linear output it can, at the reduced widths and so, by padding, at the full ones.", trusts=(ARB,)
    )
    W = eq.Representation.from_layers(FITTED) / 100
    corrected.show("Weights found by training", W)
    corrected.equal("Their widths", sp.Matrix([W.widths]), sp.Matrix([[2, 3, 4, 5, 6, 2]]))
    ceiling = error_ceiling(W)
    if ceiling is not None and ceiling < TARGET:
        verdict = eq.Verdict("proved", "instance", "an enclosure of the error lies below 0.01")
    else:
        verdict = eq.Verdict("undecided", "instance", "the error of these weights was not shown to be below 0.01")
    corrected.check("Their mean squared error on all the samples is at most", verdict, ceiling)
