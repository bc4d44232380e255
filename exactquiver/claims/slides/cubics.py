"""Sums of cubes: a neuromanifold that isn't closed, one that is thick, and one that is everything."""

import sympy as sp

import exactquiver as eq
from exactquiver import polynomial as pn
from exactquiver.claims.oracles import forms
from exactquiver.claims.running import claim
from exactquiver.claims.slides import hesse, steps
from exactquiver.claims.slides.steps import XYZ, as_weights, coefficients, x, y, z
from exactquiver.claims.working import Working


@claim(
    "pnn-not-closed",
    "The tensors of bounded rank are not a closed set: $x**2*y$ is a limit of sums of two cubes, and has rank 3.",
    trusts=(steps.APOLARITY,),
)
def not_closed(work: Working) -> None:
    epsilon = sp.Symbol("epsilon", real=True)
    work.suppose("Suppose that this is not 0", epsilon)
    W = as_weights([(1 / (3 * epsilon), x + epsilon * y), (-1 / (3 * epsilon), x)], (x, y))
    work.show("Two neurons", W)
    computed = pn.Architecture((2, 2, 1), degree=3).forms(W, (x, y))[0]
    work.equal("They compute $x**2*y + O(epsilon)$", computed, x**2 * y + epsilon * x * y**2 + epsilon**2 * y**3 / 3)
    steps.check_rank(work, x**2 * y, "real", 3)
    forms.members(work, ((2, 2, 1), (3,)), {"x^2*y": "in V only", "x^3 + (x + y)^3": "in M"})
    known = {"x^3 - 3*x*y^2": (3, 2), "x^2*y^2": (4, 3), "x^3*y": (4, 4), "x^3*y^2": (5, 4)}
    forms.ranks(work, "Sylvester's theorems on binary forms", known)


@claim(
    "pnn-3-4-1",
    "At the widths (3,4,1) and degree 3, $V$ holds every ternary cubic, and $M$ does not.",
    trusts=(steps.JACOBIAN, steps.APOLARITY),
)
def four_neurons(work: Working) -> None:
    architecture, outside = eq.examples.cubic(4).architecture, eq.examples.hesse(-3)
    steps.check_fills(work, architecture)
    steps.check_rank(work, outside, "real", 5)
    forms.dimensions(work, ((3, 4, 1), (3,)), ((3, 3, 1), (3,)))
    forms.members(work, ((3, 4, 1), (3,)), {str(outside): "in V only", "x*y*z": "in M"})


def _normal_forms() -> list[tuple[sp.Expr, list[sp.Expr]]]:
    """A cubic from each class, with five linear forms whose cubes span it. The letters stand for any real numbers."""
    a, b, c = sp.symbols("a b c", real=True)
    return [
        (hesse.weierstrass(sp.S.Zero, b), [z + y, z - y, z, x, x + z]),
        *((hesse.weierstrass(sp.S(sign), b), [z + y, z - y, z, z + x, z - 3 * sign * x]) for sign in (1, -1)),
        (z * (a * x**2 + b * y**2 + c * z**2), [z + x, z - x, z + y, z - y, z]),
        (z * (x**2 + y * z), [z + x, z - x, 3 * y + 2 * z, 3 * y - 4 * z, 3 * y - z]),
        (y * z**2, [y + z, y - z, y, x, z]),
    ]


@claim(
    "pnn-3-5-1",
    "At the widths (3,5,1) and degree 3, $M$ holds every real ternary cubic.",
    trusts=(
        hesse.WEIERSTRASS,
        "Any other real cubic has a real linear factor $z$. Completing squares in $x$ and $y$ then makes it a multiple "
        "of $z*(a*x**2 + b*y**2 + c*z**2)$, of $z*(x**2 + y*z)$ or of $y*z**2$.",
    ),
)
def five_neurons(work: Working) -> None:
    example = eq.examples.cubic(5)
    work.for_all(example.weights)
    first, second = example.weights.layers
    cubes = second * (first * sp.Matrix(XYZ)).applyfunc(lambda q: q**3)
    label = "$M$ is the sums of five cubes, so changes of basis and multiples keep it"
    work.equal(label, example.form, cubes[0], show=False)
    for form, linear in _normal_forms():
        span = coefficients([q**3 for q in linear], XYZ, 3)
        factors = coefficients([form], XYZ, 3) * span.T * (span * span.T).inv()
        terms = list(zip(factors, linear, strict=True))
        computed = example.architecture.forms(as_weights(terms, XYZ), XYZ)[0]
        work.show(f"For ${sp.expand(form)}$, take", sp.Add(*(factor * q**3 for factor, q in terms)))
        work.lemma("The network with these weights computes it", computed, form)
    forms.members(work, ((3, 5, 1), (3,)), {"x^3 + y^3 + z^3 - 3*x*y*z": "in M", "z*(x^2 + y*z)": "in M"})
