"""Formulas for Coq, each in two forms: a term of MathComp for the reader, and data for the checker in Checker.v.

Only `Term.text` is trusted, and it is there to be read. Coq confirms that the data means the same.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import reduce
from typing import Any, NamedTuple

from exactquiver import kernel
from exactquiver.kernel import SCALAR, Shape, Value
from exactquiver.prover.export.names import Names

FIELD = "RR"
_LARGEST_UNARY = 100  # MathComp's numerals are unary, so each is a term of that depth. Checker.v has this bound too
# The levels of Coq's notations. A lower one binds more tightly.
_ATOM, _TRANSPOSE, _APPLICATION, _NEGATIVE, _PRODUCT, _SUM = 0, 8, 10, 35, 40, 50
BOXED = "1*1"
"""The size 1 in place of a fact's size, or in a known function's argument. It leaves a 1×1 matrix a matrix."""
IN_A_FACT = -1
"""The place of a constant that comes from a fact, and not from the certificate's text."""


class Term(NamedTuple):
    """A 1×1 term is a scalar. `zero` and `sign` are Coq's proofs that it is 0 or ≥ 0, if its form shows that."""

    shape: Shape
    text: str
    level: int
    data: str
    zero: str = ""
    sign: str = ""

    def within(self, level: int) -> str:
        return self.text if self.level <= level else f"({self.text})"

    def matrix(self) -> Term:
        """The same, but a scalar is put in a 1×1 matrix."""
        if self.shape != SCALAR:
            return self
        text = f"({self.within(_ATOM)}%:M : 'M[{FIELD}]_1)"
        return _unary("Box", self, (BOXED, BOXED), text, _ATOM)._replace(sign=self.sign)

    def signed(self) -> str:
        return f"(SignZero {self.matrix().zero})" if self.zero else self.sign


class Relation(NamedTuple):
    """An equation or inequality, whose `kind` is =, >= or >."""

    kind: str
    left: Term
    right: Term

    def gap(self) -> Term:
        return self.left if self.right.text == "0" else _added(self.left, _negative(self.right), self.right)

    def between_matrices(self) -> bool:
        return self.kind != "=" and self.left.shape != SCALAR


class Call(NamedTuple):
    function: str
    arguments: list[Term]
    value: Term


