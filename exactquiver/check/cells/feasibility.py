"""Whether some affine functions are all positive at one point.

With the constant's coefficient as one more coordinate, a cell is an open cone, so unbounded cells are no special case.
By Gordan's theorem it has a point, or else a positive combination of its walls is 0. HiGHS proposes one or the other in
floating point, and only exact arithmetic accepts it. A cell that is too thin for doubles is settled by exact pivots.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import gcd
from typing import Any

import numpy as np
from flint import fmpz_mat

from exactquiver.kernel import Row

Point = list[int]
"""A positive denominator, and then the numerators of the inputs."""
Multipliers = dict[int, int]
"""By the number of the wall."""

_SOLVE = 1_500  # operations that take about as long as a call of HiGHS on a tiny problem


def height(wall: Row, point: Point) -> int:
    return sum(c * point[place] for place, c in wall.items())


class Solver:
    def __init__(self, inputs: int, spend: Callable[[int, int], None]) -> None:
        import highspy  # here, since most questions never need it

        self.size, self.spend, self.highs = 1 + inputs, spend, highspy.Highs()
        self.highs.setOptionValue("output_flag", False)
        self.highs.setOptionValue("presolve", "off")  # it costs more than these small problems do
        self.highs.setOptionValue("simplex_iteration_limit", 10_000)  # only a solver that is stuck needs more

    def solve(self, walls: Sequence[Row]) -> Point | Multipliers:
        """A point at which all walls are positive, or else the multipliers that show that there is none."""
        self.spend(_SOLVE + 4 * len(walls) * self.size, 0)
        rows = [[wall.get(place, 0) for place in range(self.size)] for wall in walls]
        proposal, duals = self._proposal(rows)
        point = [int(x * 2**60) for x in proposal]  # 60 bits keep all of a double
        if all(height(wall, point) > 0 for wall in reversed(walls)):
            return point
        tight = [k for k, dual in enumerate(duals) if dual]
        if tight and isinstance(found := self._pivoted(rows, tight), dict):
            return found
        return self._pivoted(rows, list(dict.fromkeys([*tight, *range(len(rows))])))

    def _proposal(self, rows: list[list[int]]) -> tuple[Any, Any]:
        """The point of the unit cube whose least wall is greatest, and each wall's dual value. Both may be wrong."""
        m, n = len(rows), self.size + 1
        entries = np.array([[*(c / top for c in row), -1.0] for row in rows for top in [max(map(abs, row))]])
        cost, bound = np.zeros(n), np.ones(n)
        cost[-1] = -1
        starts, columns = np.arange(0, m * n, n, dtype=np.int32), np.arange(m * n, dtype=np.int32) % n
        by_rows, minimise, continuous = 2, 1, np.zeros(n, np.int32)
        ranges = -bound, bound, np.zeros(m), np.full(m, np.inf)
        self.highs.passModel(
            n, m, m * n, by_rows, minimise, 0.0, cost, *ranges, starts, columns, entries.ravel(), continuous
        )
        self.highs.run()
        solution = self.highs.getSolution()
        point, duals = solution.col_value[:-1], solution.row_dual
        usable = len(point) == self.size and len(duals) == m and all(abs(x) < 2 for x in point)
        return (point, duals) if usable else ([0.0] * self.size, [])

    def _pivoted(self, rows: list[list[int]], order: list[int]) -> Point | Multipliers:
        """The exact answer for the rows in `order`, from the basis that the first of them form.

        The point makes each row of the basis 1. A row that is less takes the place of one of them, and since the least
        number is always chosen (Bland's rule), no basis comes twice.
        """
        identity = [[int(i == j) for j in range(self.size)] for i in range(self.size)]
        bits = max(c.bit_length() for k in order for c in rows[k]) * min(self.size, len(order)) // 4
        while True:
            self.spend(self.size * (len(order) + self.size) * (4 + self.size // 4), bits)
            echelon, scale, _ = fmpz_mat([*(rows[k] for k in order), *identity]).transpose().rref()
            lines = [list(map(int, line)) for line in (echelon if scale > 0 else -echelon).tolist()]
            lines, unit = [line for line in lines if any(line[: len(order)])], abs(int(scale))
            basis = [next(k for k, c in zip(order, line, strict=False) if c) for line in lines]
            columns = list(zip(*lines, strict=True))
            shares = dict(zip(order, columns, strict=False))  # each row in terms of the basis, times `unit`
            for k, share in shares.items():
                if max(share) <= 0:
                    common = gcd(unit, *share)
                    return {k: unit // common} | {j: -c // common for j, c in zip(basis, share, strict=True) if c}
            if all(sum(share) > 0 for share in shares.values()):
                return [sum(column) for column in columns[len(order) :]]
            entering = min(k for k, share in shares.items() if sum(share) < unit)
            leaving = min(j for j, c in zip(basis, shares[entering], strict=True) if c > 0)
            order = list(dict.fromkeys([entering, *(j for j in basis if j != leaving), *order]))
