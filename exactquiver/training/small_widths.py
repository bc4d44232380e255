"""The gradient of a wide radial network, computed in small widths.

At a vertex, every sample's value lies in the span F of the decomposition's isometry α. Every gradient lies in
S = F + Σ Aᵀ·S′, summed over the edges out of the vertex, where A is the edge's matrix and S′ is this space at its
target. If B is an orthonormal basis of S at each vertex, the gradient at W is B·(the gradient at Bᵀ·W·B)·Bᵀ.
"""

from __future__ import annotations

from collections.abc import Callable

from exactquiver.arithmetic import Matrix
from exactquiver.networks import Parameters
from exactquiver.quivers import Dims, Representation, Vertex, decompose

Differentiate = Callable[[Parameters], tuple[Matrix, Parameters]]

# Rough costs, in multiplications within a large product. They only choose between two ways to the same gradient.
_PER_BASIS = 4_000_000  # the Python calls that find one vertex's basis
_PER_NEURON = 100  # the activation and its slope, for one sample
_SLOWER = 40  # a step of QR, or a pass over a matrix, which is not as well tuned as a product


def small_dims(W: Representation) -> Dims:
    quiver, dims, reduced = W.quiver, W.dims, W.reduced_dims
    for i in reversed(quiver.hidden):
        dims[i] = min(dims[i], reduced[i] + sum(dims[k] for k in quiver.outgoing(i)))
    return dims


def is_cheaper(W: Representation, samples: int) -> bool:
    """Whether the small widths save work. The two sweeps take three products on each edge."""
    edges, hidden = W.quiver.edges, W.quiver.hidden
    for_bases = _PER_BASIS * len(hidden)

    def sweeps(n: Dims) -> int:
        return samples * (3 * sum(n[i] * n[j] for j, i in edges) + _PER_NEURON * sum(n[i] for i in hidden))

    n = W.dims
    if sweeps(n) <= for_bases:
        return False
    k = small_dims(W)
    for_bases += sum(n[i] * n[j] * (_SLOWER + 2 * k[i] + 2 * k[j]) for j, i in edges)
    return sweeps(k) + for_bases + _SLOWER * sum(n[i] * k[i] ** 2 for i in hidden) < sweeps(n)


def gradient_in_small_widths(parameters: Parameters, differentiate: Differentiate) -> tuple[Matrix, Parameters]:
    W, shifts = parameters
    n, k = W.dims, small_dims(W)
    alpha = decompose(W).alpha
    B: dict[Vertex, Matrix] = {}

    def pulled(i: Vertex, target: Vertex) -> Matrix:
        return (B[target].T @ W.blocks[i, target] if target in B else W.blocks[i, target]).T

    def lowered(j: Vertex, i: Vertex, block: Matrix) -> Matrix:
        block = block.restricted(B[j]) if j in B else block
        return block.turned(B[i].T) if i in B else block

    def lifted(j: Vertex, i: Vertex, block: Matrix) -> Matrix:
        block = B[i] @ block if i in B else block
        return block @ B[j].T if j in B else block

    with W.system.working():
        for i in reversed(W.quiver.hidden):
            if k[i] < n[i]:
                B[i] = W.system.join([alpha[i], *(pulled(i, target) for target in W.quiver.outgoing(i))], 1).qr().alpha
        value, small = differentiate(Parameters(W.mapped(lowered, k), shifts))
        return value, Parameters(small.weights.mapped(lifted, n), small.shifts)
