"""What is small enough to show, and what stands in for the rest. A large entry is never converted to SymPy."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import mpmath
import numpy as np
import sympy as sp
from flint import fmpq
from mpmath.libmp import to_str

from exactquiver.arithmetic import FLOAT64, Matrix, read_scalar
from exactquiver.errors import Error
from exactquiver.exact import Scalar, symbols, terms, to_sympy
from exactquiver.expressions import brief, counted
from exactquiver.expressions import fits as fits_within

MOST_SIDE = 16
MOST_ENTRIES = 150
MOST_LINES = 12

# Sizes, in roughly the characters that it takes to write a value out.
NUMBER = 40
ENTRY = 150
FORMULA = 600
_CONVERTED = 2_000
_EVALUATED = 100_000


class Summary(NamedTuple):
    """Words in place of a value."""

    words: str


class Approximation(NamedTuple):
    """A rounded number in place of a long exact one."""

    value: Any


class Uncomputed(NamedTuple):
    """The shape of a matrix that might take long to compute."""

    shape: tuple[int, int]


def _inside(item: Any, size: int) -> list[Any]:
    if not isinstance(item, Scalar):
        return []
    if terms(item) > size:
        return [0] * (size + 1)  # too many, without listing them
    arguments = [generator.arguments for generator in item.ring.used(item.numerator)]
    return [*item.numerator.coeffs(), *(factor.value for factor in item.denominator), *arguments]


fits = partial(fits_within, inside=_inside)


def shortened(value: Any, size: int = FORMULA) -> Any:
    """A scalar itself, or if it is too long an `Approximation` or a `Summary`."""
    if isinstance(value, np.ndarray) and value.ndim > 2:
        return Summary(f"a {'×'.join(map(str, value.shape))} array")
    value = (
        sp.Rational(value) if isinstance(value, int | np.integer | Fraction) and not isinstance(value, bool) else value
    )
    if not isinstance(value, sp.Basic) or fits(value, size):
        return value
    if value.is_Rational and not value.is_Integer:
        return Approximation(value.evalf(17))
    if isinstance(value, sp.Expr) and not value.is_Integer and fits(value, _CONVERTED) and value.is_number:
        with suppress(Error):
            return _approximation(read_scalar(value, "a number").matrix)
    return Summary(brief(value, 50))


def _approximation(matrix: Matrix) -> Approximation:
    rounded = FLOAT64.convert(matrix).scalar()
    if not rounded:
        raise Error("the number is too small for float64.")
    return Approximation(rounded)


def _parts(matrix: Matrix) -> list[Any]:
    return matrix.exact_parts()


def entry(matrix: Matrix) -> Any:
    """The entry of a 1×1 matrix, `shortened`."""
    x, parts = matrix.array[0, 0], _parts(matrix)
    if not parts:
        return matrix.scalar()
    if not x or (isinstance(x, fmpq) and parts[1:] == [1, 1]):
        return shortened(to_sympy(x), NUMBER)
    with suppress(Error):
        if any(map(symbols, parts)):
            if fits(parts, _CONVERTED):
                return shortened(matrix.scalar(), ENTRY)
        elif fits(parts, ENTRY):
            return shortened(matrix.scalar(), NUMBER)
        elif fits(parts, _EVALUATED):
            return _approximation(matrix)
    polynomial = isinstance(x, Scalar) and not x.denominator and parts[1:] == [1, 1] and terms(x) > 1
    return Summary(f"a sum of {counted(terms(x), 'term')}" if polynomial else "a long formula")


def _shape(matrix: Any) -> tuple[int, int]:
    return matrix.shape if hasattr(matrix, "shape") else (matrix.rows, matrix.cols)


def is_matrix(value: Any) -> bool:
    return isinstance(value, mpmath.matrix | sp.MatrixBase) or (isinstance(value, np.ndarray) and value.ndim == 2)


def is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)


def joint_shape(*blocks: Any) -> tuple[int, int]:
    """The shape of matrices side by side."""
    return _shape(blocks[0])[0], sum(_shape(block)[1] for block in blocks)


def entries(*blocks: Any) -> list[list[Any]] | None:
    """The `shortened` entries of matrices side by side, by row, or None if there are too many, or none."""
    rows, columns = joint_shape(*blocks)
    if not 0 < rows * columns <= MOST_ENTRIES or max(rows, columns) > MOST_SIDE or isinstance(blocks[0], Uncomputed):
        return None

    def at(block: Any, i: int, j: int) -> Any:
        return entry(block[i : i + 1, j : j + 1]) if isinstance(block, Matrix) else shortened(block[i, j], ENTRY)

    found = [[at(b, i, j) for b in blocks for j in range(_shape(b)[1])] for i in range(rows)]
    if any(isinstance(value, Approximation) for row in found for value in row):
        # Among decimals, long exact numbers are only in the way.
        return [[shortened(value, 0) if _is_long_number(value) else value for value in row] for row in found]
    return found


def _is_long_number(value: Any) -> bool:
    return isinstance(value, sp.Expr) and value.is_number and not value.is_Integer and not fits(value, 10)


def are_light(matrices: list[Matrix]) -> bool:
    """Whether some matrices are so small, in shape and in their entries, that computing with them takes no time."""
    if any(max(matrix.shape) > MOST_SIDE for matrix in matrices):
        return False
    parts = [part for matrix in matrices for part in _parts(matrix)]
    formulas = [part for part in parts if isinstance(part, Scalar)]
    return fits(formulas, 2 * ENTRY) and fits(parts, _EVALUATED // 5)


def is_rounded(value: Any) -> bool:
    return isinstance(value, float | np.floating) or hasattr(value, "_mpf_")


def digits(value: Any) -> str:
    """A rounded number to six digits."""
    return to_str(value._mpf_, 6).removesuffix(".0") if hasattr(value, "_mpf_") else f"{value + 0.0:.6g}"
