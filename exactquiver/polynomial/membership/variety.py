"""What the dimension and the equations of any neurovariety say about a point."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING

from flint import fmpq

from exactquiver import limits
from exactquiver.polynomial.equations.basis import basis, expression, monomial_count
from exactquiver.polynomial.membership.problem import Answer, Problem

if TYPE_CHECKING:
    from exactquiver.polynomial.architecture import Architecture


def by_filling(problem: Problem) -> Answer | None:
    filling = problem.arch.is_filling()
    if filling.status != "proved":
        return None
    return Answer(True, f"{problem.arch} fills: {filling.reason}", {"filling": filling})


def by_equations(problem: Problem) -> Answer | None:
    arch, budget = problem.arch, limits.MEMBERSHIP_MONOMIALS
    for degree in range(2, limits.MEMBERSHIP_DEGREE + 1):
        if monomial_count(arch, degree) > budget:
            break
        order, found = arch.monomials, basis(arch, degree)
        values = [form[exponents] for form in problem.forms for exponents in order]
        for equation in found:
            if sum((c * prod(values[k] for k in monomial) for monomial, c in equation.items()), fmpq(0)):
                witness = {
                    "equation": expression(equation, arch.coordinates.flat()),
                    "of": arch,
                    "forms": list(map(problem.shown, problem.forms)),
                    "variables": problem.variables,
                }
                return Answer(False, f"an equation of degree {degree} of the variety doesn't vanish", witness)
        if found and _is_hypersurface(arch):
            return Answer(
                True, f"the variety of {arch} is a hypersurface, and its equation of degree {degree} vanishes"
            )
        if found:  # their multiples make every higher degree far more costly
            budget = limits.MEMBERSHIP_MONOMIALS // 10
    return None


def _is_hypersurface(arch: Architecture) -> bool:
    """Given that it has an equation. Being irreducible, it then has only that of the lowest degree."""
    return arch.dimension().lower == arch.ambient_dimension - 1
