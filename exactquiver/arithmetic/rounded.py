"""What the rounded arithmetics share: their matrix algebra, and telling a value from the noise of rounding.

A jump in an activation turns an error in the last place into one of order 1. So each column has a scale, the size of
the products that formed it, and whatever is within a few roundings of that scale from a jump counts as on the jump.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from exactquiver.arithmetic import grid
from exactquiver.arithmetic.decide import is_zero
from exactquiver.arithmetic.exact import ExactMatrix
from exactquiver.arithmetic.formula import Backend, Node, tests
from exactquiver.arithmetic.householder import Reflections
from exactquiver.arithmetic.matrix import QR, Arithmetic, Array, Jacobian, Matrix, Noise
from exactquiver.arithmetic.noise import ROUNDINGS, VertexNoise
from exactquiver.arithmetic.profile import Profile, X
from exactquiver.arithmetic.rank import without_noise
from exactquiver.arithmetic.scalar import ZERO, Factor

_QUICK_ELIMINATION = 10**6  # rows × columns × pivots, which take a few milliseconds in doubles


class Rounded(Arithmetic):
    @abstractmethod
    def matrix(self, array: Array, scales: Array | None = None) -> RoundedMatrix:
        """A matrix of the values that an operation on this arithmetic's arrays gave."""

    @abstractmethod
    def filled(self, value: int, shape: tuple[int, ...]) -> Array: ...

    @abstractmethod
    def norms(self, array: Array) -> Array:
        """The length of each column, without overflow or underflow."""

    @abstractmethod
    def evaluate(self, nodes: Sequence[Node], values: Mapping[Any, Array], zeros: Mapping[Node, Array]) -> list[Array]:
        """Formulas entry by entry. The nodes in `zeros` are taken as 0 where their masks are set."""

    def zeros(self, rows: int, columns: int) -> RoundedMatrix:
        return self.matrix(self.filled(0, (rows, columns)))

    def ones(self, rows: int, columns: int) -> RoundedMatrix:
        return self.matrix(self.filled(1, (rows, columns)))

    def identity(self, size: int) -> RoundedMatrix:
        array = self.filled(0, (size, size))
        np.fill_diagonal(array, self.filled(1, (1,)))
        return self.matrix(array)

    def join(self, blocks: Sequence[RoundedMatrix], axis: int) -> RoundedMatrix:
        if len(blocks) == 1:
            return blocks[0]
        scales = None
        if any(block.scales is not None for block in blocks):
            parts = [block.column_scales() for block in blocks]
            scales = np.concatenate(parts) if axis else np.max(parts, 0)
        return self.matrix(np.concatenate([block.array for block in blocks], axis), scales)

    def noise(self) -> Noise | None:
        return VertexNoise


