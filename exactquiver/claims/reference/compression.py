"""Reduced widths, Gram–Schmidt, Algorithm 1 and the projection Pr."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from exactquiver.claims.reference.networks import Array, Graph, Weights

# The share of a column's length below which what is left of it is rounding. The trials' ranks are far from in doubt.
_DEPENDENT = 1e-11


def identity(size: int, like: Array) -> Array:
    return np.eye(size, dtype=int) + like.flat[0] * 0


def reduced(graph: Graph) -> dict[Any, int]:
    """Definition G.15."""
    dims = dict(graph.dims)
    for i in graph.hidden:
        dims[i] = min(dims[i], sum(dims[j] for j in graph.into(i)))
    return dims


def gram_schmidt(V: Array) -> Array:
    """An orthonormal column for each column of V that is independent of those before it."""
    basis = V[:, :0]
    for column in V.T:
        rest = column
        for _ in range(2):  # the second pass removes the first one's rounding
            rest = rest - basis @ (basis.T @ rest)
        if float(length := np.sqrt(rest @ rest)) > _DEPENDENT * float(np.sqrt(column @ column)):
            basis = np.column_stack([basis, rest / length])
    return basis


def frames(graph: Graph, W: Weights) -> dict[Any, Array]:
    """At each hidden vertex, the orthonormal basis of all that the inputs and biases can reach."""
    alpha: dict[Any, Array] = {}
    for i in graph.hidden:
        alpha[i] = gram_schmidt(np.hstack([W[j, i] @ alpha[j] if j in alpha else W[j, i] for j in graph.into(i)]))
    return alpha


def completed(alpha: Array) -> Array:
    """An orthogonal matrix that begins with these columns."""
    return gram_schmidt(np.hstack([alpha, identity(len(alpha), alpha)]))


def sandwiched(left: Mapping[Any, Array], W: Weights, right: Mapping[Any, Array]) -> Weights:
    """left_i·W·right_j on each edge j → i. A matrix that isn't given is the identity."""
    moved = {(j, i): left[i] @ A if i in left else A for (j, i), A in W.items()}
    return {(j, i): A @ right[j] if j in right else A for (j, i), A in moved.items()}


def transposed(Q: Mapping[Any, Array]) -> dict[Any, Array]:
    return {i: A.T for i, A in Q.items()}


def into_basis(Q: Mapping[Any, Array], W: Weights) -> Weights:
    """Q⁻¹·W for orthogonal Q, or R for the `frames`."""
    return sandwiched(transposed(Q), W, Q)


def out_of_basis(Q: Mapping[Any, Array], W: Weights) -> Weights:
    """Q·W for orthogonal Q, or Q times R padded for the `frames`."""
    return sandwiched(Q, W, transposed(Q))


def projected(W: Weights, dims: Mapping[Any, int]) -> Weights:
    """Definition 4.6: zeros in each bottom left block."""
    result = {edge: A.copy() for edge, A in W.items()}
    for (j, i), A in result.items():
        A[dims[i] :, : dims[j]] *= 0
    return result
