"""Products and elimination on arrays of exact numbers. Rational arrays go to FLINT whole."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from exactquiver import limits
from exactquiver.arithmetic.matrix import Array
from exactquiver.exact import ONE, TOO_LARGE, ZERO, Number, Scalar, dot, foresee, is_zero, reciprocal, terms, union
from exactquiver.expressions import NEGATIVE_ZERO

_LARGEST_SHARED_RING = 400  # each term stores an exponent for every generator, so a larger ring slows every product


def negative_zeros(array: Array) -> Array:
    """The mask of the entries that are `NEGATIVE_ZERO`."""
    return np.fromiter((x is NEGATIVE_ZERO for x in array.flat), bool, array.size).reshape(array.shape)


def grid(entries: Iterable[Number], rows: int, columns: int) -> Array:
    require_entries(rows * columns)
    return np.fromiter(entries, object, rows * columns).reshape(rows, columns)


def require_entries(count: float) -> None:
    if count > limits.EXACT_ENTRIES:
        limits.require("EXACT_ENTRIES", count, "Entries in an exact or mp matrix", "Use smaller widths, or float64")


def filled(value: Number, rows: int, columns: int) -> Array:
    require_entries(rows * columns)
    return np.full((rows, columns), value, object)


def identity(size: int) -> Array:
    array = filled(ZERO, size, size)
    np.fill_diagonal(array, ONE)
    return array


def is_rational(array: Array) -> bool:
    return Scalar not in map(type, array.flat)


def to_flint(array: Array) -> fmpq_mat:
    return fmpq_mat(array.shape[0], array.shape[1], array.ravel().tolist())


def from_flint(matrix: fmpq_mat) -> Array:
    return grid(matrix.entries(), matrix.nrows(), matrix.ncols())


def multiply(a: Array, b: Array) -> Array:
    require_entries(a.shape[0] * b.shape[1])
    if is_rational(a) and is_rational(b):
        product = from_flint(to_flint(a) * to_flint(b))
        limits.require("BITS", max(map(fmpq.height_bits, product.flat), default=0), "Bits in a number", TOO_LARGE)
        return product
    count: Any = np.frompyfunc(terms, 1, 1)
    foresee(count(a).sum(0) @ count(b).sum(1))
    rings = {x.ring for array in (a, b) for x in array.flat if isinstance(x, Scalar)}
    members = frozenset().union(*(ring.members for ring in rings))
    mostly_symbols = len(rings) > 1 and 2 * sum(not g.level for g in members) > len(members)
    if mostly_symbols and len(members) <= _LARGEST_SHARED_RING:
        # Every product would join the same symbols' rings, so do it once. Roots belong to one sample, and stay apart.
        ring = union(rings)
        move = np.frompyfunc(
            lambda x: Scalar(ring, x.within(ring), x.denominator) if isinstance(x, Scalar) else x, 1, 1
        )
        a, b = move(a), move(b)
    columns = b.T.tolist()
    return grid((dot(row, column) for row in a.tolist() for column in columns), len(a), len(columns))


def require_elimination(array: Array, weight: float = 1) -> None:
    """Refuse to eliminate in a large rational array. Minors grow to about the rank times the bits of an entry."""
    if array.size > 100:  # a smaller array isn't worth the estimate, for which 500 of the entries are enough
        rank, sample = min(array.shape), array.ravel()[:: 1 + array.size // 500]
        bits = rank * 2 * (4 + sum(map(fmpq.height_bits, sample)) / len(sample))
        limits.require(
            "ELIMINATION", weight * array.size * rank * bits**1.5, "Estimated work of an exact QR", TOO_LARGE
        )


def echelon(array: Array) -> tuple[Array, list[int]]:
    """The non-zero rows of the reduced row echelon form for generic values of the symbols, and its pivot columns."""
    if is_rational(array):
        require_elimination(array, weight=0.01)  # FLINT's elimination is far quicker than our Gram–Schmidt
        reduced, rank = to_flint(array).rref()
        rows = from_flint(reduced)[:rank]
        return rows, [next(j for j, x in enumerate(row) if x) for row in rows]
    rows = array.copy()
    pivots: list[int] = []
    for j in range(rows.shape[1]):
        k = len(pivots)
        by_size = sorted(range(k, len(rows)), key=lambda i: (not isinstance(rows[i, j], fmpq), terms(rows[i, j])))
        found = next((i for i in by_size if not is_zero(rows[i, j])), None)
        if found is None:
            rows[k:, j] = ZERO
            continue
        rows[[k, found]] = rows[[found, k]]
        rows[k, j + 1 :] *= reciprocal(rows[k, j])
        for i in range(len(rows)):
            if i != k and rows[i, j]:
                rows[i, j + 1 :] -= rows[k, j + 1 :] * rows[i, j]
        rows[:, j] = ZERO
        rows[k, j] = ONE
        pivots.append(j)
    return rows[: len(pivots)], pivots
