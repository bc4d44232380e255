"""Guesses linear relations among neurons from their values at some points. A guess counts only once it is proved."""

from __future__ import annotations

import random
from collections.abc import Iterator
from math import gcd

import numpy as np
from flint import fmpz_mat, nmod_mat

from exactquiver.kernel import Cells, Row

_LOCAL = 8  # a relation that reads this many neurons, directly or not, is proved on at most 256 cells
_PRIME = 2**61 - 1  # so large that a relation modulo it is seldom an accident


def likely_relations(cells: Cells) -> Iterator[Row]:
    """Rows that seem to be 0 everywhere, and that each read few of the neurons. No two have the same last place."""
    neurons = cells.whole.neurons
    reads = {place: set[int]() for place in range(1 + cells.inputs)}
    for k, (row, _) in neurons.items():
        if row.keys() <= reads.keys() and len(read := {k}.union(*map(reads.__getitem__, row))) <= _LOCAL:
            reads[k] = read
    if all(len(read) < 2 for read in reads.values()):
        return  # affine neurons with different kinks have no relation
    places, values = list(reads), _values(cells, list(reads))
    cells.spend(len(places) * len(values[0]) * (2 + len(places) // 100))
    echelon, rank = nmod_mat([(values[p] % _PRIME).tolist() for p in places], _PRIME).transpose().rref()
    pivots: list[int] = []
    for column, place in enumerate(places):
        if len(pivots) < rank and echelon[len(pivots), column]:
            pivots.append(place)
            continue
        support = [*(p for line, p in enumerate(pivots) if echelon[line, column]), place]
        read = set[int]().union(*map(reads.__getitem__, support))
        # One that reads all the neurons is no easier to prove than the statement itself.
        if place in neurons and len(read) <= min(_LOCAL, len(neurons) - 1):
            cells.spend(len(support) ** 2 * len(values[0]) // 4, max(values[place]).bit_length())
            null, nullity = fmpz_mat([values[p].tolist() for p in support]).transpose().nullspace()
            if nullity:
                relation = {p: int(null[j, 0]) for j, p in enumerate(support)}
                common = gcd(*relation.values())
                yield {p: c // common for p, c in relation.items()}


def _values(cells: Cells, places: list[int]) -> dict[int, np.ndarray]:
    """The values at points of many sizes, each times the point's denominator. A kink shows only between two points."""
    draw, count = random.Random(0), 32 + 3 * len(places)
    values = {0: np.array([1 << draw.randrange(12, 23) for _ in range(count)], object)}
    for k in places[1:]:
        if k <= cells.inputs:
            values[k] = np.array([draw.getrandbits(21) - 2**20 for _ in range(count)], object)
        else:
            row = cells.whole.neurons[k][0]
            cells.spend(count * len(row), max(map(int.bit_length, row.values())))
            values[k] = np.maximum(sum(c * values[p] for p, c in row.items()), 0)
    return values
