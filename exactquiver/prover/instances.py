"""A question's own terms, evaluated exactly. A refutation trusts this, and nothing of the search for a proof."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mat

from exactquiver import exact
from exactquiver.exact import ONE, ZERO
from exactquiver.prover import real_matrices as matrices
from exactquiver.prover import real_numbers as numbers
from exactquiver.prover.language import Relation, Size, Term
from exactquiver.prover.real_matrices import Table, Value
from exactquiver.prover.real_numbers import Dual, Entry

_OF_MATRICES: dict[str, Callable[..., Value]] = {
    "negative": lambda A: matrices.scaled(-ONE, A),
    "transpose": lambda A: A.transpose(),
    "inv": matrices.inverse,
    "pinv": matrices.pseudoinverse,
    "kron": matrices.kronecker,
    "hadamard": matrices.hadamard,
    "diag": matrices.diagonal,
}
_SCALARS: dict[str, Callable[[Value], Entry]] = {
    "tr": matrices.trace,
    "det": matrices.determinant,
    "norm": lambda A: numbers.sqrt(matrices.dot(A.entries(), A.entries())),
    "sqrt": lambda A: numbers.sqrt(A[0, 0]),
    "exp": lambda A: numbers.exp(A[0, 0]),
    "log": lambda A: numbers.log(A[0, 0]),
}
_PARTIAL = frozenset({"inv", "sqrt", "log"})
_IRRATIONAL = 12  # the work of one operation on irrational numbers, where that on small rational matrices is 1


def monomials(entries: list[Any]) -> list[Any]:
    """What an unknown function is a combination of, in its arguments' entries. Its value is the row of coefficients."""
    total = sum(entries[1:], entries[0])
    square = total * total
    return [*entries, *(x * x for x in entries), square * total, square * square]


class Failure(NamedTuple):
    """A relation that doesn't hold. An inequality has the `vector` that shows it, unless only symmetry fails."""

    relation: Relation
    vector: Value | None = None

    @property
    def is_asymmetry(self) -> bool:
        return self.relation.op != "=" and self.vector is None


