"""SymPy's matrix expressions as a statement for the kernel, which has no blocks and no inverses.

This is trusted. Each matrix of the statement stands for a block of one of the user's matrices or of an inverse, and
each equation for a block of one of the user's equations or of M·M⁻¹ = I or M⁻¹·M = I.
"""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from exactquiver import limits
from exactquiver.errors import Error
from exactquiver.expressions import brief
from exactquiver.kernel import NAME
from exactquiver.prover import blocks
from exactquiver.prover.blocks import Cut, Grid
from exactquiver.prover.equations import Equation, shape, unknowns

_ONE: Cut = (sp.S.One,)
_SPELLED = str.maketrans({"'": " prime ", "′": " prime ", "+": " plus ", "-": " minus "})


class Block(NamedTuple):
    """What a matrix of the statement stands for: the block (i, j) of an expression that is cut in this way."""

    expression: sp.Expr
    rows: Cut
    columns: Cut
    i: int
    j: int


class Translation:
    """The `statement`, the `meanings` of its matrices, its `sizes`, and the expressions that were `inverted`.

    `inversions` has the hypotheses that say that an inverse exists, each with what is inverted. `legend` explains
    each name that stands for a user's symbol, a block of one or a size, and isn't written as the user wrote it.
    """

    def __init__(self, goals: Sequence[Equation], given: Sequence[Equation]) -> None:
        self.statement: dict[str, Any] = {"matrices": {}, "hypotheses": {}, "conclusions": {}}
        self.meanings: dict[str, Block] = {}
        self.sizes: dict[sp.Expr, str] = {sp.S.One: "1"}
        self.inverted: dict[sp.Expr, None] = {}
        self.inversions: dict[str, sp.Expr] = {}
        self.legend: dict[str, str] = {}
        self._users = {symbol.name for symbol in unknowns([*goals, *given])}
        self._grids: dict[tuple[sp.Expr, Cut, Cut], Grid] = {}
        self._inverses: dict[tuple[sp.Expr, Cut, Cut], Grid] = {}
        self._written = 0
        self._cuts = blocks.Cuts(side for equation in (*goals, *given) for side in equation)
        for part, stem, equations in ("hypotheses", "given", given), ("conclusions", "goal", goals):
            for number, sides in enumerate(equations, 1):
                rows, columns = (self._cuts.common(*((side, axis) for side in sides)) for axis in (0, 1))
                left, right = (self._grid(side, rows, columns) for side in sides)
                self._equate(part, f"{stem}{number}" if len(equations) > 1 else stem, left, right)

    def _equate(self, part: str, name: str, left: Grid, right: Grid) -> list[str]:
        names = []
        for i, j in left:
            names.append(_fresh(_indexed(name, i, j, len(left)), self.statement[part]))
            self.statement[part][names[-1]] = f"{blocks.text(left[i, j])} = {blocks.text(right[i, j])}"
        return names

    def _size(self, size: sp.Expr) -> str:
        if size not in self.sizes:
            text = size.name if size.is_Symbol else str(size)
            self.sizes[size] = text if size.is_Integer and size >= 0 else self._name(_identifier(text), text)
        return self.sizes[size]

    def _name(self, wanted: str, meaning: str | None, taken: Container[str] = ()) -> str:
        """A name for a matrix or size. Only a user's symbol gets that symbol's name, whichever is met first."""
        if wanted == meaning and wanted not in taken:
            return wanted
        name = _fresh(wanted, self._users, self.meanings, self.legend)
        if meaning is not None:
            self.legend[name] = meaning
        return name

    def _grid(self, expression: sp.Expr, rows: Cut, columns: Cut) -> Grid:
        # SymPy compares shapes only when they are numbers.
        if shape(expression) != (sum(rows), sum(columns)):
            found, needed = "×".join(map(str, shape(expression))), f"{sum(rows)}×{sum(columns)}"
            raise Error(f"{brief(expression)} is {found}, where a matrix that is {needed} is needed. Check the shapes.")
        key = expression, rows, columns
        if key not in self._grids:
            self._grids[key] = self._translated(*key)
            self._written += blocks.length(self._grids[key])
            blocks.require_writable(self._written)
        return self._grids[key]

    def _translated(self, e: sp.Expr, rows: Cut, columns: Cut) -> Grid:
        if isinstance(e, sp.Symbol | sp.MatrixSymbol):
            return self._declared(_identifier(e.name), e, rows, columns)
        if isinstance(e, sp.ZeroMatrix) or e is sp.S.Zero:
            return dict.fromkeys(product(range(len(rows)), range(len(columns))), ())
        if isinstance(e, sp.Rational):
            digits = max(abs(e.p), e.q).bit_length() * 0.302  # log₁₀ 2, rounded up
            limits.require("GOAL_DIGITS", digits, "Digits in a coefficient")
            return {(0, 0): ((1 if e > 0 else -1, str(abs(e))),)}
        if isinstance(e, sp.Identity):
            return self._identity(rows, columns)
        if isinstance(e, sp.Adjoint | sp.adjoint | sp.conjugate):
            _require_real(e)
        if isinstance(e, sp.Transpose | sp.Adjoint | sp.transpose | sp.adjoint):
            return blocks.transpose(self._grid(e.args[0], columns, rows))
        if isinstance(e, sp.conjugate):
            return self._grid(e.args[0], rows, columns)
        if (
            isinstance(e, sp.Trace | sp.Determinant | MatrixElement)
            and shape(e.args[0]) == (1, 1)
            and not any(e.args[1:])
        ):
            return self._grid(e.args[0], _ONE, _ONE)
        if isinstance(e, sp.Add):
            return reduce(blocks.add, (self._grid(term, rows, columns) for term in e.args))
        if isinstance(e, sp.Mul):
            return self._product(e.args, rows, columns)
        if isinstance(e, sp.Pow | sp.MatPow) and e.exp.is_Integer:
            return self._power(e.base, int(e.exp), rows, columns)
        if parts := blocks.parts(e):
            lines = blocks.shared_out(rows, [shape(line[0])[0] for line in parts], e)
            files = blocks.shared_out(columns, [shape(part)[1] for part in parts[0]], e)
            return {
                (top + i, left + j): entry
                for line, (top, heights) in zip(parts, lines, strict=True)
                for part, (left, widths) in zip(line, files, strict=True)
                for (i, j), entry in self._grid(part, heights, widths).items()
            }
        if e in (sp.zoo, sp.nan):
            raise Error(f"the question divides by zero, which SymPy turned into {e}. Check what is inverted.")
        remedy = {
            sp.Float: "Write it as a sympy.Rational.",
            sp.Sum: "For the number in a 1×1 product, write sympy.Trace(product), not product[0, 0].",
        }.get(type(e), "Put a symbol in its place, and give what is known about it as hypotheses.")
        raise Error(
            f"prove can't use {brief(e)} ({type(e).__name__}). It takes sums, products, whole powers, transposes, "
            f"inverses and blocks. {remedy}"
        )

    def _declared(self, stem: str, expression: sp.Expr, rows: Cut, columns: Cut) -> Grid:
        grid: Grid = {}
        for i, j in product(range(len(rows)), range(len(columns))):
            # An inverse needs no legend, since hypotheses define it.
            count, meaning = len(rows) * len(columns), getattr(expression, "name", None)
            if meaning is not None and count > 1:
                meaning = f"block ({i + 1}, {j + 1}) of {meaning}"
            name = self._name(_indexed(stem, i, j, count), meaning, self.meanings)
            self.statement["matrices"][name] = [self._size(rows[i]), self._size(columns[j])]
            self.meanings[name] = Block(expression, rows, columns, i, j)
            grid[i, j] = ((1, name),)
        return grid

    def _identity(self, rows: Cut, columns: Cut) -> Grid:
        if rows != columns:
            raise Error(f"an identity matrix meets blocks of heights {rows} and widths {columns}. Write it in blocks.")
        ones = ["1" if size == 1 else f"I[{self._size(size)}]" for size in rows]
        return {(i, j): ((1, ones[i]),) * (i == j) for i, j in product(range(len(rows)), repeat=2)}

    def _product(self, factors: Sequence[sp.Expr], rows: Cut, columns: Cut) -> Grid:
        matrices = [factor for factor in factors if factor.is_Matrix] or [sp.S.One]
        inner = [self._cuts.common((matrices[k - 1], 1), (matrices[k], 0)) for k in range(1, len(matrices))]
        grid = reduce(blocks.multiply, map(self._grid, matrices, [rows, *inner], [*inner, columns]))
        for scalar in reversed([factor for factor in factors if not factor.is_Matrix]):
            grid = blocks.scale(self._grid(scalar, _ONE, _ONE)[0, 0], grid)
        return grid

    def _power(self, base: sp.Expr, exponent: int, rows: Cut, columns: Cut) -> Grid:
        limits.require("EXPONENT", abs(exponent), "The size of an exponent")
        if exponent == 0:
            self._grid(base, rows, columns)
            return self._identity(rows, columns)
        if exponent == 1:
            return self._grid(base, rows, columns)
        if exponent == -1:
            return self._inverse(base, rows, columns)
        half = int(exponent / 2)
        first, second = _raised(base, half), _raised(base, exponent - half)
        return blocks.multiply(self._grid(first, rows, columns), self._grid(second, columns, columns))

    def _inverse(self, base: sp.Expr, rows: Cut, columns: Cut) -> Grid:
        key = base, rows, columns
        if key not in self._inverses:
            matrix = self._grid(base, columns, rows)
            self.inverted[base] = None
            named = isinstance(base, sp.Symbol | sp.MatrixSymbol)
            stem = f"{_identifier(base.name)}_inv" if named else f"inv{len(self.inverted)}"
            inverse = self._inverses[key] = self._declared(stem, _raised(base, -1), rows, columns)
            right, left = blocks.multiply(matrix, inverse), blocks.multiply(inverse, matrix)
            names = self._equate("hypotheses", f"{stem}_right", right, self._identity(columns, columns))
            if (rows, columns) != (_ONE, _ONE):
                names += self._equate("hypotheses", f"{stem}_left", left, self._identity(rows, rows))
            self.inversions |= dict.fromkeys(names, base)
        return self._inverses[key]


