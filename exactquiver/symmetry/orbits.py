"""Directions in which the weights can move without changing the function, and the rank of them modulo a prime.

A pair (X, Y) with Da(v)·X·v = Y·a(v) acts by X on the edges into a vertex, and by −Y on the edges out.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from flint import fmpq, nmod_mat

from exactquiver.arithmetic import Jet, Jets, ResidueMatrix
from exactquiver.networks import SOFTMAXES, Network
from exactquiver.quivers import Vertex
from exactquiver.symmetry.fields import PRIME, flattened, shapes, size
from exactquiver.symmetry.freedom import dilation_degree, freedom

Move = tuple[tuple[Vertex, Vertex], Jet]


def softmaxes(net: Network) -> list[Vertex]:
    """The vertices at which adding one number to every coordinate changes nothing."""
    return [i for i, a in net.activations.items() if a in SOFTMAXES and net.weights.dims[i]]


def has_room(net: Network, i: Vertex) -> bool:
    """Whether a vertex rotates, and is wider than its weights in and out can span. A linear one has finer laws."""
    quiver, dims, free = net.weights.quiver, net.weights.dims, freedom(net, i)
    neighbours = sum(dims[j] for j in (*quiver.incoming(i), *quiver.outgoing(i)))
    return free.rotates and not free.linear and dims[i] > neighbours > 0


class Directions:
    """Random directions at one random point, as many as there are weights."""

    def __init__(self, net: Network, dims: Mapping[Vertex, int]) -> None:
        self.net, self.dims, self.quiver, self.count = net, dims, net.weights.quiver, size(net, dims)
        self.system, self.generator = Jets(PRIME), np.random.default_rng(1)
        self.W = {key: self.random(*shape, count=1) for key, shape in shapes(net, dims).items()}

    def random(self, rows: int, columns: int = 1, count: int | None = None) -> Jet:
        return self.system.near(np.empty((count or self.count, rows, columns)), self.generator)

    def rank(self, moves: Iterator[Move]) -> int:
        total: dict[Any, Jet] = {}
        for edge, move in moves:
            total[edge] = total[edge] + move if edge in total else move
        return ResidueMatrix(flattened(total, self.count), PRIME).shuffled().rank() if total and self.count else 0

    def outer(self, i: Vertex, u: Jet, w: Jet) -> Iterator[Move]:
        """X = Y = u·wᵀ."""
        yield from (((j, i), u @ (w.T @ self.W[j, i])) for j in self.quiver.incoming(i))
        yield from (((i, k), -(self.W[i, k] @ u) @ w.T) for k in self.quiver.outgoing(i))

    def diagonal(self, i: Vertex, u: Jet, degree: fmpq) -> Iterator[Move]:
        yield from (((j, i), self.W[j, i] * u) for j in self.quiver.incoming(i))
        yield from (((i, k), self.W[i, k] * (u.T * self.system.number(-degree))) for k in self.quiver.outgoing(i))

    def symmetric(self) -> Iterator[Move]:
        """Those that are gradients, each of a conservation law."""
        for i in self.quiver.hidden:
            free, u = freedom(self.net, i), self.random(self.dims[i])
            if free.linear:
                yield from self.outer(i, u, u)
            elif free.degree is not None:
                yield from self.diagonal(i, u, free.degree)
            elif free.rotates and (degree := dilation_degree(self.net, i)) is not None:
                yield from self.diagonal(i, self.random(1), degree)
        for i in softmaxes(self.net):
            ones = self.system.ones(self.dims[i], 1)
            yield from (((j, i), ones @ self.random(1, self.dims[j])) for j in self.quiver.incoming(i))

    def conserved(self) -> Iterator[Move]:
        """The gradients of all laws. Those of a span are the changes that are orthogonal to it."""
        yield from self.symmetric()
        for i in filter(lambda i: has_room(self.net, i), self.quiver.hidden):
            into = {(j, i): self.W[j, i] for j in self.quiver.incoming(i)}
            out = {(i, k): self.W[i, k].T for k in self.quiver.outgoing(i)}
            spanning = self.system.join([*into.values(), *out.values()], 1).T.parts[0][0]
            basis, nullity = nmod_mat(spanning.tolist(), PRIME).nullspace()
            normals = self.system.of(np.array([[[fmpq(int(x)) for x in row[:nullity]] for row in basis.tolist()]]))
            yield from ((edge, normals @ self.random(nullity, w.shape[1])) for edge, w in into.items())
            yield from ((edge, (normals @ self.random(nullity, w.shape[1])).T) for edge, w in out.items())

    def orbit(self) -> Iterator[Move]:
        yield from self.symmetric()
        for i in self.quiver.hidden:
            free, targets = freedom(self.net, i), self.quiver.outgoing(i)
            if free.rotates:
                u, w = self.random(self.dims[i]), self.random(self.dims[i])
                yield from self.outer(i, u, w)
                yield from self.outer(i, -w, u)
            for j in self.quiver.incoming(i):
                # What a source adds at a linear vertex, its own edges to the next vertices can take back.
                if free.linear and all((j, k) in self.W for k in targets) and _is_identity(self.net, i):
                    u, w = self.random(self.dims[i]), self.random(1, self.dims[j])
                    yield (j, i), u @ w
                    yield from (((j, k), -(self.W[i, k] @ u) @ w) for k in targets)


def _is_identity(net: Network, i: Vertex) -> bool:
    return getattr(net.activations[i], "name", None) == "identity"
