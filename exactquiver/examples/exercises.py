"""Decompositions to find by hand. The answer is drawn first, and the weights are multiplied out from it."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping
from typing import Any

import sympy as sp

from exactquiver import limits
from exactquiver.arithmetic import is_list, is_whole
from exactquiver.display import Document, Paragraph, Typeset
from exactquiver.errors import Error, require_type
from exactquiver.examples.marking import mark
from exactquiver.frozen import Immutable
from exactquiver.quivers import Decomposition, Representation, Vertex, decompose, read_seed
from exactquiver.verdict import Verdict

_ORTHOGONAL = (
    sp.Matrix([[3, -4], [4, 3]]) / 5,
    sp.Matrix([[1, 2, 2], [2, 1, -2], [2, -2, 1]]) / 3,
    sp.Matrix([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]]) / 2,
)


class Exercise(Immutable, Typeset):
    """The task of finding W = Q·R + U for some exact `weights`: those of `exercise`, or your own.

    >>> task = Exercise(Representation.from_layers([[[3], [4]], [[1, 2]]], bias=False))
    >>> task.check([["3/5", "-4/5"], ["4/5", "3/5"]], [[[5]], [["11/5"]]]).status
    'proved'
    """

    def __init__(self, weights: Representation) -> None:
        require_type(weights, Representation, "the weights of an exercise")
        if weights.arithmetic != "exact":
            raise Error('the weights of an exercise are exact numbers, such as 2 or "3/5", with no floats or symbols.')
        if not weights.quiver.hidden or 0 in weights.widths:
            raise Error("an exercise needs a hidden layer and widths of 1 or more, such as (1, 3, 1).")
        self.weights = weights
        self._Q: Mapping[Vertex, sp.Matrix] = {}

    def check(self, Q: Any, R: Any = (), U: Any = None) -> Verdict:
        """Whether an answer is a valid factorisation. If not, the verdict points to its first mistake.

        Q is a matrix for each hidden vertex, and R and U have a layer for each vertex with incoming edges. Each is a
        list, a dictionary by vertex, or the library's own value. A single Q may stand alone. Rows and columns are
        counted from 1. An answer with floats is at best "supported". A `Decomposition` stands for all three.
        """
        if isinstance(Q, Decomposition):
            Q, R, U = Q.Q, Q.R, Q.U
        if isinstance(R, tuple) and not R:
            raise Error("an answer is Q and R, as in check(Q, R), or a Decomposition.")
        return mark(self.weights, Q, R, U)

    def solution(self) -> Decomposition:
        """One right answer. For the weights of `exercise`, all its entries are rational."""
        found = decompose(self.weights)
        # R and U don't depend on how Q is completed, and the completion of `decompose` may have square roots.
        return Decomposition(self._Q, found.R, found.U) if self._Q else found

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Exercise) and self.weights == other.weights

    def __hash__(self) -> int:
        return hash(self.weights)

    def document(self) -> Document:
        task = f"Find an orthogonal Q, an upper triangular R of widths {self.weights.truncated().widths}, and U"
        return [Paragraph(f"{task}, with W = Q·R + U."), self.weights.document()]


def exercise(seed: int = 0, widths: Any = (1, 3, 1), bias: bool = True) -> Exercise:
    """A chain of whole-number weights that has a rational Q and R. A seed gives the same one on every run.

    >>> task = exercise(seed=1)
    >>> answer = task.solution()
    >>> task.check(answer.Q, answer.R, answer.U).status
    'proved'
    """
    if is_list(widths):
        limits.require("EXERCISE_NEURONS", sum(map(int, filter(is_whole, widths))), "Neurons in an exercise")
    blank = Exercise(Representation.zeros(widths, bias)).weights
    n, m, first = blank.dims, blank.reduced_dims, int(bool(bias))
    draw = random.Random(str(read_seed(seed)))  # as text, since a number's sign would be dropped
    Q = {0: sp.eye(n[0])} | {i: _orthogonal(n[i], draw) for i in blank.quiver.hidden}
    layers = []
    for i in blank.quiver.hidden:
        before = sp.diag(sp.eye(first), Q[i - 1])
        T = sp.Matrix([[_entry(r, c, first + m[i - 1], draw) for c in range(before.cols)] for r in range(n[i])])
        layers.append(_whole_columns(Q[i]) * T * _whole_columns(before).T)
    columns = range(first + blank.widths[-2])
    layers.append([[draw.choice((-3, -2, -1, 1, 2, 3)) for _ in columns] for _ in range(blank.widths[-1])])
    task = Exercise(Representation.from_layers(layers, bias))
    task._Q = {i: Q[i] for i in blank.quiver.hidden}
    return task


def _entry(row: int, column: int, reached: int, draw: random.Random) -> int:
    """An entry of a layer in the interpolating space, whose first `reached` columns are triangular."""
    if column >= reached or row < column:
        return draw.choice((-1, 0, 1))
    return draw.choice((1, 2)) if row == column else 0


def _orthogonal(size: int, draw: random.Random) -> sp.Matrix:
    """Blocks with small denominators along the diagonal, with rows and columns shuffled and signs changed."""
    blocks, left = [], size
    while left:
        fitting = [block for block in _ORTHOGONAL if block.rows <= left and block.rows != left - 1]
        blocks.append(draw.choice(fitting) if fitting else sp.eye(1))
        left -= blocks[-1].rows
    shuffled = sp.diag(*blocks).extract(draw.sample(range(size), size), draw.sample(range(size), size))
    left_signs, right_signs = (sp.diag(*draw.choices((-1, 1), k=size)) for _ in range(2))
    return left_signs * shuffled * right_signs


def _whole_columns(matrix: sp.Matrix) -> sp.Matrix:
    return matrix * sp.diag(*(math.lcm(*(x.q for x in matrix.col(c))) for c in range(matrix.cols)))