def _require_real(conjugated: sp.Expr) -> None:
    """The statement has no conjugation, which leaves only real numbers as they are."""
    parts = sp.preorder_traversal(conjugated)
    for part in parts:
        if isinstance(part, sp.MatrixSymbol | sp.Identity | sp.ZeroMatrix):
            parts.skip()  # its arguments are sizes
        elif isinstance(part, sp.Symbol) and not part.is_real:
            raise Error(
                f"{brief(conjugated)} conjugates {part.name!r}, which may not be real. Declare it with real=True, or "
                "use .T for a transpose."
            )


def _raised(base: sp.Expr, exponent: int) -> sp.Expr:
    return (sp.MatPow if base.is_Matrix else sp.Pow)(base, exponent, evaluate=False)


def _identifier(name: str) -> str:
    if NAME.fullmatch(name) and name != "I":
        return name
    word = "_".join(re.findall(r"[^\W_]+", name.translate(_SPELLED)))
    return word if word[:1].isalpha() and word != "I" else f"_{word}"


def _indexed(stem: str, i: int, j: int, count: int) -> str:
    return f"{stem}_{i + 1}_{j + 1}" if count > 1 else stem


def _fresh(name: str, *taken: Container[str]) -> str:
    while any(name in names for names in taken):
        name += "_"
    return name
