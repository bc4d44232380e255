"""The rank of a rounded matrix, however its rows and columns are scaled.

A length can't tell a small neuron from the rounding of a large one. Gaussian elimination can, entry by entry: what is
left of an entry is noise only if rounding the entries that formed it could have left as much.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from exactquiver.arithmetic.matrix import Array

_BATCH = 16  # dependent columns tend to come in runs, and one product serves a run


def without_noise(
    array: Array, sizes: Array, level: Any, ceilings: Array, rounded: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """L with independent columns, and U in echelon form with positive pivots, such that L·U is `array` up to noise.

    An entry of `array` may be off by `level` times its entry of `sizes`. Nothing above its column's ceiling is noise.
    `rounded` drops what an operation adds to an array besides its values.
    """
    # Each step reads and writes whole columns, so they are stored one after another.
    rest, zeros = np.array(array, order="F"), rounded(sizes * 0)
    L, U = np.array(zeros, order="F"), zeros.copy()
    X, Y = zeros.copy(), L.copy("F")  # each column in terms of the pivot columns, and each row of the pivot rows
    rows: list[int] = []
    columns: list[int] = []
    noise, stop = L.copy("F"), 0  # the noise is known for the columns before `stop`, until the next pivot
    for j in range(array.shape[1]):
        k, left = len(rows), np.abs(rest[:, j])
        small = (left > 0) & (left <= ceilings[j])
        if small.any():
            if j >= stop:
                # To first order, errors E in the array change what is left of a column by [-Y I]·E·[-X; 1].
                stop = j + _BATCH
                x = np.abs(X[:k, j:stop])
                own = np.abs(L[:, :k]) @ (np.abs(U[:k, j:stop]) + np.abs(U[:k, columns]) @ x)
                reach = sizes[:, j:stop] + sizes[:, columns] @ x + own
                noise[:, j:stop] = level * (reach + np.abs(Y[:, :k]) @ reach[rows])
            cleared = small & (left <= noise[:, j])
            left[cleared] = rest[cleared, j] = zeros[cleared, j]
        i = int(np.argmax(left))
        if not left[i] > 0:
            continue
        column, row = rounded(rest[:, j : j + 1] / rest[i, j]), rest[i : i + 1, j:].copy()
        sign = 1 if rest[i, j] > 0 else -1
        L[:, k : k + 1], U[k : k + 1, j:] = sign * column, sign * row
        rest[:, j:] = rounded(rest[:, j:] - (row.T @ column.T).T)
        rest[i] = zeros[i]
        X[k, j:] = rounded(row / row[0, 0])[0]
        X[:k, j:] = rounded(X[:k, j:] - X[:k, j : j + 1] @ X[k : k + 1, j:])
        Y[:, :k], Y[:, k : k + 1] = rounded(Y[:, :k] - (Y[i : i + 1, :k].T @ column.T).T), column
        rows.append(i)
        columns.append(j)
        stop = 0
    return L[:, : len(rows)], U[: len(rows)]
