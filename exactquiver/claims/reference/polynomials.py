"""Polynomial networks, by evaluating them at points. Nothing is expanded."""

from collections.abc import Sequence
from itertools import pairwise, product
from math import prod

import numpy as np

from exactquiver.claims.reference.descent import slope
from exactquiver.claims.reference.networks import Array


def outputs(layers: Sequence[Array], degrees: Sequence[int], X: Array) -> Array:
    for layer, degree in zip(layers, (*degrees, 1), strict=True):
        X = (layer @ X) ** degree
    return X


def monomials(variables: int, degree: int) -> list[tuple[int, ...]]:
    """The exponents, in descending lexicographic order."""
    return [powers for powers in product(range(degree, -1, -1), repeat=variables) if sum(powers) == degree]


def dimension(widths: Sequence[int], degrees: Sequence[int]) -> int:
    """The numerical rank, at random weights, of the derivative of the outputs at more points than determine them."""
    draw = np.random.default_rng(0).normal
    X = draw(size=(widths[0], 3 * len(monomials(widths[0], prod(degrees)))))
    layers = [draw(size=(n, m)) / m**0.5 for m, n in pairwise(widths)]

    def along(moves: list[Array]) -> Array:
        return slope(lambda e: outputs([A + e * D for A, D in zip(layers, moves, strict=True)], degrees, X), X).ravel()

    rows = [along([draw(size=A.shape) for A in layers]) for _ in range(2 * sum(A.size for A in layers))]
    return int(np.linalg.matrix_rank(np.array(rows)))