class Terms:
    """Translates the formulas of one certificate, and numbers the sizes and `values` that they name."""

    def __init__(self, statement: dict[str, Any], version: int) -> None:
        self.signature = signature = kernel.Signature(statement, version)
        sizes = (n for shape in signature.matrices.values() for size in shape for n in size.split("*"))
        names = Names([*signature.matrices, *signature.functions, *sizes])
        self.names = {name: names.fresh(name) for name in (*signature.matrices, *signature.functions)}
        self._fresh = names.fresh
        self.sizes = {"1": "1"}
        self.values: dict[str, tuple[int, Shape]] = {}
        self.numbers: dict[str, str] = {}  # Coq is slow to read a long number, so the data names each
        self.facts: dict[str, Term] = {}
        self.calls: dict[str, dict[str, Call]] = {}  # by the kernel's letter, each way in which it is written
        self.unknown: dict[str, None] = {}  # which of exp and log occur
        self._expanded: dict[str, Value] = {}

    def size(self, name: str) -> str:
        """A small number stands for itself. In version 1 any other size is a variable, and so covers a large number."""
        name = self.signature.size(name)
        if name not in self.sizes:
            if "*" in name:
                text = self.product(name)
            elif re.fullmatch("0|[1-9][0-9]{0,8}", name) and int(name) <= _LARGEST_UNARY:
                text = name
            elif self.signature.extended and is_number(name):
                text = f"(many {name})"
            else:
                text = self._fresh(f"size_{name}" if name.isdigit() else name)
            self.sizes[name] = text
        return self.sizes[name]

    def product(self, name: str) -> str:
        return f"({' * '.join(map(self.size, name.split('*')))})%N"

    def size_variables(self) -> list[str]:
        return [size for size in self.sizes.values() if size.isidentifier()]

    def positive(self, size: str) -> str:
        """Coq's proof that a size is not 0."""
        proofs = [
            f"(counted {n})" if is_number(n) else f"positive{self.numbered([n])}"
            for n in self.signature.size(size).split("*")
        ]
        return reduce("(positives {} {})".format, proofs)

    def type(self, shape: Shape) -> str:
        return FIELD if shape == SCALAR else f"'M[{FIELD}]_({self.size(shape[0])}, {self.size(shape[1])})"

    def numbered(self, sizes: Iterable[str]) -> str:
        return " ".join(str(list(self.sizes).index(self.signature.size(size))) for size in sizes if self.size(size))

    def sort(self, shape: Shape) -> str:
        return "Sc" if shape == SCALAR else f"(Mx {self.numbered(shape)})"

    def nil(self, shape: Shape) -> Term:
        return Term(shape, "0", _ATOM, f"(Nil {self.sort(shape)})", f"(NilZero {self.sort(shape)})")

    def formula(self, tree: kernel.Node) -> Term:
        return tree.fold(self._combine)

    def relation(self, tree: kernel.Node) -> Relation:
        left, right = (None if side.is_zero() else self.formula(side) for side in tree.parts)
        zero = self.nil((left or right or self.nil(SCALAR)).shape)
        return Relation(tree.label, left or zero, right or zero)

    def written(self, relation: Relation) -> str:
        kind, left, right = relation
        if relation.between_matrices():
            return f"{'definite' if kind == '>' else 'semidefinite'} {relation.gap().within(_ATOM)}"
        # Where the left side is a constant, Coq can't tell its type.
        named = "(Name " in left.data
        right_text = re.sub(r"^\(1%:M : \S+\)$", "1%:M", right.text)
        return f"{left.text} {kind} {right_text}{'' if named else f' :> {self.type(left.shape)}'}"

    def know(self, name: str, tree: kernel.Node, data: str, proof: str) -> None:
        """Let {name} stand for the gap of a relation, whose sides Coq knows as `data`, with a `proof`."""
        relation = self.relation(tree)
        gap = relation.gap()._replace(data=f"(gap {data})", zero="", sign="")
        if relation.kind == "=":
            self.facts[name] = gap._replace(zero=f"(Known {proof})")
        else:
            self.facts[name] = gap._replace(sign=proof if relation.between_matrices() else f"(SignGiven {proof})")
        self._expanded[name] = self.expanded(tree)

    def expanded(self, tree: kernel.Node) -> Value:
        self.signature.work = 0  # the kernel has already held the certificate to its limit
        return self.signature.value(tree, self._expanded)

    def _combine(self, node: kernel.Node, parts: list[Term]) -> Term:
        match node.kind:
            case "number":
                return self._number(node.label.split("/"))
            case "identity" | "ones" if self._sizes(node)[0] == "1":
                return self._number(["1"])
            case "identity":
                n = self._sizes(node)[0]
                text, number = f"(1%:M : 'M[{FIELD}]_{self.size(n)})", self.numbered([n])
                return Term((n, n), text, _ATOM, f"(One {number})", sign=f"(SignOne {number})")
            case "ones":
                shape = self._sizes(node)[0], "1"
                return Term(shape, f"(ones : {self.type(shape)})", _ATOM, f"(Ones {self.numbered(shape[:1])})")
            case "zero":
                rows, columns = self._sizes(node)
                return self.nil((rows, columns))._replace(text=f"(0 : {self.type((rows, columns))})")
            case "name":
                return self._value(self.names[node.label], _ATOM, self.signature.matrices[node.label])
            case "fact":
                return self.facts[node.label]
            case "call" if node.label in self.signature.functions:
                return self._call(node, self.names[node.label], parts, self.signature.functions[node.label][1])
            case "call" if node.label == "square":
                return self._square(*parts)
            case "call" if node.label == "tr":
                return self.trace(parts[0])
            case "call":
                return self._known(node, parts)
            case "transpose" if len(node.label) % 2 and parts[0].shape != SCALAR:
                return _transposed(parts[0])
            case "product":
                return reduce(_multiplied, parts)
            case "sum":
                return _sum(node.label, parts)
            case "brackets" if node.label:  # a formula in place of a fact's matrix, with the shape that it takes there
                rows, columns = node.label.split(",")
                return parts[0] if (rows, columns) == SCALAR else parts[0].matrix()._replace(shape=(rows, columns))
            case "brackets" | "transpose":
                return parts[0]
        raise AssertionError(node.kind)

    def _number(self, parts: list[str]) -> Term:
        digits = [str(int(part)) for part in parts]
        texts = [n if n == "1" else f"{n}%:R" if int(n) <= _LARGEST_UNARY else f"(large {n})" for n in digits]
        data = f"{'Fraction' if digits[1:] else 'Whole'} {' '.join(hex(int(n)) for n in digits)}"
        name = self.numbers.setdefault(data, f"constant{len(self.numbers) + 1}")
        level = _PRODUCT if digits[1:] else _ATOM if digits == ["1"] else _TRANSPOSE
        above, below = (hex(int(n)) for n in [*digits, "1"][:2])
        sign = f"(SignNumber {above} {below})" if int(digits[0]) else "(SignZero (NilZero (Mx 0 0)))"
        return Term(SCALAR, " / ".join(texts), level, name, sign=sign)

    def _sizes(self, constant: kernel.Node) -> list[str]:
        sizes = map(self.signature.size, constant.label.split(","))
        return [BOXED if size == "1" and constant.at == IN_A_FACT else size for size in sizes]

    def _square(self, side: Term, middle: Term | None = None) -> Term:
        product = reduce(_multiplied, [_transposed(side), *filter(None, [middle]), side])
        sign = f"(SignSquare {side.matrix().data} (SignOne {self.numbered(side.shape[:1])}))"
        if middle is None:
            return product._replace(sign=sign)
        if SCALAR in (middle.shape, side.shape):
            factors = (middle.signed(), sign) if middle.shape == SCALAR else (sign, middle.signed())
            return product._replace(sign=middle.signed() and "(SignScale {} {})".format(*factors))
        return product._replace(sign=middle.signed() and f"(SignSquare {side.data} {middle.signed()})")

    def trace(self, term: Term) -> Term:
        term = term.matrix()
        sign = term.sign and f"(SignTrace (sizes := sizes) {term.sign} {self.positive(term.shape[0])})"
        return _unary("Trace", term, SCALAR, f"\\tr {term.within(_ATOM)}", _APPLICATION)._replace(sign=sign)

    def _known(self, node: kernel.Node, arguments: list[Term]) -> Term:
        patterns, value = kernel.KNOWN[node.label]
        if set(patterns) == {"11"}:
            self.unknown[node.label] = None
            return self._call(node, node.label, arguments, SCALAR)
        matrices = [argument.matrix() for argument in arguments]
        if value == SCALAR:
            return self._call(node, "\\det" if node.label == "det" else node.label, matrices, SCALAR)
        sizes = dict(zip("".join(patterns), (n for argument in arguments for n in argument.shape), strict=True))
        rows, columns = (self._times([sizes[n] for n in factors]) for factors in value)
        function = f"kron {self.size(rows)} {self.size(columns)}" if node.label == "kron" else node.label
        if (rows, columns) == SCALAR:
            return _entry(self._call(node, function, matrices, (BOXED, BOXED)))
        return self._call(node, function, matrices, (rows, columns))

    def _times(self, sizes: list[str]) -> str:
        size = self.signature.size("*".join(sizes))
        return BOXED if size == "1" and BOXED in sizes else size

    def _value(self, text: str, level: int, shape: Shape) -> Term:
        number, _ = self.values.setdefault(text, (len(self.values) + 1, shape))
        return Term(shape, text, level, f"(Name {self.sort(shape)} {number})")

    def _call(self, node: kernel.Node, function: str, arguments: list[Term], shape: Shape) -> Term:
        text = " ".join([function, *(argument.within(_ATOM) for argument in arguments)])
        value = self._value(text, _APPLICATION, shape)
        [letter] = self.expanded(node).polynomial.names()
        self.calls.setdefault(letter, {}).setdefault(text, Call(function, arguments, value))
        return value


