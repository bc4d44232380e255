"""`waring_rank` and its answer."""

from __future__ import annotations

from dataclasses import dataclass
from dataclasses import field as dataclass_field
from typing import Any

import sympy as sp
from flint import fmpq_mpoly

from exactquiver import limits
from exactquiver.display import Typeset
from exactquiver.errors import Error, Undecided
from exactquiver.expressions import brief, counted
from exactquiver.polynomial import documents
from exactquiver.polynomial.counts import form_count
from exactquiver.polynomial.forms import Form, height, read_form
from exactquiver.polynomial.spans import essential
from exactquiver.polynomial.waring.binary import binary_form
from exactquiver.polynomial.waring.general import general_form
from exactquiver.polynomial.waring.orbits import Field, Finding, Orbit, adds_up
from exactquiver.polynomial.waring.quadrics import quadric
from exactquiver.polynomial.waring.terms import Term, lines, normalised, terms
from exactquiver.polynomial.waring.ternary import ternary_cubic
from exactquiver.verdict import Verdict


@dataclass(frozen=True, repr=False)
class Rank(Typeset):
    """Proved bounds `lower` and `upper` on the Waring rank of a `form` over a `field`.

    `terms` are `upper` pairs (c, l), and the c·l^degree add up to the form. `lines` are the same as text. `verdict`
    is "proved" when the bounds meet, and then `value` is the rank. Otherwise it is "undecided".

    >>> rank = waring_rank("x*y")
    >>> rank.value, rank.terms
    (2, ((1/4, x + y), (-1/4, x - y)))
    """

    form: sp.Expr
    variables: tuple[sp.Symbol, ...]
    degree: int
    field: Field
    lower: int
    upper: int
    terms: tuple[Term, ...]
    verdict: Verdict
    lines: tuple[str, ...] = dataclass_field(compare=False)

    @property
    def value(self) -> int:
        """The rank. Raises `Undecided` when the bounds differ."""
        if self.lower < self.upper:
            raise Undecided(f"{self.verdict.reason}. Use lower and upper.")
        return self.lower

    document = documents.rank


def waring_rank(form: Any, field: Field = "real", variables: Any = None) -> Rank:
    """The fewest terms c·l^d that add up to a form of degree d, with numbers c and linear forms l over the `field`.

    The form is text or a SymPy expression, with rational coefficients. The rank is decided for quadrics, ternary
    cubics and binary forms (over the reals, up to degree 5 and often beyond), in whatever coordinates they are given.
    Other forms get proved bounds. The terms hold rationals, square roots and, where needed, `sympy.CRootOf`.

    >>> waring_rank("x^3 - 3*x*y^2", field="real").value
    3
    >>> waring_rank("x^3 - 3*x*y^2", field="complex").terms
    ((1/2, x + I*y), (1/2, x - I*y))
    """
    if field not in ("real", "complex"):
        raise Error(f'the field must be "real" or "complex", not {brief(field)}.')
    given = form if isinstance(form, Form) else read_form(form, variables)
    f, degree = given.polynomial, given.degree
    if f and not degree:
        raise Error(f"{brief(given.expression)} is a constant, and so has no rank. Give a form of degree 1 or more.")
    found = _find(f, field) if f else Finding(0, [], "")
    orbits = [normalised(part, degree) for orbit in found.orbits for part in orbit.split()]
    found = found._replace(orbits=sorted(orbits, key=lambda orbit: orbit.modulus.degree()))
    _confirm(found, given, field)
    pairs = tuple(term for orbit in found.orbits for term in terms(orbit, given.variables))
    written = tuple(line for orbit in found.orbits for line in lines(orbit, given.variables, degree))
    verdict = Verdict("proved" if found.lower == found.upper else "undecided", "instance", _reason(found, field))
    return Rank(given.expression, given.variables, degree, field, found.lower, found.upper, pairs, verdict, written)


def require_decomposable(f: fmpq_mpoly) -> None:
    """Refuse a form in two or more essential variables that is too large to decompose."""
    n, d, bits = f.context().nvars(), int(f.total_degree()), height(f)
    limits.require("RANK_VARIABLES", n, "Variables in the form")
    if d > 2:
        limits.require("RANK_DEGREE", d, "The degree of the form")
        limits.require("RANK_MONOMIALS", form_count(n, d), f"Monomials of degree {d} in {n} variables")
        limits.require("RANK_BITS", bits, "Bits in a coefficient of the form")
    limits.require("RANK_TOTAL_BITS", bits * len(f), "Bits in the coefficients of the form")


def _find(f: fmpq_mpoly, field: Field) -> Finding:
    limits.require("RANK_VARIABLES", sum(degree > 0 for degree in f.degrees()), "Variables in the form")
    [g], _, rows = essential([f])
    n, d = len(rows), int(f.total_degree())
    if n == 1:
        found = Finding(1, [Orbit.rational(g.leading_coefficient(), [1])], "it is not zero")
    else:
        require_decomposable(g)
        method = binary_form if n == 2 else ternary_cubic if n == d == 3 else general_form
        found = quadric(g) if d == 2 else method(g, field)
    if n == f.context().nvars():
        return found
    return found._replace(orbits=[orbit.substituted(rows) for orbit in found.orbits])


def _confirm(found: Finding, form: Form, field: Field) -> None:
    real = field == "complex" or all(orbit.is_real() for orbit in found.orbits)
    if not (real and adds_up(found.orbits, form.degree, form.polynomial) and found.lower <= found.upper):
        raise Undecided(
            f"the {field} decomposition found for {brief(form.expression)} failed its own check. "
            "This is a bug in exactquiver: please report it."
        )


def _reason(found: Finding, field: Field) -> str:
    if not found.upper:
        return f"the {field} rank is 0: the form is zero"
    rank = found.lower if found.lower == found.upper else f"undecided, from {found.lower} to {found.upper}"
    return (
        f"the {field} rank is {rank}: the form is a sum of {counted(found.upper, 'term')}, and needs at least "
        f"{found.lower} because {found.reason}"
    )