class RoundedMatrix(Matrix):
    __slots__ = ("scales",)

    arithmetic: Rounded

    def __init__(self, arithmetic: Rounded, array: Array, scales: Array | None = None) -> None:
        self.arithmetic, self.array, self.scales = arithmetic, array, scales

    def _new(self, array: Array, scales: Array | None = None) -> Any:
        return self.arithmetic.matrix(array, scales)

    @property
    def T(self) -> Self:
        return type(self)(self.arithmetic, self.array.T)

    def __getitem__(self, index: tuple[slice, slice]) -> Self:
        return type(self)(self.arithmetic, self.array[index], None if self.scales is None else self.scales[index[1]])

    def columns(self, chosen: Sequence[int]) -> Self:
        return type(self)(self.arithmetic, self.array[:, chosen], None if self.scales is None else self.scales[chosen])

    def __matmul__(self, other: Matrix) -> Self:
        return self._new(self.array @ other.array)

    def __add__(self, other: Matrix) -> Self:
        return self._new(self.array + other.array, self.scales)

    def __sub__(self, other: Matrix) -> Self:
        return self._new(self.array - other.array, self.scales)

    def __neg__(self) -> Self:
        return self._new(-self.array)

    def __mul__(self, other: Matrix) -> Self:
        return self._new(self.array * other.array)

    def equals(self, other: Matrix) -> bool:
        return bool(np.array_equal(self.array, other.array))

    def lengths(self) -> Array:
        return self.arithmetic.norms(self.array)

    def column_scales(self) -> Array:
        lengths = self.lengths()
        return lengths if self.scales is None else np.maximum(lengths, self.scales)

    def carried(self) -> Matrix | None:
        return None if self.scales is None else self._new(self.scales[None])

    def carrying(self, scales: Matrix) -> Self:
        return self._new(self.array, scales.array[0])

    def mapped(self, nodes: Sequence[Node], operands: Mapping[Any, Matrix]) -> list[Self]:
        values = {name: operand.array for name, operand in operands.items()}
        return [self._new(array) for array in self.arithmetic.evaluate(nodes, values, {})]

    def radial(self, profile: Profile, shift: Any, noise: Any, differentiate: bool) -> tuple[Self, Jacobian | None]:
        arithmetic = self.arithmetic
        r = self.lengths()
        if noise is not None:
            noise = None if noise.is_below(r) and not profile.has_steps else noise.by_sample()
        at_origin = r == 0 if noise is None else r <= noise
        if not at_origin.any():
            return self._radial(profile, shift, noise, differentiate, r)
        level, slope = profile.origin(ZERO if shift is None else shift.numbers()[0, 0])
        away = ~(r == 0 if is_zero(level) else at_origin)

        def spread(part: Any) -> Any:
            array = arithmetic.filled(0, (part.shape[0], len(r)))
            array[:, away] = part.array
            return self._new(array)

        rest = self._new(self.array[:, away])
        value, jacobian = rest._radial(profile, shift, None if noise is None else noise[away], differentiate, r[away])
        if jacobian:
            jacobian = Jacobian(*map(spread, jacobian))
            jacobian.lam.array[:, ~away] = arithmetic.convert(ExactMatrix(grid.filled(slope, 1, 1))).array
        return spread(value), jacobian

    def _radial(self, profile: Profile, shift: Any, noise: Any, differentiate: bool, r: Array) -> tuple[Any, Any]:
        evaluate = self.arithmetic.evaluate
        nodes = profile.value_and_slope if differentiate else profile.value
        x = r if shift is None else r - shift.array[0]
        zeros = {}
        if noise is not None and profile.has_steps:
            steps = tests(nodes[0])
            before, after = (evaluate(steps, {X: x + error}, {}) for error in (-noise, noise))
            zeros = {step: (a > 0) != (b > 0) for step, a, b in zip(steps, before, after, strict=True)}
        h, *slope = evaluate(nodes, {X: x}, zeros)
        if not differentiate and (gain := self._gain(h, r)) is not None:
            return self._new(self.array * gain), None
        w = self._new(self.array / r)
        value = self._new(w.array * h)
        if not differentiate:
            return value, None
        lam = h / r
        return value, Jacobian(w, *(self._new(row[None]) for row in (lam, slope[0] - lam, -slope[0])))

    def _gain(self, h: Array, r: Array) -> Array | None:
        """h/r, unless that could leave the range of the arithmetic."""
        return h / r

    def noise_after(self, change: Matrix, noise: Any) -> Any:
        if noise is not None:
            noise.stretch *= self.arithmetic.norms(change.array).max(initial=0)
        return noise

    def turned(self, change: Matrix) -> Self:
        # A projection has short columns, but it is its rows, of length 1, that form the entries.
        if self.scales is None:
            return self._new((change @ self).array)
        stretch = self.arithmetic.norms((change if change.shape[0] >= change.shape[1] else change.T).array)
        return self._new((change @ self).array, self.scales * stretch.max(initial=0))

    def restricted(self, alpha: Matrix) -> Self:
        array = (self @ alpha).array
        scales = (self._new(self.column_scales()[None]) @ self._new(np.abs(alpha.array))).array[0]
        level = ROUNDINGS * self.arithmetic.epsilon
        suspect = self.arithmetic.norms(array) <= level * scales
        if suspect.any():
            sizes = (self._new(np.abs(self.array)) @ self._new(np.abs(alpha.array[:, suspect]))).array
            columns = array[:, suspect]
            array[:, suspect] = np.where(np.abs(columns) <= level * sizes, columns * 0, columns)
        return self._new(array, scales)

    def _reflections(self) -> Reflections:
        return Reflections(self.array, self.arithmetic.norms, lambda array: self._new(array).array)

    def _triangulated(self) -> tuple[Array, Array]:
        """A thin QR factorisation, in which small rows keep their digits."""
        found, width = self._reflections(), min(self.shape)
        return found.applied_to(self.arithmetic.identity(width).padded(self.shape[0], width).array), found.rows[:width]

    def qr(self, minimal: bool = False, guide: Any = None, sizes: Any = None) -> QR:
        alpha, R = self._triangulated()
        # Noise that is left in R would later pass for small neurons. Without `minimal`, it goes only if that is quick.
        if minimal or (sizes and self.array.size * len(R) <= _QUICK_ELIMINATION):
            level = self.arithmetic.epsilon * max(ROUNDINGS, *self.shape)
            thresholds = self.column_scales() * level
            if not (R.diagonal() > thresholds[: len(R)]).all():
                formed = sizes().array if sizes else np.abs(self.array)
                # Elimination leaves a few times as much of a dependent column as an orthogonal projection does.
                L, U = without_noise(self.array, formed, level, 4 * thresholds, lambda array: self._new(array).array)
                width = len(U) if minimal else len(R)
                alpha, R = self._new(L).padded(len(L), width)._triangulated()
                R = (self._new(R[:, : len(U)]) @ self._new(U)).array
        basis = self._new(alpha)
        return QR(basis, self._new(R, self.scales), basis)

    def term_sizes(self, V: Matrix | None = None, factors: QR | None = None) -> Matrix:
        sizes = self._new(np.abs(self.array))
        if V is None or factors is None:
            return sizes
        # A column of α is what the earlier ones leave of a column of V, over its pivot. Its error is of their size.
        nonzero = np.abs(factors.R.array) > 0
        leading = [int(np.argmax(row)) for row in nonzero if row.any()]
        alpha, V, R = factors.alpha, V.columns(leading), factors.R.columns(leading)
        entries = np.abs(alpha.array)
        terms = self._new(entries) @ self._new(np.abs(R.array))
        missed = np.abs((alpha @ R - V).array) / (ROUNDINGS * self.arithmetic.epsilon)
        pivots = np.flatnonzero(R.array.diagonal() > 0)
        entries[:, pivots] = (terms.array + missed)[:, pivots] / R.array.diagonal()[pivots]
        return sizes @ self._new(entries)

    def complement(self) -> tuple[Self, Sequence[Factor]]:
        rest = self.arithmetic.identity(self.shape[0]).array[:, self.shape[1] :]
        return self._new(self._reflections().applied_to(rest)), ()

    @abstractmethod
    def _solved(self, right: Array) -> Array: ...

    def inverse(self) -> Self | None:
        size = self.shape[0]
        # Rows of very different sizes, as in a rescaling of neurons, don't make a matrix singular.
        lengths = self.arithmetic.norms(self.array.T)
        if not (lengths > 0).all() or self._new(self.array / lengths[:, None]).qr(minimal=True).R.shape[0] < size:
            return None
        return self._new(self._solved(self.arithmetic.identity(size).array))

    def pivots(self, threshold: Any) -> list[int]:
        """Columns that span the rest to within `threshold`, each the farthest from the span of those before it."""
        rest = self.array
        found: list[int] = []
        with self.arithmetic.working():
            while len(found) < min(self.shape):
                lengths = self.arithmetic.norms(rest)
                k = int(np.argmax(lengths))
                if not lengths[k] > threshold:
                    break
                found.append(k)
                unit = rest[:, k : k + 1] / lengths[k]
                rest = self._new(rest - unit * (unit.T @ rest)).array
        return found

    def null_space(self) -> Self:
        largest = max(self.arithmetic.norms(self.array.T), default=0)
        independent = self.T.pivots(largest * self.arithmetic.tolerance)
        return self._new(self.array[independent].T).qr().alpha.complement()[0]


def at_points(
    backend: type[Backend], nodes: Sequence[Node], values: Mapping[Any, Array], zeros: Mapping[Node, Array]
) -> list[Array]:
    """`Rounded.evaluate` with a backend that takes one entry at a time."""
    shape = next(iter(values.values())).shape
    results = [np.empty(shape, object) for _ in nodes]
    for index in np.ndindex(shape):
        at = backend({name: array[index] for name, array in values.items()})
        at.known = {node: at.number(ZERO) for node, mask in zeros.items() if mask[index]}
        for result, node in zip(results, nodes, strict=True):
            result[index] = at.evaluate(node)
    return results
