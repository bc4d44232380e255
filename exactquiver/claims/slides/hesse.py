"""The Hesse pencil x³ + y³ + z³ + λxyz: which cubics it reaches, and its real ranks."""

import sympy as sp

import exactquiver as eq
from exactquiver.claims.oracles import forms
from exactquiver.claims.running import claim
from exactquiver.claims.slides import steps
from exactquiver.claims.slides.steps import XYZ, check_rank, confirmed_rank, x, y, z
from exactquiver.claims.working import Working

lam = sp.Symbol("lambda", real=True)
PENCIL = eq.examples.hesse(lam)

WEIERSTRASS = (
    "The Weierstrass form: a real cubic that is irreducible over $CC$ has a real flex, so in some real coordinates it "
    "is a multiple of $y**2*z - x**3 - a*x*z**2 - b*z**3$. It is smooth when $4*a**3 + 27*b**2 != 0$, and scaling the "
    "coordinates turns $(a, b)$ into $(t**4*a, t**6*b)$."
)


def weierstrass(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return y**2 * z - x**3 - a * x * z**2 - b * z**3


@claim(
    "pnn-hesse-form",
    "A real change of basis takes any ternary cubic to $x**3 + y**3 + z**3 + lambda*x*y*z$, for a real $lambda$.",
    expected="refuted",
    trusts=("A change of basis keeps the number of independent first derivatives.",),
)
def normal_form(work: Working) -> None:
    squares = steps.partials(PENCIL, XYZ, 3)[:, [0, 3, 5]]
    label = "For every $lambda$ the three derivatives are independent, by their coefficients of $x**2, y**2, z**2$"
    work.cross_check(label, eq.check.equal(squares, 3 * sp.eye(3)), squares)
    printed, computed = (steps.rational_rank(M) for M in (3 * sp.eye(3), steps.partials(x**3, XYZ, 3)))
    quantity = "The number of linearly independent first derivatives of $f$"
    work.counterexample(quantity, {sp.Symbol("f"): x**3}, sp.Integer(printed), computed)

    corrected = work.correct("It takes any smooth real cubic to that form, with $lambda != -3$.", trusts=(WEIERSTRASS,))
    d = 1 + lam**3 / 27
    a, b = lam * (216 - lam**3) / 3888, (lam**6 + 540 * lam**3 - 5832) / 629856
    w = -x - lam**2 * z / 36
    u = (d * z + lam * w) / 6
    moved = PENCIL.xreplace({x: u + y, y: u - y, z: w})
    corrected.show("Let $d = 1 + lambda**3/27$, and change the basis by", sp.Matrix([u + y, u - y, w]).jacobian(XYZ))
    corrected.equal(
        "Its determinant is $d/3$ in size", sp.Matrix([u + y, u - y, w]).jacobian(XYZ).det() ** 2, d**2 / 9, False
    )
    corrected.show("The pair $(a, b)$", sp.Matrix([[a, b]]))
    corrected.equal("The pencil becomes $d$ times their Weierstrass form", moved, d * weierstrass(a, b), show=False)
    corrected.equal(
        "$4*a**3 + 27*b**2 = d**3/432$, which changes sign only at $-3$", 4 * a**3 + 27 * b**2, d**3 / 432, False
    )
    corrected.trust(
        "Up to scaling, the pairs $(a, b)$ other than (0, 0) form a circle. Its two singular points, one with $b < 0$ "
        "and one with $b > 0$, cut it into two arcs, with a sign of $4*a**3 + 27*b**2$ each."
    )
    corrected.equal("At $lambda = -3$ the pencil is at the first: $b$ is", b.subs(lam, -3), sp.Rational(-1, 32))
    far = [sp.expand(a).coeff(lam, 4), sp.expand(b).coeff(lam, 6)]
    label = "At either infinity it nears the second: $(a/lambda**4, b/lambda**6)$ tends to"
    corrected.equal(label, sp.Matrix([far]), sp.Matrix([[-3 / sp.S(108) ** 2, 2 / sp.S(108) ** 3]]))
    corrected.trust(
        "The intermediate value theorem: a path in an arc that nears both its ends sweeps it. So $lambda < -3$ sweeps "
        "one arc, and $lambda > -3$ the other."
    )


def _commutator(cubic: sp.Expr) -> sp.Expr:
    """An entry of H_y·adj(H_x)·H_z − H_z·adj(H_x)·H_y, where H_v is the Hessian of the derivative by v."""
    X, Y, Z = (sp.hessian(cubic.diff(v), XYZ) for v in XYZ)
    adjugate = sp.Matrix.vstack(*(X[k - 2, :].cross(X[k - 1, :]) for k in range(3)))
    return (Y[1, :] * adjugate * Z[:, 2] - Z[1, :] * adjugate * Y[:, 2])[0]


@claim(
    "pnn-hesse-rank-4",
    "If $lambda != -3$, then $x**3 + y**3 + z**3 + lambda*x*y*z$ has real rank 4.",
    expected="refuted",
    trusts=(steps.APOLARITY,),
)
def rank_4(work: Working) -> None:
    computed = confirmed_rank(work, PENCIL.subs(lam, 0), "real")
    work.counterexample("The real rank", {lam: 0}, printed=sp.Integer(4), computed=computed)

    corrected = work.correct(
        "The real rank is 4 for every $lambda$ other than 0 and $-3$. At $lambda = 6$ the complex rank is only 3.",
        trusts=(steps.APOLARITY,),
    )
    corrected.suppose("Suppose that this is not 0", lam)
    corrected.suppose("Nor this", lam + 3)
    t = -1 - 6 / lam
    B = -(lam**3) / (24 * (lam + 3) ** 2)
    terms = [(-B * (t**2 + t + 1), x + y + z), *((B, x + y + z + (t - 1) * v) for v in XYZ)]
    W = steps.as_weights(terms, XYZ)
    corrected.show("Four neurons", W)
    corrected.equal("They compute the cubic", eq.examples.cubic(4).architecture.forms(W, XYZ)[0], PENCIL, show=False)
    corrected.show(
        "Let $H_v$ be the Hessian of the derivative by $v$, and $S$ the entry (2, 3) of "
        "$H_y*adj(H_x)*H_z - H_z*adj(H_x)*H_y$"
    )
    three = eq.examples.cubic(3).network([XYZ])[0]
    corrected.equal("$S = 0$ on every sum of three cubes", _commutator(three), 0, show=False)
    S = lam * (lam - 6) * ((lam + 3) ** 2 + 27)
    corrected.equal("On the pencil, $S = lambda*(lambda - 6)*((lambda + 3)**2 + 27)$", _commutator(PENCIL), S, False)
    corrected.show("That leaves $lambda = 6$")
    check_rank(corrected, PENCIL.subs(lam, 6), "real", 4)
    check_rank(corrected, PENCIL.subs(lam, 6), "complex", 3)


@claim(
    "pnn-hesse-rank-5",
    "The cubic $x**3 + y**3 + z**3 - 3*x*y*z$ has real rank 5. Its complex rank is 4.",
    trusts=(steps.APOLARITY,),
)
def rank_5(work: Working) -> None:
    check_rank(work, PENCIL.subs(lam, -3), "real", 5)
    check_rank(work, PENCIL.subs(lam, -3), "complex", 4)
    known = {"x*y*z": (4, 4), "z*(x^2 + y*z)": (5, 5), "y^2*z - x^3": (4, 4)}
    forms.ranks(work, "Banchi's table of real ternary cubics, and Landsberg and Teitler's of complex ones", known)
