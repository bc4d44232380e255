"""The widths (2,2,2,1) at degree 2, and the slides' closing question."""

import sympy as sp

import exactquiver as eq
from exactquiver.claims.oracles import forms
from exactquiver.claims.running import claim
from exactquiver.claims.slides import steps
from exactquiver.claims.slides.steps import x, y
from exactquiver.claims.working import Working

EXAMPLE = eq.examples.quartic()


def _check_expansion(work: Working) -> None:
    work.for_all(EXAMPLE.weights)
    a, b, c = EXAMPLE.weights.layers
    q1, q2 = a * sp.Matrix([x, y])
    alpha = c * sp.Matrix([[b[k, 0] ** 2, 2 * b[k, 0] * b[k, 1], b[k, 1] ** 2] for k in range(2)])
    work.show("The coefficients $alpha$", alpha.T)
    label = "The network computes $alpha_1*q_1**4 + alpha_2*q_1**2*q_2**2 + alpha_3*q_2**4$"
    work.equal(label, EXAMPLE.form, alpha.dot([q1**4, q1**2 * q2**2, q2**4]), show=False)


@claim(
    "pnn-2-2-2-1",
    "At the widths (2,2,2,1) and degree 2, the network is a combination of $q_1**4$, $q_1**2*q_2**2$ and $q_2**4$, for "
    "linear forms $q_1$ and $q_2$. It fills.",
    trusts=(steps.JACOBIAN,),
)
def expansion(work: Working) -> None:
    _check_expansion(work)
    steps.check_fills(work, EXAMPLE.architecture)
    forms.values(work, ((2, 2, 2, 1), (2, 2)), ((2, 3, 2, 2), (3, 2)))
    forms.dimensions(work, ((2, 2, 2, 1), (2, 2)), ((2, 2, 2, 2), (2, 2)), ((3, 2, 2, 1), (2, 2)))


def _normal_forms() -> dict[str, tuple[sp.Expr, sp.Expr, sp.Expr]]:
    """For each pattern of roots but (3, 1): a quartic, q_1 and q_2. The letters stand for any real numbers, s > 0."""
    a, b, s = sp.symbols("a b s", real=True)
    return {
        "A root that is not real, or the zero quartic": ((x**2 + y**2) * (a * x**2 + b * y**2), x, y),
        "Four real roots, with $s > 0$": (x * y * (x + y) * (x + s**2 * y), x + s * y, x - s * y),
        "A double root and two simple real ones": (x**2 * (x**2 - y**2), x, y),
        "Two real double roots": (x**2 * y**2, x, y),
        "A fourfold root": (x**4, x, y),
    }


def _odd_part(quartic: sp.Expr, x_is: sp.Expr, y_is: sp.Expr) -> sp.Matrix:
    """The coefficients of x³y and xy³ after a substitution."""
    return steps.coefficients([quartic.xreplace({x: x_is, y: y_is})], (x, y), 4)[:, [1, 3]]


@claim(
    "pnn-quartics",
    "The closing question: a real binary quartic is $alpha_1*q_1**4 + alpha_2*q_1**2*q_2**2 + alpha_3*q_2**4$, with "
    "real coefficients and linear forms, unless it is $l**3*m$ for independent linear forms $l$ and $m$. "
    "None of those decomposes.",
    trusts=(
        "A real binary form is a product of real linear and definite quadratic factors.",
        "A real change of basis takes a definite quadratic to $x**2 + y**2$, up to sign, or any three real roots to "
        "any other three. Of four real roots, two neighbours can go to 0 and infinity, and the others are then of one "
        "sign.",
        steps.DIAGONAL,
    ),
)
def closing_question(work: Working) -> None:
    _check_expansion(work)
    work.show("Changes of basis and multiples keep this shape, so one quartic for each pattern of roots is enough")
    for label, (quartic, q1, q2) in _normal_forms().items():
        # The adjugate inverts (q_1, q_2) up to a factor, which leaves no division by s.
        inverse = steps.coefficients([q1, q2], (x, y), 1).adjugate() * sp.Matrix([x, y])
        work.show(label, quartic)
        work.lemma(f"It has no odd power of ${q1}$ or ${q2}$", _odd_part(quartic, *inverse), sp.zeros(1, 2))

    a, b, c, d = sp.symbols("a b c d", real=True)
    e, f = _odd_part(x**3 * y, a * x + b * y, c * x + d * y)
    work.show(
        "That leaves $x**3*y$. If $q_1$ and $q_2$ are independent, put $x = a*q_1 + b*q_2$ and $y = c*q_1 + d*q_2$. "
        "The coefficients $e$ and $f$ of the odd powers are",
        sp.Matrix([[e, f]]),
    )
    P, Q = a * d, b * c
    factors = sp.Matrix([[d**2 * (P**2 - 8 * P * Q - 17 * Q**2), c**2 * (17 * P**2 + 8 * P * Q - Q**2)]])
    work.show("Multiply them by these, and add", factors)
    work.lemma("That gives $(a*d - b*c)**5$, so they can't both be 0", factors.dot([e, f]), (P - Q) ** 5)
    needed = steps.rational_rank(steps.partials(x**3 * y, (x, y), 4))
    work.lemma("Dependent forms give a quartic in one variable, but $x**3*y$ needs two", needed, 2)
    inside = "x*y*(x + y)*(x + 4*y)", "x^2*(x^2 - y^2)", "(x^2 + y^2)*(x^2 - 3*y^2)", "x^2*y^2", "(x - y)^4"
    forms.members(work, ((2, 2, 2, 1), (2, 2)), {"(x + y)^3*(x - 2*y)": "in V only", **dict.fromkeys(inside, "in M")})
