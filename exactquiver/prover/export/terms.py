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


class Term(NamedTuple):
    """A 1×1 term is a scalar. `zero` is the Coq proof that it vanishes, if its form shows that."""

    shape: Shape
    text: str
    level: int
    data: str
    zero: str = ""

    def within(self, level: int) -> str:
        return self.text if self.level <= level else f"({self.text})"


class Call(NamedTuple):
    function: str
    arguments: list[Term]
    value: Term


class Terms:
    """Translates the formulas of one certificate, and numbers the sizes and `values` that they name."""

    def __init__(self, statement: dict[str, Any]) -> None:
        self.signature = signature = kernel.Signature(statement)
        sizes = (size for shape in signature.matrices.values() for size in shape)
        names = Names([*signature.matrices, *signature.functions, *sizes])
        self.names = {name: names.fresh(name) for name in (*signature.matrices, *signature.functions)}
        self._fresh = names.fresh
        self.sizes = {"1": "1"}
        self.values: dict[str, tuple[int, Shape]] = {}
        self.numbers: dict[str, str] = {}  # Coq is slow to read a long number, so the data names each
        self.facts: dict[str, Term] = {}
        self.calls: dict[str, dict[str, Call]] = {}  # by the kernel's letter, each way in which it is written
        self._expanded: dict[str, Value] = {}

    def size(self, name: str) -> str:
        """A small number stands for itself. Any other size is a variable, and so covers a large number too."""
        if name not in self.sizes:
            small = re.fullmatch("0|[1-9][0-9]{0,8}", name) and int(name) <= _LARGEST_UNARY
            self.sizes[name] = name if small else self._fresh(f"size_{name}" if name.isdigit() else name)
        return self.sizes[name]

    def type(self, shape: Shape) -> str:
        return FIELD if shape == SCALAR else f"'M[{FIELD}]_({self.size(shape[0])}, {self.size(shape[1])})"

    def numbered(self, sizes: Iterable[str]) -> str:
        return " ".join(str(list(self.sizes).index(size)) for size in sizes if self.size(size))

    def sort(self, shape: Shape) -> str:
        return "Sc" if shape == SCALAR else f"(Mx {self.numbered(shape)})"

    def nil(self, shape: Shape) -> Term:
        return Term(shape, "0", _ATOM, f"(Nil {self.sort(shape)})", f"(NilZero {self.sort(shape)})")

    def formula(self, tree: kernel.Node) -> Term:
        return tree.fold(self._combine)

    def sides(self, tree: kernel.Node) -> tuple[Term, Term]:
        left, right = (None if side.is_zero() else self.formula(side) for side in tree.parts)
        zero = self.nil((left or right or self.nil(SCALAR)).shape)
        return left or zero, right or zero

    def know(self, name: str, tree: kernel.Node, data: str, proof: str) -> None:
        """Let {name} stand for the gap of an equation, which Coq knows as `data`, with a `proof`."""
        left, right = self.sides(tree)
        gap = _added(left, _negative(right), right)
        self.facts[name] = gap._replace(data=f"(gap {data})", zero=f"(Known {proof})")
        self._expanded[name] = self.expanded(tree)

    def expanded(self, tree: kernel.Node) -> Value:
        self.signature.work = 0  # the kernel has already held the certificate to its limit
        return self.signature.value(tree, self._expanded)

    def _combine(self, node: kernel.Node, parts: list[Term]) -> Term:
        match node.kind:
            case "number":
                return self._number(node.label.split("/"))
            case "identity" if node.label == "1":
                return self._number(["1"])
            case "identity":
                text = f"(1%:M : 'M[{FIELD}]_{self.size(node.label)})"
                return Term((node.label, node.label), text, _ATOM, f"(One {self.numbered([node.label])})")
            case "name":
                return self._value(self.names[node.label], _ATOM, self.signature.matrices[node.label])
            case "fact":
                return self.facts[node.label]
            case "call":
                return self._call(node, parts)
            case "transpose" if len(node.label) % 2 and parts[0].shape != SCALAR:
                return _unary("Tr", parts[0], parts[0].shape[::-1], f"{parts[0].within(_ATOM)}^T", _TRANSPOSE)
            case "product":
                return reduce(_multiplied, parts)
            case "sum":
                return _sum(node.label, parts)
            case "brackets" | "transpose":
                return parts[0]
        raise AssertionError(node.kind)

    def _number(self, parts: list[str]) -> Term:
        digits = [str(int(part)) for part in parts]
        texts = [n if n == "1" else f"{n}%:R" if int(n) <= _LARGEST_UNARY else f"(large {n})" for n in digits]
        data = f"{'Fraction' if digits[1:] else 'Whole'} {' '.join(hex(int(n)) for n in digits)}"
        name = self.numbers.setdefault(data, f"constant{len(self.numbers) + 1}")
        return Term(
            SCALAR, " / ".join(texts), _PRODUCT if digits[1:] else _ATOM if digits == ["1"] else _TRANSPOSE, name
        )

    def _value(self, text: str, level: int, shape: Shape) -> Term:
        number, _ = self.values.setdefault(text, (len(self.values) + 1, shape))
        return Term(shape, text, level, f"(Name {self.sort(shape)} {number})")

    def _call(self, node: kernel.Node, arguments: list[Term]) -> Term:
        function = self.names[node.label]
        text = " ".join([function, *(argument.within(_ATOM) for argument in arguments)])
        value = self._value(text, _APPLICATION, self.signature.functions[node.label][1])
        [letter] = self.expanded(node).polynomial.names()
        self.calls.setdefault(letter, {}).setdefault(text, Call(function, arguments, value))
        return value


def _unary(constructor: str, term: Term, shape: Shape, text: str, level: int) -> Term:
    return Term(shape, text, level, f"({constructor} {term.data})", term.zero and f"({constructor}Zero {term.zero})")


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
    return total._replace(zero=_all_zero([term.zero for term in signed]) if all(t.zero for t in signed) else "")


def _all_zero(proofs: list[str]) -> str:
    """A sum is split in halves, since each step of the proof repeats the terms that it is about."""
    half = len(proofs) // 2
    return f"(AddZero {_all_zero(proofs[:half])} {_all_zero(proofs[half:])})" if half else proofs[0]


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
    if constructor == "Mul" and shape == SCALAR:
        return _unary("Entry", product, SCALAR, f"({text}) 0 0", _APPLICATION)
    return product
