"""Where two matrices differ: exactly, or beyond a tolerance in a rounded arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from operator import matmul
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from flint import fmpq

from exactquiver.arithmetic.matrix import Array, Matrix
from exactquiver.arithmetic.rounded.matrices import RoundedMatrix
from exactquiver.arithmetic.rounded.watching import ROUNDINGS
from exactquiver.errors import Undecided
from exactquiver.exact import (
    Factor,
    Number,
    Point,
    Scalar,
    descendants,
    enclosed_sign,
    field,
    is_zero,
    marks,
    points,
    symbols,
    to_sympy,
    value_in,
)
from exactquiver.expressions import Undefined, brief


class Difference(NamedTuple):
    """An entry whose two values differ, at `point` if there are symbols."""

    entry: tuple[int, int]
    left: Any
    right: Any
    point: Point


class Domain(NamedTuple):
    """The points that may serve as a witness: they give values to these symbols too, and pass a test."""

    symbols: frozenset[Any]
    contains: Callable[[Point], bool]


Terms = Callable[[], Any]
"""Returns, for each entry of a rounded matrix or for all, the size of the terms that formed it."""


def agree(a: Matrix, b: Matrix, tolerance: Any = None, sizes: Sequence[Matrix] = ()) -> bool:
    """Whether two matrices are equal: if rounded, within `tolerance` times their largest column or the `sizes`'."""
    if not isinstance(a, RoundedMatrix):
        return a.equals(b)
    tolerance = a.arithmetic.tolerance if tolerance is None else tolerance
    with a.arithmetic.working():
        return excess(a - b, tolerance * largest_size([a, b, *sizes], tolerance)) is None


def difference(
    a: Matrix,
    b: Matrix,
    tolerance: Any = None,
    sizes: Sequence[Matrix] = (),
    domain: Domain | None = None,
    terms: Terms | None = None,
) -> Difference | None:
    """A confirmed difference between two matrices of one shape, or None if they are equal. Raises `Undecided`.

    Rounded matrices are equal if each entry is within `tolerance` of its own size, or of its `terms`. They differ
    if an entry is beyond `tolerance` even of their largest column and the `sizes`'.
    """
    if isinstance(a, RoundedMatrix):
        with a.arithmetic.working():
            return _beyond(a, b, a.arithmetic.tolerance if tolerance is None else tolerance, sizes, terms)
    doubt = None
    for (i, j), gap in np.ndenumerate((a - b).array):
        try:
            if not is_zero(gap):
                return _confirmed(
                    _at(a, (i, j)),
                    _at(b, (i, j)),
                    gap,
                    (i, j),
                    domain or avoiding(()),
                )
        except Undecided as error:
            doubt = error
    if doubt:
        raise doubt
    return None


def _at(matrix: Matrix, entry: tuple[int, int]) -> Matrix:
    i, j = entry
    return matrix[i : i + 1, j : j + 1]


def tolerated_scales(matrix: Any, tolerance: Any) -> Any:
    """A rounded matrix's `scales` (or 0), as sizes that `tolerance` may be relative to.

    A scale counts roundings of the arithmetic itself, so after storage in float32 it is 10^8 times its column. A
    tolerance of 1e-6 relative to that would let any two columns agree.
    """
    if matrix.scales is None:
        return 0
    system = matrix.arithmetic
    share = system.epsilon / getattr(system, "resolution", system.epsilon)
    # Nor may a looser tolerance than the arithmetic's own multiply them.
    own = system.tolerance * share**0.75
    return matrix.scales * (min(share, own / tolerance) if tolerance else share)


def column_sizes(matrix: Any, tolerance: Any) -> Any:
    """For each column of a rounded matrix, the size that `tolerance` is relative to."""
    return np.maximum(matrix.arithmetic.norms(matrix.array), tolerated_scales(matrix, tolerance))


def largest_size(matrices: Sequence[Any], tolerance: Any) -> Any:
    return max((column_sizes(matrix, tolerance).max() for matrix in matrices if matrix.array.size), default=0)


