"""Two matrices of products along paths, side by side, compared column by column."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from exactquiver.arithmetic.comparison import column_sizes, excess
from exactquiver.arithmetic.matrix import Matrix
from exactquiver.arithmetic.rounded import RoundedMatrix

Pair = tuple[Matrix, Matrix]


class Paths:
    """The pair of matrices [A_e·K_e], from a pair of A and a pair of K (None for the identity) for each edge e.

    Rounded columns are divided by the size of the products that formed them. The tolerance is then relative to that
    size, however small or large the weights are, and a long path can't overflow.
    """

    def __init__(self, edges: Sequence[tuple[Pair, Pair | None]], tolerance: Any) -> None:
        self.system = cast(Any, edges[0][0][0].arithmetic)
        self.rounded, self.tolerance = isinstance(edges[0][0][0], RoundedMatrix), tolerance
        self.pair: list[Any] = [self.system.join([A[k] @ K[k] if K else A[k] for A, K in edges], 1) for k in (0, 1)]
        if self.rounded:
            sizes = np.maximum(*(np.concatenate([self._sizes(A[k], K and K[k]) for A, K in edges]) for k in (0, 1)))
            sizes = np.where(sizes > 0, sizes, 1)
            self.pair = [self.system.matrix(side.array / sizes) for side in self.pair]

    def _sizes(self, A: Any, K: Any) -> Any:
        scales = column_sizes(A, self.tolerance)
        return self.system.norms(K.array) * max(scales, default=0) if K else scales

    def are_equal(self, entrywise: bool) -> bool:
        """A pointwise activation can tell a small coordinate from a large one, so it needs each to agree."""
        a, b = self.pair
        if a.shape != b.shape or not self.rounded:
            return a.shape == b.shape and a.equals(b)
        return excess(a - b, self.tolerance * np.abs(a.array) if entrywise else self.tolerance) is None

    def are_congruent(self) -> bool:
        """Whether the two have one Gram matrix."""
        a, b = self.pair
        if not self.rounded:
            return (a.T @ a).equals(b.T @ b)
        # Comparing Gram matrices would resolve only the square root of the tolerance, so compare their factors.
        rows = max(min(a.shape), min(b.shape))
        a, b = (side.qr().R.padded(rows, a.shape[1]) for side in (a, b))
        if excess(a - b, self.tolerance) is None:
            return True
        # After a dependent column, the factors are unique only in an order that takes the longest column first.
        first = a.pivots(self.tolerance)
        order = first + [k for k in range(a.shape[1]) if k not in first]
        a, b = (self.system.matrix(side.array[:, order]).qr().R for side in (a, b))
        return excess(a - b, 2 * self.tolerance) is None

    def spanning(self) -> Pair:
        """Fewer columns, in which any identity between the two holds just when it does in these."""
        stacked, rows = self.system.join(self.pair, 0), self.pair[0].shape[0]
        if self.rounded:
            # What has cancelled is noise, which the next vertex would take at face value.
            stacked = self.system.matrix(stacked.array[:, self.system.norms(stacked.array) > self.tolerance])
        if self.rounded and stacked.shape[1] > stacked.shape[0]:
            stacked = self.system.matrix(stacked.array[:, sorted(stacked.pivots(self.tolerance))])
        basis = stacked if self.rounded else stacked.spanning_columns()
        return basis[:rows, :], basis[rows:, :]
