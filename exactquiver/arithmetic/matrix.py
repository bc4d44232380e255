"""What the sweeps ask of a matrix. Matrices are immutable, a scalar is a 1×1 matrix, and samples are columns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import reduce
from operator import add
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from numpy.typing import NDArray

if TYPE_CHECKING:
    from exactquiver.exact import Factor, Profile
    from exactquiver.expressions import Node

Array = NDArray[Any]


class QR(NamedTuple):
    """V = alpha·R, where alpha has orthonormal columns and R is upper triangular with a non-negative diagonal.

    `frame` is alpha times an upper triangular matrix with a positive diagonal, with smaller entries if possible.
    The factors hold where none of the polynomials `assumed` vanishes.
    """

    alpha: Matrix
    R: Matrix
    frame: Matrix
    assumed: Sequence[Factor] = ()


class Jacobian(NamedTuple):
    """The derivatives of a radial map: λ·I + μ·w·wᵀ in v, and ν·w in the shift.

    Each column of w is a multiple of that of v. The other three have one entry for each sample.
    """

    w: Matrix
    lam: Matrix
    mu: Matrix
    nu: Matrix


class NearJump(Exception):
    """A quick look couldn't show that every sample is far from a jump."""


Watcher = Callable[[int, Mapping[Any, tuple["Matrix", "Matrix"]], Mapping[Any, Any]], Any]
"""A vertex's slack, from its place, the (weights, values) on the edges into it, and the slack at earlier vertices."""


OverSamples = Callable[[Sequence["Matrix"], Sequence["Matrix"]], list["Matrix"]]
"""From some fixed matrices, and some with a column for each sample, to matrices that are sums over the samples."""


class Arithmetic(ABC):
    """A number system. Of two, the one with the larger `epsilon` is the coarser."""

    name: str
    digits: int | None = None
    epsilon: Any = 0
    tolerance: Any = 0
    """What a check allows by default."""

    @abstractmethod
    def zeros(self, rows: int, columns: int) -> Matrix: ...

    @abstractmethod
    def identity(self, size: int) -> Matrix: ...

    @abstractmethod
    def ones(self, rows: int, columns: int) -> Matrix: ...

    @abstractmethod
    def convert(self, matrix: Matrix) -> Matrix: ...

    @abstractmethod
    def join(self, blocks: Sequence[Any], axis: int) -> Matrix:
        """One or more blocks, one above another (axis 0) or side by side (axis 1)."""

    def sum_of_products(self, terms: Collection[tuple[Matrix, Matrix]], ones: Matrix) -> Matrix:
        """The sum of the products of some pairs. In a bias's pair, the second is the very row `ones`."""
        return reduce(add, (weights @ values for weights, values in terms))

    def screen(self) -> Watcher | None:
        """What raises `NearJump` in a sweep that may need the rule for jumps, or None if nothing is rounded."""
        return None

    def in_blocks(self, function: OverSamples, width: int) -> OverSamples:
        """The same function, perhaps quicker to call often. A sample takes about `width` numbers in it."""
        return function

    def working(self) -> AbstractContextManager[Any]:
        """The context for a computation whose results `finite` then examines."""
        return nullcontext()


