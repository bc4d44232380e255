"""From SymPy's expressions to terms, and from terms to SymPy's expressions for conditions and for display."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from exactquiver import limits
from exactquiver.errors import Error
from exactquiver.expressions import brief
from exactquiver.prover.language.tree import SCALAR, Question, Relation, Shape, Term, number, sign_facts, walk

_OF_SCALARS = {sp.exp: "exp", sp.log: "log", sp.Abs: "norm"}
# These need version 2 of the certificates, in which sizes start at 1.
_NEED_ENTRIES = ("tr", "det", "norm", "ones", "diag", "kron", "hadamard", "raised", "sqrt", "exp", "log")
_REMEDIES = {
    sp.Float: "Write it as a sympy.Rational.",
    sp.Sum: "For the number in a 1×1 product, write sympy.Trace(product), not product[0, 0].",
}


def shape(expression: sp.Expr) -> Shape:
    rows, columns = expression.shape if expression.is_Matrix else (1, 1)
    return _expanded(rows), _expanded(columns)


@lru_cache(maxsize=1024)
def _expanded(size: sp.Expr) -> sp.Expr:
    return sp.expand(size)


class FromSympy:
    """Reads the expressions of one question. SymPy compares shapes only when they are numbers, so all are checked."""

    def __init__(self) -> None:
        self._terms: dict[sp.Expr, Term] = {}
        self._symbols: dict[str, sp.Expr] = {}
        self._functions: dict[str, tuple[Shape, ...]] = {}
        self._named: dict[str, Any] = {}

    def relation(self, op: str, left: sp.Expr, right: sp.Expr) -> Relation:
        first = self.term(left) if op == "=" else self._square(left)
        sides = first, self._fitting(right, first.shape)
        return Relation(op.replace("<", ">"), *sides[::-1], True) if "<" in op else Relation(op, *sides)

    def question(self, goals: Sequence[Relation], given: Sequence[Relation]) -> Question:
        shapes = {term.shape for term in self._terms.values()}
        in_sizes = sp.Tuple(*(size for pair in shapes for size in pair)).atoms(sp.Symbol)
        in_sizes |= {term.label for term in self._terms.values() if term.op == "raised"}
        for symbol in in_sizes:
            self._symbol(symbol)
        symbols = dict(sorted(self._symbols.items()))
        scalars = [symbol for symbol in symbols.values() if not symbol.is_Matrix and symbol not in in_sizes]
        declared = tuple(fact for symbol in scalars for fact in sign_facts(symbol))
        if any(0 in pair for pair in shapes) and (
            any(term.op in _NEED_ENTRIES for term in walk(self._terms.values()))
            or any(relation.op != "=" for relation in (*goals, *given, *declared))
        ):
            raise Error(
                "a matrix has size 0, which is allowed only in equations between sums, products, transposes and "
                "inverses, with no scalar of a declared sign. Leave it out, or give it a size from 1 up."
            )
        sizes = tuple(sorted(symbol.name for symbol in in_sizes))
        return Question(tuple(goals), tuple(given), declared, symbols, sizes, self._functions, False)

    def term(self, e: sp.Expr) -> Term:
        if e not in self._terms:
            term = self._read(e)
            self._terms[e] = Term(term.op, term.parts, term.shape, term.label, e)
        return self._terms[e]

    def _fitting(self, e: sp.Expr, needed: Shape) -> Term:
        term = self.term(e)
        if term.shape != needed:
            found, wanted = ("×".join(map(str, pair)) for pair in (term.shape, needed))
            raise Error(f"{brief(e)} is {found}, where a matrix that is {wanted} is needed. Check the shapes.")
        return term

    def _square(self, e: sp.Expr) -> Term:
        rows = self.term(e).shape[0]
        return self._fitting(e, (rows, rows))

    def _claim(self, name: str, owner: Any) -> None:
        if self._named.setdefault(name, owner) != owner:
            raise Error(f"two different symbols are called {name!r}. Use one of them, or rename the other.")

    def _symbol(self, symbol: sp.Expr) -> Term:
        self._claim(symbol.name, symbol)
        if not symbol.is_Matrix and (symbol.is_real is False or not symbol.is_commutative):
            raise Error(f"the symbol {symbol.name!r} is not a real number. Use a real Symbol or a MatrixSymbol.")
        self._symbols[symbol.name] = symbol
        return Term("name", (), shape(symbol), symbol.name)

    def _read(self, e: sp.Expr) -> Term:
        if isinstance(e, sp.Symbol | sp.MatrixSymbol):
            return self._symbol(e)
        if isinstance(e, sp.ZeroMatrix) or e is sp.S.Zero:
            return Term("zero", (), shape(e))
        if isinstance(e, sp.Rational):
            digits = max(abs(e.p), e.q).bit_length() * 0.302  # log₁₀ 2, rounded up
            limits.require("GOAL_DIGITS", digits, "Digits in a coefficient")
            size = number(Fraction(abs(e.p), e.q))
            return size if e > 0 else Term("negative", (size,), SCALAR)
        if e is sp.E:
            return Term("exp", (number(1),), SCALAR)
        if isinstance(e, sp.Identity):
            return Term("identity", (), shape(e), True)
        if isinstance(e, sp.OneMatrix):
            left, right = (Term("ones", (), (size, sp.S.One), True) for size in shape(e))
            return left if right.is_scalar else Term("product", (left, _transposed(right)), shape(e))
        if isinstance(e, sp.Adjoint | sp.adjoint | sp.conjugate):
            _require_real(e)
        if isinstance(e, sp.Transpose | sp.Adjoint | sp.transpose | sp.adjoint):
            return _transposed(self.term(e.args[0]))
        if isinstance(e, sp.conjugate) or (
            isinstance(e, MatrixElement) and shape(e.args[0]) == SCALAR and not any(e.args[1:])
        ):
            return self.term(e.args[0])
        if isinstance(e, sp.Trace | sp.Determinant):
            return Term("tr" if isinstance(e, sp.Trace) else "det", (self._square(e.args[0]),), SCALAR)
        if isinstance(e, sp.Add | sp.HadamardProduct):
            first = self.term(e.args[0])
            parts = [self._fitting(part, first.shape) for part in e.args]
            if isinstance(e, sp.Add) and parts[1:]:
                return Term("sum", tuple(parts), first.shape)
            return reduce(lambda a, b: Term("hadamard", (a, b), a.shape), parts)
        if isinstance(e, sp.KroneckerProduct):
            limits.require("NESTING", len(e.args), "Factors of a Kronecker product")
            return reduce(_kron, map(self.term, e.args))
        if isinstance(e, sp.Mul):
            return self._product(e.args)
        if isinstance(e, sp.Pow | sp.MatPow) and (found := self._power(e.base, e.exp)):
            return found
        if isinstance(e, sp.DiagMatrix):
            vector = self.term(e.args[0])
            column = (
                vector if vector.shape[1] == 1 else _transposed(self._fitting(e.args[0], (sp.S.One, vector.shape[1])))
            )
            return Term("diag", (column,), (column.shape[0],) * 2)
        if type(e) in _OF_SCALARS and len(e.args) == 1:
            return Term(_OF_SCALARS[type(e)], (self._fitting(e.args[0], SCALAR),), SCALAR)
        if isinstance(e, AppliedUndef) and e.args:
            return self._call(e)
        if isinstance(e, sp.BlockMatrix) or (isinstance(e, sp.MatrixBase) and all(e.shape)):
            return self._blocks((e.blocks if isinstance(e, sp.BlockMatrix) else e).tolist())
        if e in (sp.zoo, sp.nan):
            raise Error(f"the question divides by zero, which SymPy turned into {e}. Check what is inverted.")
        remedy = _REMEDIES.get(type(e), "Put a symbol in its place, and give what is known about it as hypotheses.")
        raise Error(
            f"prove can't use {brief(e)} ({type(e).__name__}). It takes sums, products, whole powers, transposes, "
            "inverses, blocks, traces, determinants, Kronecker and Hadamard products, DiagMatrix, and of scalars "
            f"sqrt, exp, log, Abs and undefined functions. {remedy}"
        )

    def _product(self, factors: Sequence[sp.Expr]) -> Term:
        scalars, chain = [self.term(factor) for factor in factors if not factor.is_Matrix], list[Term]()
        for factor in (factor for factor in factors if factor.is_Matrix):
            rows, columns = self.term(factor).shape
            chain.append(self._fitting(factor, (chain[-1].shape[1] if chain else rows, columns)))
        result = (chain[0].shape[0], chain[-1].shape[1]) if chain else SCALAR
        divisors = [scalar for scalar in scalars if scalar.op == "inv"]
        parts = [scalar for scalar in scalars if scalar.op != "inv"] + chain + divisors
        if negative := parts[0].op == "negative" and len(parts) > 1:
            parts[:1] = [size for size in parts[0].parts if size != number(1)]
        product = Term("product", tuple(parts), result) if parts[1:] else parts[0]
        return Term("negative", (product,), result) if negative else product

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> Term | None:
        term = self._square(base)
        if not (exponent.is_Integer or (exponent.is_Rational and exponent.q == 2 and not base.is_Matrix)):
            whole = exponent.is_Symbol and exponent.is_integer and exponent.is_positive and not base.is_Matrix
            return Term("raised", (term,), SCALAR, self.term(exponent).source) if whole else None
        limits.require("EXPONENT", abs(exponent.p), "The size of an exponent")
        term = Term("sqrt", (term,), SCALAR) if exponent.q == 2 else term
        term = Term("inv", (term,), term.shape, None if base.is_Matrix else "/") if exponent < 0 else term
        return term if abs(exponent.p) == 1 else Term("power", (term,), term.shape, abs(exponent.p))

    def _call(self, e: sp.Expr) -> Term:
        self._claim(e.name, e.func)
        value = e.func(sp.S.Zero)
        known = value.is_nonnegative, value.is_nonpositive, value.is_zero, value.is_rational
        if any(truth is not None for truth in known) or (value.is_complex and not value.is_real):
            raise Error(f"prove can't use the assumptions of the function {e.name!r}. Give them as hypotheses.")
        shapes = self._functions.setdefault(e.name, tuple(self.term(argument).shape for argument in e.args))
        if len(shapes) != len(e.args):
            raise Error(f"{brief(e)} has {len(e.args)} arguments, and another call of it has {len(shapes)}.")
        return Term("call", tuple(map(self._fitting, e.args, shapes)), SCALAR, e.name)

    def _blocks(self, lines: list[list[sp.Expr]]) -> Term:
        limits.require("GOAL_BLOCKS", max(len(lines), len(lines[0])), "Blocks along one side of a matrix")
        heights, widths = [self.term(line[0]).shape[0] for line in lines], [self.term(e).shape[1] for e in lines[0]]
        parts = [self._fitting(e, (heights[i], widths[j])) for i, line in enumerate(lines) for j, e in enumerate(line)]
        return Term("blocks", tuple(parts), (sp.Add(*heights), sp.Add(*widths)), len(widths))


def _transposed(term: Term) -> Term:
    return Term("transpose", (term,), term.shape[::-1])


def _kron(a: Term, b: Term) -> Term:
    return Term("kron", (a, b), (_expanded(a.shape[0] * b.shape[0]), _expanded(a.shape[1] * b.shape[1])))


def _require_real(conjugated: sp.Expr) -> None:
    """A term has no conjugation, which leaves only real numbers as they are."""
    parts = sp.preorder_traversal(conjugated)
    for part in parts:
        if isinstance(part, sp.MatrixSymbol | sp.Identity | sp.ZeroMatrix | sp.OneMatrix):
            parts.skip()  # its arguments are sizes
        elif isinstance(part, sp.Symbol) and not part.is_real:
            raise Error(
                f"{brief(conjugated)} conjugates {part.name!r}, which may not be real. Declare it with real=True, or "
                "use .T for a transpose."
            )


class norm(sp.Function):
    """The Euclidean or Frobenius norm, left as it is."""

    is_commutative = True

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return rf"\left\|{printer._print(self.args[0])}\right\|" + (f"^{{{exp}}}" if exp else "")


def as_sympy(term: Term, symbols: Mapping[str, sp.Expr]) -> sp.Expr:
    """A term as a SymPy expression, to be shown. It is the user's own, if the term came from one."""
    found: dict[Term, sp.Expr] = {}
    for part in walk([term]) if term.source is None else [term]:
        e = _expression(part, [found[p] for p in part.parts], symbols) if part.source is None else part.source
        found[part] = sp.Trace(e) if e.is_Matrix and part.is_scalar and part is not term else e
    e = found[term]
    return sp.Trace(e) if e.is_Matrix and term.is_scalar and term.source is None else e


