"""The real and the complex rank of a ternary cubic. The argument is in proofs/ternary-cubics.md."""

from __future__ import annotations

from flint import fmpq_mpoly

from exactquiver.polynomial.waring.orbits import Field, Finding, Orbit
from exactquiver.polynomial.waring.ternary_pencils import base_point
from exactquiver.polynomial.waring.ternary_split import split_terms
from exactquiver.polynomial.waring.ternary_tensor import (
    Tensor,
    Vector,
    aronhold,
    central_element,
    cross,
    less_cube,
    tensor,
)


def ternary_cubic(f: fmpq_mpoly, field: Field) -> Finding:
    """The rank of a cubic with three essential variables, which is 3, 4 or 5, and that many terms.

    >>> from exactquiver.polynomial.forms import read_form
    >>> f = read_form("x*(y^2 + z^2)").polynomial
    >>> ternary_cubic(f, "real").lower, ternary_cubic(f, "complex").lower
    (5, 4)
    """
    t = tensor(f)
    points = "real points" if field == "real" else "points"
    not_three = f"its apolar conics don't meet in three distinct {points}"
    if terms := split_terms(t, field):
        three = Finding(3, terms, "it has three essential variables")
        return three if three.upper == 3 else Finding(4, terms, not_three)
    if point := base_point(t, field):
        return Finding(4, _terms_through(t, point, field), not_three)
    reason = f"it is not a cube plus a binary cubic, and no pencil of its apolar conics meets in four distinct {points}"
    if field == "real" and (point := base_point(t, "complex")):
        return Finding(5, _terms_through(t, point, field), reason)
    return Finding(5, _conic_and_tangent(t, field), reason)


def _terms_through(t: Tensor, point: Vector, field: Field) -> list[Orbit]:
    """The multiple of the cube of a base point that leaves a cubic of complex rank 3, and the terms of that cubic."""
    # The Aronhold invariant is linear along a cube.
    invariant = aronhold(t)
    coefficient = invariant / (invariant - aronhold(less_cube(t, 1, point)))
    return [Orbit.rational(coefficient, point), *split_terms(less_cube(t, coefficient, point), field)]


def _conic_and_tangent(t: Tensor, field: Field) -> list[Orbit]:
    """Five terms for y·(x² + yz) in any coordinates. Taking away a cube of x + βy leaves a cusp, which needs four."""
    x = central_element(t)
    eigenvalue = -x.charpoly()[2] / 3
    nilpotent = x - x**0 * eigenvalue
    tangent = nilpotent * nilpotent
    # The rows of the nilpotent part span x and y, and those of its square span y.
    point = next(p for p in nilpotent.tolist() if any(any(cross(p, q)) for q in tangent.tolist()))
    return [Orbit.rational(1, point), *split_terms(less_cube(t, 1, point), field)]
