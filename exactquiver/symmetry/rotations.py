"""Orthogonal and linear changes of basis that take one network's weights towards another's."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from exactquiver.arithmetic import FLOAT64, Matrix
from exactquiver.quivers import Representation, Vertex
from exactquiver.symmetry import rows

Pair = tuple[Matrix, Matrix]


def rotations(A: Representation, B: Representation, vertices: Sequence[Vertex], linear: Collection[Vertex]) -> Any:
    """A matrix and its inverse at each of the vertices: orthogonal, except at the `linear` ones.

    Each vertex gets two frames that should correspond. They grow along the edges in both directions, from the vertices
    that don't move, so a direction that is still unknown never disturbs a known one.
    """
    quiver, system, dims = A.quiver, A.system, A.dims
    frames = {i: (system.zeros(dims[i], 0),) * 2 for i in vertices}

    def across(pair: Pair, j: Vertex) -> Pair:
        return (pair[0] @ frames[j][0], pair[1] @ frames[j][1]) if j in frames else pair

    known = -1
    while known < (known := sum(frame.shape[1] for frame, _ in frames.values())):
        for i in vertices:
            parts = [across((A.blocks[j, i], B.blocks[j, i]), j) for j in quiver.incoming(i)]
            if known and not linear:  # the transposes correspond only under orthogonal matrices
                parts += [across((A.blocks[i, k].T, B.blocks[i, k].T), k) for k in quiver.outgoing(i)]
            X, Y = (system.join(side, 1) for side in zip(*parts, strict=True))
            frames[i] = (i in linear and _solved(X, Y)) or _procrustes(X, Y)
    pairs = {}
    for i, (ours, theirs) in frames.items():
        rest = (theirs.qr().alpha if i in linear else theirs).complement()[0]
        G = theirs @ ours.T + rest @ ours.complement()[0].T
        if (inverse := G.inverse() if i in linear else G.T) is not None:
            pairs[i] = G, inverse
    return pairs


def _solved(X: Matrix, Y: Matrix) -> Pair | None:
    """An orthonormal basis of X's columns, and its image under the least squares map to Y, if that is one to one."""
    alpha, R = X.qr(minimal=True)[:2]
    if not R.shape[0]:
        return None
    beta, S = R.T.qr()[:2]
    if (inverse := S.inverse()) is None:
        return None
    image = Y @ beta @ inverse.T
    return (alpha, image) if image.qr(minimal=True).R.shape[0] == R.shape[0] else None


def _procrustes(X: Matrix, Y: Matrix) -> Pair:
    """Orthonormal frames, such that the isometry from the first to the second takes X nearest to Y."""
    system = X.arithmetic
    if X.array.dtype == object and system.agree(X.T @ X, Y.T @ Y):
        ours, theirs = (side.qr(minimal=True).alpha for side in (X, Y))
        rank = min(ours.shape[1], theirs.shape[1])
        return ours[:, :rank], theirs[:, :rank]
    x, y = (rows.doubles(rows.entries(side)) for side in (X, Y))
    x, y = (side / (np.abs(side).max(initial=0) or 1) for side in (x, y))
    U, sizes, Vt = np.linalg.svd(y @ x.T)
    # The singular values are squares of lengths, and one below the weights' resolution is noise.
    rank = int((sizes > sizes.max(initial=0) * getattr(system, "resolution", FLOAT64.epsilon) * len(sizes)).sum())
    return _orthonormal(system, Vt.T[:, :rank]), _orthonormal(system, U[:, :rank])


def _orthonormal(system: Any, columns: Any) -> Matrix:
    """Columns that are orthonormal to a double's precision, made so in the arithmetic.

    Reflections do that without square roots, so rational weights stay rational.
    """
    target = system.convert(FLOAT64.matrix(columns))
    if target.array.dtype != object:
        return target
    G = system.identity(len(columns))
    for k in range(columns.shape[1]):
        near = rows.doubles(rows.entries(G[:, k : k + 1]))
        # Of the two reflections, to the column and to its negative, take the one whose normal is long.
        flip = (near.T @ columns[:, k : k + 1]).item() > 0
        v = system.convert(FLOAT64.matrix(near + columns[:, k : k + 1] * (1 if flip else -1)))
        step = v @ (v.T @ G * v.dot(v).inverse())
        G = G - step - step
        if flip:
            G = system.join([G[:, :k], -G[:, k : k + 1], G[:, k + 1 :]], 1)
    return G[:, : columns.shape[1]]