def is_number(size: str) -> bool:
    return size.isascii() and size.isdigit()


def _unary(constructor: str, term: Term, shape: Shape, text: str, level: int) -> Term:
    return Term(shape, text, level, f"({constructor} {term.data})", term.zero and f"({constructor}Zero {term.zero})")


def _transposed(term: Term) -> Term:
    if term.shape == SCALAR:
        return term
    transposed = _unary("Tr", term, term.shape[::-1], f"{term.within(_ATOM)}^T", _TRANSPOSE)
    return transposed._replace(sign=term.sign and f"(SignTr {term.sign})")


def _entry(term: Term) -> Term:
    return _unary("Entry", term, SCALAR, f"({term.text}) 0 0", _APPLICATION)


def _negative(term: Term) -> Term:
    return _unary("Opp", term, term.shape, f"- {term.within(_APPLICATION)}", _NEGATIVE)


def _added(left: Term, right: Term, subtracted: Term | None) -> Term:
    text = f"{left.text} - {subtracted.within(_PRODUCT)}" if subtracted else f"{left.text} + {right.within(_PRODUCT)}"
    return Term(left.shape, text, _SUM, f"(Add {left.data} {right.data})")


def _sum(signs: str, parts: list[Term]) -> Term:
    signed = [_negative(part) if sign == "-" else part for sign, part in zip(signs, parts, strict=True)]
    total = signed[0]
    for sign, part, term in zip(signs[1:], parts[1:], signed[1:], strict=True):
        total = _added(total, term, part if sign == "-" else None)
    zero = _joined("AddZero", [term.zero for term in signed])
    return total._replace(zero=zero, sign="" if zero else _joined("SignAdd", [term.signed() for term in signed]))


def _joined(rule: str, proofs: list[str]) -> str:
    """A proof for a sum, if each term has one. It is split in halves, since each step repeats its terms."""
    half = len(proofs) // 2
    if not all(proofs):
        return ""
    return f"({rule} {_joined(rule, proofs[:half])} {_joined(rule, proofs[half:])})" if half else proofs[0]


def _multiplied(left: Term, right: Term) -> Term:
    if right.shape == SCALAR != left.shape:
        left, right = right, left
    if left.shape != SCALAR:
        constructor, sign, shape = "Mul", "*m", (left.shape[0], right.shape[1])
    else:
        constructor, sign, shape = ("Times", "*", SCALAR) if right.shape == SCALAR else ("Scale", "*:", right.shape)
    zero = left.zero and f"({constructor}Left {left.zero} {right.data})"
    zero = zero or (right.zero and f"({constructor}Right {left.data} {right.zero})")
    text = f"{left.within(_PRODUCT)} {sign} {right.within(_APPLICATION)}"
    product = Term(shape, text, _PRODUCT, f"({constructor} {left.data} {right.data})", zero)
    if constructor != "Mul" and left.sign and right.sign:
        return product._replace(sign=f"(SignScale {left.sign} {right.sign})")
    return _entry(product) if constructor == "Mul" and shape == SCALAR else product
