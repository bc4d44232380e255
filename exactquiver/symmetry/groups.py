"""The group of changes at hidden vertices that keep a network's function, whatever its weights are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from exactquiver import limits
from exactquiver.arithmetic import Matrix, read_count, read_matrix
from exactquiver.display import Boxed, Document, Paragraph, Row, Section
from exactquiver.errors import require_type
from exactquiver.guard import guarded
from exactquiver.networks import Network
from exactquiver.quivers import Vertex
from exactquiver.symmetry.freedom import dilation_degree, freedom


class Group(NamedTuple):
    """The group at one vertex: its `continuous` part, of this `dimension`, and the `finite` changes beside it."""

    continuous: str
    dimension: int
    finite: tuple[str, ...]

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.continuous, *self.finite))) or "none"


@dataclass(frozen=True, repr=False)
class Symmetries(Boxed):
    """The `groups` at the hidden vertices of a `network`. They are those that are known, and there may be more."""

    network: Network
    groups: Mapping[Vertex, Group]

    @property
    def dimension(self) -> int:
        """That of the product of the groups."""
        return sum(group.dimension for group in self.groups.values())

    @guarded
    def moved(self, seed: int = 0) -> Network:
        """The network after a random element of the group, with rational entries. It computes the same function."""
        W, random = self.network.weights, np.random.default_rng(read_count(seed, "the seed", 0))
        limits.require("MOVED_WIDTH", max([0, *(W.dims[i] for i in self.groups)]), "Neurons", "Use smaller widths")
        pairs = {i: _element(self.network, i, random) for i in self.groups if W.dims[i]}

        def converted(matrix: fmpq_mat) -> Matrix:
            return W.system.convert(read_matrix([list(map(str, row)) for row in matrix.tolist()], "a move").matrix)

        with W.system.working():
            into = {i: converted(before) for i, (before, _) in pairs.items()}
            back = {i: converted(after.inv()) for i, (_, after) in pairs.items()}

            def change(j: Vertex, i: Vertex, block: Matrix) -> Matrix:
                block = into[i] @ block if i in into else block
                return block @ back[j] if j in back else block

            return self.network.with_weights(W.mapped(change))

    def document(self) -> Document:
        rows = [Row(f"vertex {i}", str(group)) for i, group in self.groups.items()]
        return Section(Paragraph(f"Symmetries found: a group of dimension {self.dimension}"), rows)


def _group(net: Network, i: Vertex) -> Group:
    free, n = freedom(net, i), net.weights.dims[i]
    if not n:
        return Group("", 0, ())
    if free.linear:
        return Group(f"GL({n})", n * n, ())
    if free.rotates:
        dilates = dilation_degree(net, i) is not None
        return Group(f"O({n})" + " and one positive scaling" * dilates, n * (n - 1) // 2 + dilates, ())
    scales = free.degree is not None
    finite = ("permutations",) * (free.permutes and n > 1) + ("a sign for each neuron",) * (free.parity is not None)
    return Group("a positive scaling of each neuron" * scales, n * scales, finite)


def _element(net: Network, i: Vertex, random: np.random.Generator) -> tuple[fmpq_mat, fmpq_mat]:
    """Matrices X and Y with a(X·v) = Y·a(v)."""
    free, n = freedom(net, i), net.weights.dims[i]

    def matrix(array: np.ndarray) -> fmpq_mat:
        return fmpq_mat(array.tolist())

    def scaling(degree: fmpq | None) -> tuple[fmpq, fmpq]:
        if degree is None:
            return fmpq(1), fmpq(1)
        # Near 1 if the powers are high, so that rounded weights stay in range.
        step = fmpq(int(random.integers(1, 5)), 4 * max(abs(int(degree.p)), int(degree.q)))
        return (1 + step) ** int(degree.q), (1 + step) ** int(degree.p)

    X = Y = one = matrix(np.eye(n, dtype=int))
    if free.rotates:  # Cayley's transform of an antisymmetric matrix is a rotation
        upper = np.triu(random.integers(-2, 3, (n, n)), 1)
        X = Y = (one + matrix(upper - upper.T)).solve(one - matrix(upper - upper.T))
        before, after = scaling(dilation_degree(net, i))
        X, Y = X * before, Y * after
    if free.permutes:
        order = matrix(np.eye(n, dtype=int)[random.permutation(n)])
        X, Y = order * X, order * Y
    ins, outs = fmpq_mat(n, n), fmpq_mat(n, n)
    for k in range(n):
        sign = 1 if free.parity is None else int(random.choice([-1, 1]))
        before, after = scaling(free.degree)
        ins[k, k], outs[k, k] = before * sign, after * sign ** int(free.parity or 0)
    return ins * X, outs * Y


@guarded
def symmetries(net: Network) -> Symmetries:
    """The changes at hidden vertices that the activations allow, which keep the function for all weights.

    >>> import exactquiver as eq
    >>> found = symmetries(eq.Network(eq.Representation.random((1, 6, 7, 1)), eq.Radial("squash")))
    >>> found.dimension, str(found.groups[1])
    (36, 'O(6)')
    """
    require_type(net, Network, "the network")
    return Symmetries(net, MappingProxyType({i: _group(net, i) for i in net.weights.quiver.hidden}))
