"""Bounds on ranks that all outputs of a network obey. Minors express them, so they hold on the whole variety."""

from __future__ import annotations

import random

from flint import fmpq, fmpq_mat

from exactquiver.exact import metered, spend
from exactquiver.polynomial.bounds import narrowed
from exactquiver.polynomial.forms import height
from exactquiver.polynomial.membership.problem import Answer, Problem, rational_matrix
from exactquiver.polynomial.spans import independent


def obstruction(problem: Problem) -> Answer | None:
    """For independent forms that need all their variables."""
    return _too_many(problem) or _jacobian(problem) or _catalecticant(problem)


def _too_many(problem: Problem) -> Answer | None:
    widths = narrowed(problem.arch.widths, problem.arch.degrees)
    if len(widths) == 2:
        return None
    if widths[0] > widths[1]:
        reason = f"no change of coordinates leaves fewer than {widths[0]} variables, but the first layer passes on"
        return Answer(False, f"{reason} only {widths[1]}", {"independent derivatives in": problem.variables})
    if widths[-1] > widths[-2]:
        reason = f"{widths[-1]} of the forms are linearly independent, but the last hidden layer spans at most"
        return Answer(False, f"{reason} {widths[-2]}", {"independent forms": list(map(problem.shown, problem.forms))})
    return None


def _jacobian(problem: Problem) -> Answer | None:
    narrowest, count = min(problem.arch.widths), len(problem.variables)
    if min(count, len(problem.forms)) <= narrowest:
        return None
    draw = random.Random(0).randint
    for size in 3, 10**6:  # a small point makes a witness that is easy to read
        point = [fmpq(draw(-size, size)) for _ in range(count)]
        jacobian = fmpq_mat([[form.derivative(k)(*point) for k in range(count)] for form in problem.forms])
        if (rank := jacobian.rank()) > narrowest:
            reason = f"the forms' Jacobian has rank {rank} at a point, but they pass through a layer of width"
            at = dict(zip(problem.variables, map(int, point), strict=True))
            return Answer(False, f"{reason} {narrowest}", {"point": at, "Jacobian": rational_matrix(jacobian.tolist())})
    return None


@metered
def _catalecticant(problem: Problem) -> Answer | None:
    """The derivatives of one order of sums of m powers are spanned by m lower powers."""
    if len(problem.arch.degrees) != 1:
        return None
    span, width, count = problem.forms, problem.arch.widths[1], len(problem.variables)
    for order in range(1, problem.arch.total_degree - 1):
        spend(count * sum(2000 + len(form) * (200 + 10 * count + height(form) // 16) for form in span))
        derivatives = [form.derivative(k) for form in span for k in range(count)]
        span = [derivatives[k] for k in independent(derivatives)[0]]
        if len(span) > width:
            reason = f"{len(span)} derivatives of order {order} are independent, but sums of {width} powers have"
            return Answer(False, f"{reason} at most {width}", {"derivatives": list(map(problem.shown, span))})
    return None
