"""Rational semidefinite matrices that satisfy linear equations, as sums of squares.

The equations are solved exactly first, which often leaves no choice. Otherwise Clarabel suggests values for the free
entries. They are rounded, the other entries follow exactly, and an exact factorisation says whether the guess was good.
Where every solution is singular, rounding leaves the cone, so the common kernel is guessed and added to the equations
(facial reduction). A poor guess can lose a proof, but can't make a false one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactquiver.kernel import Monomial
from exactquiver.prover.rewriting import Budgeted
from exactquiver.prover.squares.linear import ONE, Entry, Row, System
from exactquiver.prover.squares.solver import suggest

Indices = dict[int, list[int]]
"""For each matrix, the rows that are still needed."""

# These are empirical. The solver works to 1e-8, and finds a kernel to about the square root of that.
ZERO, KERNEL_ERROR = 1e-6, 2e-3
DENOMINATORS = (1, 2, 4, 12, 60, 1000, 10**5, 10**8)


class Square(NamedTuple):
    """The term weight·vvᵀ of one matrix."""

    matrix: int
    weight: Fraction
    vector: dict[int, Fraction]


def solve(
    columns: Mapping[Entry, Mapping[Monomial, Fraction]], needed: list[list[int]], search: Budgeted
) -> list[Square] | None:
    """Semidefinite matrices whose entries, as weights of their `columns`, give zero.

    Each list in `needed` numbers some 1×1 matrices, which mustn't all be zero.
    """
    rows: dict[Monomial, Row] = {}
    for entry, column in columns.items():
        for key, coefficient in column.items():
            rows.setdefault(key, {})[entry] = coefficient
    equations, alive = _pruned(list(rows.values()), {(k, i) for k, i, _ in columns}, search)
    if not all(any((k, 0) in alive for k in group) for group in needed):
        return None
    system = System(search)
    scale = {(k, 0, 0): Fraction(1) for k in needed[0] if (k, 0) in alive} | {ONE: Fraction(-1)}
    if not system.extend([*sorted(equations, key=len), scale]):
        return None
    indices: Indices = {}
    for k, i in sorted(alive):
        indices.setdefault(k, []).append(i)
    return _solved(system, indices, needed, search)


def _pruned(rows: list[Row], alive: set[tuple[int, int]], search: Budgeted) -> tuple[list[Row], set[tuple[int, int]]]:
    """Drop what is zero because diagonal entries of one sign add up to zero. This finds the Newton polytope."""
    while True:
        search.spend(sum(map(len, rows)) // 16)
        diagonal = (row for row in rows if all(i == j for _, i, j in row))
        dead = {(k, i) for row in diagonal if len({c > 0 for c in row.values()}) == 1 for k, i, _ in row}
        if not dead:
            return rows, alive
        alive = alive - dead
        rows = [{e: c for e, c in row.items() if e[:2] in alive and e[::2] in alive} for row in rows]
        rows = [row for row in rows if row]


def _entries(indices: Indices) -> Iterator[Entry]:
    return ((k, i, j) for k, kept in indices.items() for j in kept for i in kept if i <= j)


def _solved(system: System, indices: Indices, needed: list[list[int]], search: Budgeted) -> list[Square] | None:
    everything = dict(indices)

    def first(guesses: Iterable[Row]) -> list[Square] | None:
        for guess in guesses:
            squares = _factored(system.values(guess), everything, search)
            if squares is not None and all(any(s.matrix in group for s in squares) for group in needed):
                return squares
        return None

    shortest = True  # The least trace gives a short proof, and the widest margin gives one that survives rounding.
    while True:
        while zeros := [(k, i) for k, kept in indices.items() for i in kept if not system.formula((k, i, i))]:
            if not _restrict(system, indices, [(k, i, {i: Fraction(1)}) for k, i in zeros]):
                return None
        if not all(any(indices.get(k) for k in group) for group in needed):
            return None
        free = [entry for entry in _entries(everything) if entry not in system.solved]
        if (found := first([{}])) or not free:
            return found
        formulas = {entry: system.formula(entry) for entry in _entries(indices)}
        answer = suggest(formulas, {k: len(kept) for k, kept in indices.items() if kept}, free, shortest, search)
        if answer is None or answer.margin < -ZERO * 10:
            return None
        denominators = DENOMINATORS if answer.margin > ZERO else DENOMINATORS[:5]
        if found := first({e: _rounded(x, d) for e, x in zip(free, answer.values, strict=True)} for d in denominators):
            return found
        if not shortest:
            kernels = [(k, *pair) for k, dual in answer.duals.items() for pair in _range(dual, indices[k])]
            if not kernels or not _restrict(system, indices, kernels):
                return None
        shortest = False


def _rounded(x: float, denominator: int) -> Fraction:
    """The nearest simple fraction if it seems to be meant, and otherwise one over the common denominator."""
    near = Fraction(x).limit_denominator(min(denominator, 60))
    return near if abs(near - x) < ZERO * 10 else Fraction(round(x * denominator), denominator)


def _restrict(system: System, indices: Indices, kernels: list[tuple[int, int, dict[int, Fraction]]]) -> bool:
    """Put vectors in the kernels. Each makes one row of its matrix depend on the rest, so that row is dropped."""
    rows = [{(k, min(i, j), max(i, j)): c for j, c in vector.items()} for k, _, vector in kernels for i in indices[k]]
    for k, pivot, _ in kernels:
        indices[k] = [i for i in indices[k] if i != pivot]
    return system.extend(rows)


def _range(dual: np.ndarray, kept: list[int]) -> list[tuple[int, dict[int, Fraction]]]:
    """A rational basis of the range of a dual, if there seems to be one. Each vector has its pivot."""
    values, vectors = np.linalg.eigh(dual)
    rows, pivots = vectors[:, values > KERNEL_ERROR / 10].T.copy(), []
    for r in range(len(rows)):
        pivots.append(int(np.argmax(np.abs(rows[r]).round(3))))
        rows[r] /= rows[r, pivots[r]]
        others = np.arange(len(rows)) != r
        rows[others] -= np.outer(rows[others, pivots[r]], rows[r])
    for denominator, error in (12, KERNEL_ERROR), (100, KERNEL_ERROR / 20), (2000, ZERO / 10):
        exact = [[Fraction(x).limit_denominator(denominator) for x in row] for row in rows.tolist()]
        if np.allclose(np.array(exact, dtype=float).reshape(rows.shape), rows, rtol=0, atol=error):
            pairs = zip(pivots, exact, strict=True)
            return [(kept[p], {i: c for i, c in zip(kept, row, strict=True) if c}) for p, row in pairs]
    return []


def _factored(values: Row, indices: Indices, search: Budgeted) -> list[Square] | None:
    """The exact LDLᵀ factors of the matrices, or None if one is not semidefinite."""
    if any(i == j and c < 0 for (_, i, j), c in values.items()):
        return None
    squares = []
    for k, kept in indices.items():
        rest = {i: {j: values[k, i, j] for j in kept if (k, i, j) in values} for i in kept}
        for i in kept:
            row = {j: c for j, c in rest[i].items() if c}
            if not row:
                continue
            if row.get(i, 0) <= 0:
                return None
            search.spend(len(row) ** 2)
            vector = {j: c / row[i] for j, c in row.items()}
            squares.append(Square(k, row[i], vector))
            for a in row:
                for b in row:
                    if i < a <= b:
                        rest[a][b] = rest[a].get(b, 0) - row[a] * vector[b]
    return squares
