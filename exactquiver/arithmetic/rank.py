"""The rank of a rounded matrix, however its rows and columns are scaled.

A length can't tell a small neuron from the rounding of a large one. Gaussian elimination can, entry by entry: what is
left of an entry is noise only if rounding the entries that formed it could have left as much.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from exactquiver.arithmetic.matrix import Array


def without_noise(
    array: Array, sizes: Array, level: Any, ceilings: Array, rounded: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """L with independent columns, and U in echelon form with positive pivots, such that L·U is `array` up to noise.

    An entry of `array` may be off by `level` times its entry of `sizes`. Nothing above its column's ceiling is noise.
    `rounded` drops what an operation adds to an array besides its values.
    """
    rest, sizes, zeros = array.copy(), sizes.copy(), rounded(sizes * 0)
    L, U = zeros.copy(), zeros.copy()
    X, Y = zeros.copy(), zeros.copy()  # each column in terms of the pivot columns, and each row of the pivot rows
    rows: list[int] = []
    columns: list[int] = []
    for j, ceiling in enumerate(ceilings):
        k, left = len(rows), np.abs(rest[:, j])
        small = np.flatnonzero((left > 0) & (left <= ceiling))
        if small.size:
            # To first order, errors E in the array change what is left of this column by [-Y I]·E·[-X; 1].
            reach = sizes[:, j] + sizes[:, columns] @ np.abs(X[:k, j])
            noise = level * (reach[small] + np.abs(Y[small, :k]) @ reach[rows])
            cleared = small[left[small] <= noise]
            left[cleared] = rest[cleared, j] = zeros[cleared, j]
        if not (left > 0).any():
            continue
        i = int(np.argmax(left))
        column, row = rounded(rest[:, j : j + 1] / rest[i, j]), rest[i : i + 1, j:].copy()
        sign = 1 if rest[i, j] > 0 else -1
        L[:, k : k + 1], U[k : k + 1, j:] = sign * column, sign * row
        removed = column * row
        rest[:, j:], sizes[:, j:] = rounded(rest[:, j:] - removed), rounded(sizes[:, j:] + np.abs(removed))
        rest[i] = zeros[i]
        X[k, j:] = rounded(row / row[0, 0])[0]
        X[:k, j:] = rounded(X[:k, j:] - X[:k, j : j + 1] * X[k, j:])
        Y[:, :k], Y[:, k : k + 1] = rounded(Y[:, :k] - column * Y[i, :k]), column
        rows.append(i)
        columns.append(j)
    return L[:, : len(rows)], U[: len(rows)]