class Matrix(ABC):
    __slots__ = ("arithmetic", "array")

    arithmetic: Arithmetic
    array: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.array.shape

    @property
    @abstractmethod
    def T(self) -> Self: ...

    @abstractmethod
    def __getitem__(self, index: tuple[slice, slice]) -> Self: ...

    @abstractmethod
    def columns(self, chosen: Sequence[int]) -> Self: ...

    @abstractmethod
    def __matmul__(self, other: Any) -> Self: ...

    @abstractmethod
    def __add__(self, other: Any) -> Self: ...

    @abstractmethod
    def __neg__(self) -> Self: ...

    def __sub__(self, other: Any) -> Self:
        return self + -other

    @abstractmethod
    def __mul__(self, other: Any) -> Self:
        """The product entry by entry, with a matrix of this shape, a row or a scalar."""

    @abstractmethod
    def column_dots(self, other: Any) -> Self:
        """The row of inner products of corresponding columns."""

    def dot(self, other: Matrix) -> Matrix:
        """The inner product of two matrices, as a scalar."""
        return self.column_dots(other) @ self.arithmetic.ones(self.shape[1], 1)

    def off(self, alpha: Matrix, rest: Callable[[], Matrix]) -> Matrix:
        """self·(I - α·αᵀ), where `rest` completes α to an orthogonal matrix. The thinner of the two does the work."""
        if 2 * alpha.shape[1] <= alpha.shape[0]:
            return self - self @ alpha @ alpha.T
        complement = rest()
        return self @ complement @ complement.T

    def padded(self, rows: int, columns: int) -> Matrix:
        """This matrix as the top left block of a zero one."""
        join, zeros, (n, m) = self.arithmetic.join, self.arithmetic.zeros, self.shape
        wide = join([self, zeros(n, columns - m)], 1) if columns > m else self
        return join([wide, zeros(rows - n, columns)], 0) if rows > n else wide

    @abstractmethod
    def mapped(self, nodes: Sequence[Node], operands: Mapping[Any, Any]) -> list[Self]:
        """Each formula entry by entry, with a matrix of this one's shape for each variable."""

    @abstractmethod
    def radial(self, profile: Profile, shift: Any, slack: Any, differentiate: bool) -> tuple[Self, Jacobian | None]:
        """h(|v| - t)·v/|v| for each column v. One that its `slack` can move onto a jump counts as on it."""

    def pointwise(self, profile: Profile, slack: Any, differentiate: bool) -> list[Self]:
        """h at each entry, and if `differentiate` its slope."""
        return self.mapped(profile.value_and_slope if differentiate else profile.value, {profile.variable: self})

    def turned(self, change: Matrix) -> Matrix:
        """change·self, for a change of basis."""
        return change @ self

    def restricted(self, alpha: Matrix) -> Self:
        """self·alpha for an isometry alpha, without entries that are only rounding noise."""
        return self @ alpha

    @abstractmethod
    def qr(self, minimal: bool = False, guide: Any = None, sizes: Any = None) -> QR:
        """A thin QR factorisation. alpha has min(shape) columns, or if `minimal` as many as the rank.

        A `guide` returns this matrix times an upper triangular one with a positive diagonal. `sizes` returns its
        `term_sizes`, by which a rounded arithmetic tells rank from noise.
        """

    def term_sizes(self, V: Matrix | None = None, factors: QR | None = None) -> Matrix:
        """If rounded, the size of the terms in each entry of self, or of self·α where V has these `factors`."""
        raise NotImplementedError

    @abstractmethod
    def complement(self) -> tuple[Self, Sequence[Factor]]:
        """An orthonormal basis of what is orthogonal to these independent columns, and what was assumed non-zero."""

    @abstractmethod
    def inverse(self) -> Self | None:
        """The inverse, or None for a singular matrix."""

    @abstractmethod
    def null_space(self) -> Self:
        """Columns that form a basis of the kernel."""

    @abstractmethod
    def numbers(self) -> Array:
        """The exact values of the entries."""

    @abstractmethod
    def view(self) -> Any:
        """The matrix as users see it."""

    @abstractmethod
    def equals(self, other: Any) -> bool:
        """Exact equality with a matrix of the same shape and arithmetic."""

    def scalar(self) -> Any:
        """A 1×1 matrix's entry, as users see it."""
        return self.view()[0, 0]

    def abbreviated(self) -> Self:
        """The same values, held so that products with them don't expand long formulas."""
        return self

    def complexity(self) -> tuple[int, int]:
        """Where entries can grow: about the bits of the longest, and how deeply roots and functions are nested."""
        return 0, 0

    def finite(self) -> bool:
        return True

    def symbols(self) -> frozenset[Any]:
        """The symbols and undefined functions in the entries."""
        return frozenset()

    def substituted(self, backend: Any) -> Self:
        return self

    def carried(self) -> Matrix | None:
        """The row of column scales that this matrix carries from the products that formed it, if any."""
        return None

    def carrying(self, scales: Matrix) -> Self:
        return self