class Instance:
    """The `values` of the names, and the number that each of the `sizes` comes to. `spend` is told of all work.

    `defined` records, for each inverse, root and logarithm that was sought, whether it has ever existed. A term without
    a value raises `Undefined`, and one that the exact numbers can't settle raises `Undecided`.
    """

    def __init__(
        self,
        sizes: Mapping[Size, int],
        values: Mapping[str, Value],
        spend: Callable[[int], None] = lambda work: None,
        defined: dict[Term, bool] | None = None,
        level: int = 0,
    ) -> None:
        self.sizes, self.values, self.spend, self.level = sizes, dict(values), spend, level
        self.defined = {} if defined is None else defined
        self._known: dict[Term, Value] = {}

    def assign(self, name: str, value: Value) -> None:
        self.values[name] = value
        self._known.clear()

    def gap(self, relation: Relation) -> Value:
        left, right = self.value(relation.left), self.value(relation.right)
        self._charge(left, right, 0)
        return matrices.subtract(left, right)

    def satisfies(self, relation: Relation) -> bool:
        gap = self.gap(relation)
        if relation.op == "=":
            return matrices.is_zero(gap)
        self._charge(gap, gap, gap.nrows() ** 2)
        return _is_symmetric(gap) and matrices.bad_direction(gap, relation.op == ">") is None

    def failure(self, relation: Relation) -> Failure | None:
        """How a relation fails. None if it holds, or if it is an equation whose sides agree to about 38 digits."""
        gap = self.gap(relation)
        if relation.op == "=":
            differs = any(exact.enclosed_sign(x, [128]) for x in gap.entries()) if isinstance(gap, Table) else gap
            return Failure(relation) if differs else None
        self._charge(gap, gap, gap.nrows() ** 2)
        # vᵀMv is half of vᵀ(M + Mᵀ)v, whether or not M is symmetric.
        vector = matrices.bad_direction(matrices.add(gap, gap.transpose()), relation.op == ">")
        return None if vector is None and _is_symmetric(gap) else Failure(relation, vector)

    def value(self, term: Term) -> Value:
        if term.op == "name":
            return self.values[term.label]
        if (result := self._known.get(term)) is None:
            result = self._known[term] = self._value(term)
        return result

    def _value(self, term: Term) -> Value:
        op, label = term.op, term.label
        if op == "grad":
            return self._gradient(*term.parts)
        if op == "power" and label % 2 == 0 and term.parts[0].op == "norm":  # rational, and differentiable at zero
            A = self.value(term.parts[0].parts[0])
            self._charge(A, A, A.nrows())
            return self._power(matrices.scalar(matrices.dot(A.entries(), A.entries())), label // 2)
        parts = [self.value(part) for part in term.parts]
        for A, B in zip(parts, parts[1:] or parts, strict=False):
            self._charge(A, B, A.nrows() ** 2 if op in ("inv", "pinv", "det") else 0)
        if op in _PARTIAL:
            self.defined.setdefault(term, False)
        if op in ("sum", "product"):
            result = reduce(matrices.add if op == "sum" else matrices.multiply, parts)
        elif op in _OF_MATRICES:
            result = _OF_MATRICES[op](*parts)
        elif op in _SCALARS:
            self.spend(0 if op in ("tr", "det") else _IRRATIONAL * (1 + height(parts[0]) // 64))
            result = matrices.scalar(_SCALARS[op](*parts))
        elif op in ("power", "raised"):
            result = self._power(parts[0], label if op == "power" else self.sizes[label])
        elif op == "blocks":
            result = matrices.blocks([parts[k : k + label] for k in range(0, len(parts), label)])
        elif op == "call":
            basis = [ONE, *monomials([x for part in parts for x in part.entries()])]
            self.spend(len(basis) * (1 + max(map(height, parts)) // 16))
            result = matrices.scalar(matrices.dot(self.values[label].entries(), basis))
        else:
            result = self._constant(term)
        if op in _PARTIAL:
            self.defined[term] = True
        self.spend(1 + result.nrows() * result.ncols() // (2 if op in ("kron", "blocks", "diag") else 16))
        return result

    def _constant(self, term: Term) -> Value:
        rows, columns = (self.sizes[size] for size in term.shape)
        match term.op:
            case "number":
                return matrices.scalar(fmpq(term.label.numerator, term.label.denominator))
            case "zero":
                return fmpq_mat(rows, columns)
            case "identity":
                return matrices.identity(rows)
            case "ones":
                return fmpq_mat(rows, columns, [1] * (rows * columns))
        raise AssertionError(term.op)

    def _power(self, base: Value, exponent: int) -> Value:
        self.spend(exponent + exponent * height(base) * base.nrows() ** 2 // 256)  # the entries grow with the exponent
        self._charge(base, base, 0, exponent)
        return matrices.power(base, exponent)

    def _gradient(self, f: Term, variable: Term, formula: Term) -> Value:
        """By dual numbers, one entry at a time. The `formula` that a proof would use has only to be defined."""
        self.value(formula)
        point, level = self.value(variable).tolist(), self.level + 1

        def slope(place: tuple[int, int]) -> Entry:
            moving = [
                [Dual(level, x, ONE if (i, j) == place else ZERO) for j, x in enumerate(row)]
                for i, row in enumerate(point)
            ]
            self.spend(len(point) * len(point[0]) + len(self.values) // 16)
            moved = Instance(self.sizes, self.values | {variable.label: Table(moving)}, self.spend, level=level)
            return numbers.split(moved.value(f)[0, 0], level)[1]

        return matrices.matrix([[slope((i, j)) for j in range(len(row))] for i, row in enumerate(point)])

    def _charge(self, A: Value, B: Value, elimination: int, times: int = 1) -> None:
        """Pay for work that FLINT does slowly or not at all. An `elimination` takes that many operations on rows."""
        if isinstance(A, Table) or isinstance(B, Table):
            operations = max(A.nrows() * A.ncols(), B.nrows()) * B.ncols() + elimination * A.nrows()
            self.spend(times * operations * _cost([*A.entries(), *B.entries()]))
        elif elimination:
            self.spend(elimination * (8 + A.nrows() * (1 + height(A) // 32)) // 32)


def _is_symmetric(M: Value) -> bool:
    return M.nrows() == 1 or matrices.is_zero(matrices.subtract(M, M.transpose()))


def _cost(entries: Iterable[Entry]) -> int:
    """The work of one operation on the worst of these numbers."""
    worst = 1
    for x in entries:
        if isinstance(x, Dual):
            worst = max(worst, _cost([x.value]) + _cost([x.slope]))
        elif not isinstance(x, fmpq):
            worst = max(worst, _IRRATIONAL // 2 + exact.terms(x))
    return worst


def height(A: Value) -> int:
    """Roughly the bits in the longest entry."""
    entries = map(numbers.plain, A.entries()) if isinstance(A, Table) else A.entries()
    return int(max(x.height_bits() if isinstance(x, fmpq) else exact.bits(x) for x in entries))