def magnitudes(*factors: Any) -> Array:
    """The product of rounded matrices without their signs, which is the size of the terms in each of its entries."""
    return reduce(matmul, (factor.arithmetic.matrix(np.abs(factor.array)) for factor in factors)).array


def crossed(sizes: Array, rows: Array | None = None) -> Array:
    """For each entry, the lesser of the largest in its column and the largest in its row, or in that of `rows`.

    A neuron's weights in and out are rows and columns, so no neuron is measured by the size of another.
    """
    across = (sizes if rows is None else rows).max(1, keepdims=True, initial=0)
    return np.minimum(across, sizes.max(0, keepdims=True, initial=0))


def _beyond(a: Any, b: Any, tolerance: Any, sizes: Sequence[Any], terms: Terms | None) -> Difference | None:
    gap, own = a - b, np.maximum(np.abs(a.array), np.abs(b.array))
    bound = tolerance * crossed(own)
    if excess(gap, bound) is None:
        return None
    largest = largest_size([a, b, *sizes], tolerance)
    if tolerance == a.arithmetic.tolerance:
        # By default a sum that nearly cancelled may show the largest entry's rounding, if half of its digits are left.
        epsilon = a.arithmetic.epsilon
        bound = np.maximum(bound, np.minimum(ROUNDINGS * epsilon * largest, own * epsilon**0.5))
    bound = np.maximum(bound, tolerance * terms()) if terms else bound
    if (small := excess(gap, bound)) is None:
        return None
    if entry := excess(gap, np.maximum(bound, tolerance * largest)):
        return Difference(entry, _at(a, entry).scalar(), _at(b, entry).scalar(), {})
    left, right = (_at(side, small).scalar() for side in (a, b))
    raise Undecided(
        f"entry {small} is {left} on the left and {right} on the right. That is beyond the tolerance for its row or "
        "column, but rounding the larger entries could cause it. Use exact values."
    )


def excess(gap: Matrix, bound: Array | Any) -> tuple[int, int] | None:
    """The largest entry of a rounded matrix that is beyond its bound, if there is one."""
    if not gap.finite():
        raise Undecided('the values overflow. Use to("mp", digits=30).')
    sizes = np.abs(gap.array)
    over = sizes > bound
    if not over.any():
        return None
    i, j = np.argwhere(over)[np.argmax(sizes[over])]
    return int(i), int(j)


def _confirmed(a: Matrix, b: Matrix, gap: Number, entry: tuple[int, int], domain: Domain) -> Difference:
    for point in points(gap, *a.array.flat, *b.array.flat, symbols=domain.symbols | a.symbols() | b.symbols()):
        try:
            left, right = (side.substituted(field(point)).numbers()[0, 0] for side in (a, b))
            if enclosed_sign(left - right) and domain.contains(point):
                return Difference(entry, to_sympy(left), to_sympy(right), point)
        except (Undefined, Undecided):
            continue
    raise Undecided(f"the two sides differ by {brief(to_sympy(gap))}, but no point was found that confirms it.")


def shown(point: Point) -> dict[str, sp.Basic]:
    """A point as a witness has it: by name, in SymPy values."""
    return {name.name: to_sympy(value) if isinstance(value, fmpq) else value for name, value in point.items()}


def divisors(*matrices: Any) -> list[Factor]:
    """The factors of the denominators of exact matrices with symbols, those inside functions included, and marks."""
    entries = [x for m in matrices if m.symbols() for x in (*m.left, *m.right, *m.array.flat)]
    inside = sorted(set().union(*map(descendants, entries)), key=lambda g: g.key)
    numbers = entries + [x for generator in inside for x in generator.arguments]
    return [factor for x in numbers if isinstance(x, Scalar) for factor in x.denominator] + marks(entries)


def avoiding(assumed: Sequence[Factor]) -> Domain:
    """The points at which no assumed factor vanishes."""
    values = [factor.value for factor in dict.fromkeys(assumed)]
    names = frozenset().union(*map(symbols, values))
    return Domain(names, lambda point: not any(is_zero(value_in(field(point), x)) for x in values))
