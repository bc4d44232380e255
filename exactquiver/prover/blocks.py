"""Block matrices of formulas: where to cut, and their sums, products and transposes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import sympy as sp

from exactquiver import limits
from exactquiver.errors import Error
from exactquiver.expressions import brief
from exactquiver.prover.equations import shape

Cut = tuple[sp.Expr, ...]
"""The sizes of the blocks along one side."""
Entry = tuple[tuple[int, str], ...]
"""A sum of products, each with its sign. The empty sum is a zero block."""
Grid = dict[tuple[int, int], Entry]


def parts(expression: sp.Expr) -> list[list[sp.Expr]]:
    """The blocks of a block matrix, the entries of an explicit one, and otherwise nothing."""
    if isinstance(expression, sp.BlockMatrix):
        return expression.blocks.tolist()
    return expression.tolist() if isinstance(expression, sp.MatrixBase) and all(expression.shape) else []


class Cuts:
    """Chooses the cuts. A poor choice can lose a proof, but can't make a false one."""

    def __init__(self, expressions: Iterable[sp.Expr]) -> None:
        self.usual: dict[sp.Expr, Cut] = {}
        for expression in expressions:
            for node in sp.postorder_traversal(expression):
                for axis in (0, 1) if isinstance(node, sp.BlockMatrix | sp.MatrixBase) else ():
                    if len(cut := self._own(node, axis)) > 1:
                        self.usual.setdefault(shape(node)[axis], cut)

    def common(self, *sides: tuple[sp.Expr, int]) -> Cut:
        """One cut for the rows (axis 0) or columns (axis 1) of several matrices."""
        size = shape(sides[0][0])[sides[0][1]]
        if size == 1:
            return (size,)
        cuts = (cut for side, axis in sides if sum(cut := self._own(side, axis)) == size)
        cut = max(cuts, key=len, default=()) or self.usual.get(size, (size,))
        limits.require("GOAL_BLOCKS", len(cut), "Blocks along one side of a matrix")
        return cut

    def _own(self, e: sp.Expr, axis: int) -> Cut:
        if lines := parts(e):
            across = zip(*lines, strict=True) if axis else lines
            return tuple(size for line in across for size in self.common(*((part, axis) for part in line)))
        if isinstance(e, sp.Transpose | sp.Adjoint | sp.MatPow):
            flipped = not isinstance(e, sp.MatPow) or e.exp.is_negative
            return self._own(e.args[0], 1 - axis if flipped else axis)
        if isinstance(e, sp.MatAdd):
            return max((self._own(term, axis) for term in e.args), key=len)
        if isinstance(e, sp.MatMul):
            return self._own([factor for factor in e.args if factor.is_Matrix][-axis], axis)
        return ()


def shared_out(cut: Cut, sizes: Sequence[sp.Expr], matrix: sp.Expr) -> list[tuple[int, Cut]]:
    """For each of `sizes` in turn, where its part of a finer cut starts, and that part."""
    found, start = [], 0
    for size in sizes:
        end = next((k for k in range(start + 1, len(cut) + 1) if sum(cut[start:k]) == size), start)
        found.append((start, cut[start:end]))
        start = end
    if start < len(cut) or any(not part or (sum(part) == 1 and len(part) > 1) for _, part in found):
        raise Error(f"the blocks of {brief(matrix)} don't line up with others of sizes {cut}. Cut both alike.")
    return found


def text(entry: Entry) -> str:
    return " ".join(f"{'-' if sign < 0 else '+'} {product}" for sign, product in entry).removeprefix("+ ") or "0"


def length(a: Grid) -> int:
    """Roughly the characters in all the blocks."""
    return len(a) + sum(len(product) + 1 for entry in a.values() for _, product in entry)


def require_writable(characters: int) -> None:
    limits.require("CERTIFICATE_LENGTH", characters, "Characters in the question, once its blocks are written out")


def _bracketed(entry: Entry, atomic: bool = False) -> Entry:
    if len(entry) > 1:
        return ((1, f"({text(entry)})"),)
    return tuple((sign, f"({product})" if atomic and "*" in product else product) for sign, product in entry)


def _times(a: Entry, b: Entry) -> Entry:
    if not (a and b):
        return ()
    [(s, left)], [(t, right)] = _bracketed(a), _bracketed(b)
    limits.require("GOAL_LENGTH", len(left) + len(right), "Characters in a product that is written out")
    return ((s * t, right if left == "1" else left if right == "1" else f"{left}*{right}"),)


def add(a: Grid, b: Grid) -> Grid:
    return {place: a[place] + b[place] for place in a}


def multiply(a: Grid, b: Grid) -> Grid:
    (rows, inner), (_, columns) = max(a), max(b)
    require_writable(length(a) * (columns + 1) + length(b) * (rows + 1))
    return {
        (i, j): tuple(term for k in range(inner + 1) for term in _times(a[i, k], b[k, j]))
        for i in range(rows + 1)
        for j in range(columns + 1)
    }


def scale(number: Entry, a: Grid) -> Grid:
    return {place: _times(_bracketed(number, atomic=True), entry) for place, entry in a.items()}


def transpose(a: Grid) -> Grid:
    flipped = {(j, i): tuple((s, f"{p}'") for s, p in _bracketed(entry, atomic=True)) for (i, j), entry in a.items()}
    return dict(sorted(flipped.items()))
