"""Householder QR with row pivoting, on arrays of floats or of high-precision numbers."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from exactquiver.arithmetic.matrix import Array


class Reflections:
    """Reflections that bring `array` to the echelon form `rows`, with positive pivots.

    Each reflects a column onto its largest entry. Any other choice could mix a large row into the small ones, whose
    digits would be lost. `norms` gives the lengths of columns, and `rounded` drops what an operation adds to an array
    besides its values.
    """

    def __init__(self, array: Array, norms: Callable[[Array], Array], rounded: Callable[[Array], Array]) -> None:
        self.rounded = rounded
        self.steps: list[tuple[int, Array]] = []  # the row that was swapped in, and the mirror's normal
        self.flipped: list[int] = []
        self.rows = rows = array.copy()
        for j in range(array.shape[1]):
            k = len(self.steps)
            column = rows[k:, j : j + 1]
            length = norms(column)[0]
            if length > 0:
                largest = k + int(np.argmax(np.abs(column)))
                rows[[k, largest]] = rows[[largest, k]]
                normal = rounded(column / length)
                negative = normal[0, 0] < 0
                normal[0, 0] += -1 if negative else 1
                normal = rounded(normal / norms(normal))
                self.steps.append((largest, normal))
                rows[k:, j + 1 :] = self._reflect(normal, rows[k:, j + 1 :])
                if not negative:
                    self.flipped.append(k)
                    rows[k] = -rows[k]
                rows[k, j] = length
                k += 1
            rows[k:, j] = length * 0

    def _reflect(self, normal: Array, block: Array) -> Array:
        return self.rounded(block - normal * (2 * (normal.T @ block)))

    def applied_to(self, block: Array) -> Array:
        """Q·block, where array = Q·rows."""
        block = block.copy()
        block[self.flipped] = np.negative(block[self.flipped])
        for k, (largest, normal) in reversed(list(enumerate(self.steps))):
            block[k:] = self._reflect(normal, block[k:])
            block[[k, largest]] = block[[largest, k]]
        return block
