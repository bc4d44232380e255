"""The call to Clarabel, which works in floating point and only makes suggestions."""

from __future__ import annotations

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from exactquiver.prover.rewriting import Budgeted
from exactquiver.prover.squares.linear import ONE, Entry, Row

LARGEST = 10**100
"""A coefficient past this is of no use in floating point, and may not even convert."""


class Suggestion(NamedTuple):
    """Values of the free entries, the least eigenvalue there, and dual matrices whose traces add up to at most 1."""

    values: list[float]
    margin: float
    duals: dict[int, np.ndarray]


def suggest(
    formulas: dict[Entry, Row], sizes: dict[int, int], free: list[Entry], shortest: bool, search: Budgeted
) -> Suggestion | None:
    """Free entries that make the matrices semidefinite, with the least trace or else the greatest least eigenvalue.

    `formulas` lists each matrix's upper triangle, column by column.
    """
    counts = [n * (n + 1) // 2 for n in sizes.values()]
    # A step of the solver factors a dense matrix for each cone, of the size of its triangle.
    search.spend(1000 + 20 * len(formulas) + sum(count**3 for count in counts) // 1000)
    if any(abs(c) > LARGEST for formula in formulas.values() for c in formula.values()):
        return None
    import clarabel
    from scipy import sparse

    place = {entry: k for k, entry in enumerate(free)}
    margin, last = len(free), len(formulas)
    bounds, cost, items = np.zeros(last + 1), np.zeros(margin + 1), [(1.0, last, margin)]
    bounds[last], cost[margin] = (0, 0) if shortest else (1, -1)
    for row, ((_, i, j), formula) in enumerate(formulas.items()):
        scale = 1 if i == j else 2**0.5
        for entry, c in formula.items():
            if entry == ONE:
                bounds[row] = scale * float(c)
            else:
                items.append((-scale * float(c), row, place[entry]))
                cost[place[entry]] += float(c) if shortest and i == j else 0
        if i == j and not shortest:
            items.append((1.0, row, margin))
    data, rows, columns = zip(*items, strict=True)
    constraints = sparse.csc_matrix((data, (rows, columns)), shape=(last + 1, margin + 1))
    cones = [clarabel.PSDTriangleConeT(n) if n > 1 else clarabel.NonnegativeConeT(1) for n in sizes.values()]
    cones.append(clarabel.ZeroConeT(1) if shortest else clarabel.NonnegativeConeT(1))
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_iter, settings.max_threads = False, 40, 1
    settings.chordal_decomposition_enable = False  # it would fill in the duals arbitrarily
    quadratic = sparse.csc_matrix((margin + 1, margin + 1))
    solution = clarabel.DefaultSolver(quadratic, cost, constraints, bounds, cones, settings).solve()
    x, z = np.array(solution.x), np.array(solution.z)
    if "PrimalInfeasible" in str(solution.status) or not (np.isfinite(x).all() and np.isfinite(z).all()):
        return None
    duals = {}
    for (k, n), count, end in zip(sizes.items(), counts, accumulate(counts), strict=True):
        lower = np.zeros((n, n))
        lower[np.tril_indices(n)] = z[end - count : end]
        duals[k] = (lower + lower.T) / np.where(np.eye(n), 2, 2**0.5)
    return Suggestion(x[:-1].tolist(), float(x[-1]), duals)