def _matrices(parts: Iterable[sp.Expr]) -> list[sp.Expr]:
    return [part if part.is_Matrix else sp.ImmutableMatrix([[part]]) for part in parts]


def _expression(term: Term, parts: list[sp.Expr], symbols: Mapping[str, sp.Expr]) -> sp.Expr:
    scalars = term.is_scalar and not any(part.is_Matrix for part in parts)
    match term.op:
        case "name":
            return symbols[term.label]
        case "number":
            return sp.Rational(term.label)
        case "zero":
            return sp.S.Zero if scalars else sp.ZeroMatrix(*term.shape)
        case "identity" | "ones":
            matrix = sp.Identity(term.shape[0]) if term.op == "identity" else sp.OneMatrix(*term.shape)
            return sp.S.One if scalars else matrix
        case "sum":
            return sp.Add(*parts) if scalars else sp.MatAdd(*parts)
        case "negative":
            return -parts[0] if scalars else sp.MatMul(-1, *sp.Mul.make_args(parts[0]))
        case "product" | "kron" | "hadamard" if scalars:
            return sp.Mul(*parts)
        case "product":
            numbers, chain = term.factored()
            value = dict(zip(term.parts, parts, strict=True))
            factors = [
                sp.Trace(sp.MatMul(*map(value.get, group))) if group[1:] else value[group[0]] for group in numbers
            ]
            return sp.MatMul(*factors, *map(value.get, chain)) if chain else sp.Mul(*factors)
        case "transpose" | "tr" | "det" | "diag" | "blocks" if scalars:
            return parts[0]
        case "power" | "raised" | "inv":
            exponent = -1 if term.op == "inv" else term.label
            if scalars:
                return sp.Pow(parts[0], exponent)
            return sp.Inverse(parts[0]) if term.op == "inv" else sp.MatPow(parts[0], exponent)
        case "pinv":
            return sp.Function("pinv")(*parts) if scalars else sp.MatrixSymbol(str(term), *term.shape)
        case "blocks":
            entries = _matrices(parts)
            return sp.BlockMatrix([entries[k : k + term.label] for k in range(0, len(entries), term.label)])
        case "kron" | "hadamard":
            return (sp.KroneckerProduct if term.op == "kron" else sp.HadamardProduct)(*_matrices(parts))
        case "sqrt" | "exp" | "log":
            return getattr(sp, term.op)(parts[0])
        case "call":
            return sp.Function(term.label)(*parts)
        case "grad":
            return parts[2]
    makers = {"transpose": sp.Transpose, "tr": sp.Trace, "det": sp.Determinant, "diag": sp.DiagMatrix, "norm": norm}
    return makers[term.op](parts[0])
