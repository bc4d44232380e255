"""Section 6's conjecture that projected descent approximates plain descent to first order, read in two ways."""

import sympy as sp

import exactquiver as eq
from exactquiver.claims.architectures import chain, skip
from exactquiver.claims.paper import example_h2, linear
from exactquiver.claims.paper.linear import eta
from exactquiver.claims.running import claim
from exactquiver.claims.working import Working

TAYLOR = "Taylor's theorem, for a loss that is smooth along the steps."
ARCHITECTURES = chain(1, 3, 4, 1), skip(1, 3, 5, 1)


def _dot(A: eq.Representation, B: eq.Representation) -> sp.Expr:
    return sum(a * b for M, N in zip(A.layers, B.layers, strict=True) for a, b in zip(M, N, strict=True))


def _slope(expression: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    return expression.diff(variable).subs(variable, 0)


@claim(
    "sec-6-first-order-rate",
    "A projected step agrees with a plain step to first order in the rate $eta$: the losses after them differ by "
    "$O(eta^2)$.",
    expected="refuted",
    our_reading=True,
    trusts=(TAYLOR,),
)
def in_the_rate(work: Working) -> None:
    at = dict(zip(example_h2.p, (1, 0, 1, 1), strict=True))
    gap = linear.loss_gap(example_h2.weights(*at.values()))
    work.show("In Example H.2, the loss after a plain step less that after a projected one", gap)
    quantity = "The coefficient of $eta$ in Example H.2's loss after a plain step less that after a projected one"
    work.counterexample(quantity, at, printed=sp.S.Zero, computed=_slope(gap, eta))

    corrected = work.correct("The difference is $-eta*|(1 - Pr)*grad(L)|^2 + O(eta^2)$.", trusts=(TAYLOR,))
    corrected.show("Whatever the weights, a step $D$ changes the loss by $⟨g, D⟩ + O(|D|^2)$, with $g$ the gradient")
    for architecture in ARCHITECTURES:
        g = architecture.symbolic()
        corrected.for_all(g)
        first, dropped = _dot(g, -eta * g) - _dot(g, -eta * g.projected()), g - g.projected()
        corrected.equal(f"{architecture}: the difference to first order", first, -eta * _dot(dropped, dropped))
    T = chain(1, 3, 4, 1).random().projected()
    dropped = linear.gradient(T) - linear.gradient(T).projected()
    verdict = eq.check.equal(_slope(linear.loss_gap(T), eta), -_dot(dropped, dropped))
    corrected.cross_check("Both steps, really taken on (1,3,4,1), have that difference", verdict)


@claim(
    "sec-6-first-order-residual",
    "From $Q^-1*W$, plain and projected descent coincide when $U = 0$. For a smooth loss, the losses after $k$ steps "
    "of each differ by $O(|U|^2)$. Both at (1,3,4,1) and on a skip quiver.",
    trusts=(
        TAYLOR,
        "A map that commutes with some reflections keeps the points that they fix, and the derivative of an invariant "
        "function at such a point is invariant.",
    ),
)
def in_the_residual(work: Working) -> None:
    for architecture in ARCHITECTURES:
        W = architecture.symbolic()
        n, m = W.dims, W.reduced_dims
        work.for_all(W)
        label = (
            "Descent commutes with $O(n)$, and projected descent has the losses of descent from $R$, whatever $U$ is"
        )
        work.check(label, eq.Verdict.all([eq.check.projected_descent(W), eq.check.lossless(W)]))
        averaged, R = W, W.truncated().padded(n)
        for i in W.quiver.hidden:
            flip = eq.BasisChange({i: sp.diag(*[1] * m[i], *[-1] * (n[i] - m[i]))})
            work.equal(f"Changing the signs of the dropped neurons at ${i}$ fixes $R$", flip @ R, R, show=False)
            averaged = (averaged + flip @ averaged) / 2
        work.equal("Averaging over these changes of sign leaves only $R$, and sends $U$ to 0", averaged, R, show=False)
        work.equal(
            "So the gradient at $R$ has the form of $R$, and $Pr$ doesn't change it", R.projected(), R, show=False
        )
        U = W.projected() - R
        work.equal(
            "So an invariant linear function of $R + U$ doesn't see $U$",
            _dot(averaged, R + U),
            _dot(averaged, R),
            False,
        )
    work.trust(
        "The loss after $k$ plain steps from $R + U$ is invariant under the changes of sign, by induction over the "
        "steps. So its term that is linear in $U$ is an invariant linear function."
    )

    s, T = sp.Symbol("s", real=True), chain(1, 3, 4, 1).random().projected()
    R, loss = T.truncated().padded(T.dims), eq.Loss([[1], [-2]], [[2], [1]])
    plain, reduced = (
        eq.train(linear.network(start), loss, rate="1/10", steps=1).losses[-1]
        for start in (R + s * (T - R), T.truncated())
    )
    verdict = eq.check.equal([plain.subs(s, 0), _slope(plain, s)], [reduced, 0])
    work.cross_check("A step from $R + s*U$ on (1,3,4,1) has the loss of one from $R$, up to $O(s^2)$", verdict)
