"""The slides' two questions about whole families: which are closed, and which fill."""

from itertools import product
from math import comb

import sympy as sp

import exactquiver as eq
from exactquiver import polynomial as pn
from exactquiver.claims.oracles import forms
from exactquiver.claims.running import claim
from exactquiver.claims.slides import steps
from exactquiver.claims.working import Working

_EXCEPTIONS = {(5, 7, 3), (3, 5, 4), (4, 9, 4), (5, 14, 4)}
"""The n, m and r > 2 at which Alexander and Hirschowitz's dimension is one less than expected."""


def _derivatives(forms: list[sp.Expr], variables: tuple[sp.Symbol, ...], degree: int) -> sp.Matrix:
    """A row for each variable: the coefficients of every form's derivative by it."""
    return sp.Matrix.hstack(*(steps.partials(form, variables, degree) for form in forms))


@claim(
    "pnn-closed-examples",
    "The slides' other question: for $n >= 2$ and any degree $r >= 2$, the widths $(n, 1, k)$ have $M = V$ and don't "
    "fill. This is computed for $n <= 3$, $k <= 2$ and $r <= 4$.",
    trusts=(
        "Rank at most 1 is the vanishing of minors, so it passes from $M$ to $V$.",
        "If the rows of a real matrix span at most a line, a real change of basis makes all but the first 0.",
    ),
)
def closed_examples(work: Working) -> None:
    work.show(
        "Let $F$ have a row for each variable, with the coefficients of every output's derivative by it. Then $M$ is "
        "the set where $F$ has rank at most 1"
    )
    for n, k, r in product((2, 3), (1, 2), (2, 3, 4)):
        architecture, v = pn.Architecture((n, 1, k), degree=r), steps.XYZ[:n]
        W, where = architecture.weights(), f"At ({n},1,{k}) and degree {r}"
        work.for_all(W, show=(n, k, r) == (3, 2, 3))
        a, b = W.layers
        row = sp.Matrix.hstack(*(r * c * steps.coefficients([a.dot(v) ** (r - 1)], v, r - 1) for c in b))
        F = _derivatives(architecture.forms(W, v), v, r)
        work.equal(f"{where}, $F$ is a column times a row", F, a.T * row, show=False)

        monomials = [sp.Mul(*map(sp.Pow, v, exponents)) for exponents in architecture.monomials]
        lower_rows = sp.Matrix([list(steps.partials(monomial, v, r)[1:, :]) for monomial in monomials])
        free = len(monomials) - steps.rational_rank(lower_rows)
        work.lemma(f"If only its first row is not 0, each output is a multiple of $x**{r}$", free, 1)
        outside = _derivatives([v[0] ** r + v[1] ** r] * k, v, r)
        work.lemma(f"It has rank 2 at $x**{r} + y**{r}$, which is so not in $V$", steps.rational_rank(outside), 2)
    forms.dimensions(work, ((3, 1, 2), (3,)))
    forms.members(work, ((3, 1, 1), (3,)), {"(x + 2*y - z)^3": "in M", "x^3 + y^3": "outside V"})


def _dimension(n: int, m: int, r: int) -> int:
    """What the theorem says."""
    if r == 2 and m <= n:
        return m * n - comb(m, 2)
    return min(m * n, comb(n + r - 1, r)) - ((n, m, r) in _EXCEPTIONS)


def _telling_widths(n: int, r: int) -> range:
    """From the last m at which the dimension should be m·n to the first that should fill."""
    ambient = comb(n + r - 1, r)
    widths = range(1, ambient + 1)
    first = max(m for m in widths if _dimension(n, m, r) == m * n)
    return range(first, min(m for m in widths if _dimension(n, m, r) == ambient) + 1)


@claim(
    "pnn-filling",
    "For $2 <= n, r <= 6$, the widths $(n, m, 1)$ at degree $r$ have the dimension that Alexander and Hirschowitz "
    "give: the lesser of $m*n$ and the ambient one, except at degree 2, and for $(n, m, r)$ = (5,7,3), (3,5,4), "
    "(4,9,4) and (5,14,4), where it is one less. The upper bounds at those four are cited, not computed.",
    trusts=(
        steps.JACOBIAN,
        "The Alexander-Hirschowitz theorem, only for the upper bounds at its four exceptions.",
        "The symmetric matrices of size $n$ and rank at most $m <= n$ have dimension $m*n - m*(m - 1)/2$.",
        "One more neuron adds between 0 and $n$ to the dimension. So the widths from the last with dimension $m*n$ to "
        "the first that fills settle all the others.",
    ),
)
def alexander_hirschowitz(work: Working) -> None:
    for r, n in product(range(2, 7), repeat=2):
        widths = _telling_widths(n, r)
        found = [pn.Architecture((n, m, 1), degree=r).dimension() for m in widths]
        if any(dimension.lower != dimension.upper for dimension in found):
            raise eq.Error(f"the bounds on a dimension don't meet, for {n} inputs at degree {r}.")
        label = f"For $n = {n}$ and $r = {r}$, the dimension at $m = {', '.join(map(str, widths))}$"
        work.equal(label, sp.Matrix([[d.value for d in found]]), sp.Matrix([[_dimension(n, m, r) for m in widths]]))
    forms.dimensions(work, ((3, 5, 1), (4,)), ((5, 7, 1), (3,)))
