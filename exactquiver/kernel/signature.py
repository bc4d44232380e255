"""What a statement declares, and its formulas expanded with their shapes checked."""

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from exactquiver import limits
from exactquiver.errors import Error
from exactquiver.kernel.algebra import (
    SCALAR,
    Monomial,
    Polynomial,
    Shape,
    Word,
    atom,
    collect,
    constant,
    monomial,
    signed_sum,
    transposed,
)
from exactquiver.kernel.syntax import NAME, Node, parse

KNOWN = {
    "tr": (("nn",), ("1", "1")),
    "det": (("nn",), ("1", "1")),
    "blockdet": (("mm", "mn", "nm", "nn"), ("1", "1")),
    "exp": (("11",), ("1", "1")),
    "log": (("11",), ("1", "1")),
    "kron": (("mn", "pq"), ("mp", "nq")),
    "hadamard": (("mn", "mn"), ("m", "n")),
    "diag": (("n1",), ("n", "n")),
}
"""The functions of version 2: the shapes of the arguments, and the factors of the value's two sizes."""

RESERVED = frozenset([*KNOWN, "square"])


class Value(NamedTuple):
    """A polynomial. If its form shows a `relation` to zero, `rests_on` has the hypotheses that this needs."""

    polynomial: Polynomial
    rests_on: frozenset[str] | None = None
    relation: str = "="

    @property
    def sign(self) -> str | None:
        return None if self.rests_on is None else self.relation

    @property
    def zero_by(self) -> frozenset[str] | None:
        return self.rests_on if self.relation == "=" else None


def _signed(polynomial: Polynomial, relation: str, parts: list[Value]) -> Value:
    """A value with this relation to zero, provided that all the parts have a sign."""
    reasons = [part.rests_on for part in parts if part.rests_on is not None]
    return Value(polynomial, frozenset().union(*reasons) if len(reasons) == len(parts) else None, relation)


def table(value: Any, what: str, keys: tuple[str, ...] = (), optional: tuple[str, ...] = ()) -> dict[str, Any]:
    """A JSON object, with just these keys if any are given."""
    if not isinstance(value, dict):
        raise Error(f"{what} must be an object")
    allowed = {*keys, *optional}
    for key in value:
        if keys and key not in allowed:
            raise Error(f"{what} has the unknown key {key!r}. Its keys are {', '.join((keys + optional)[:9])}")
        if not keys and not re.fullmatch(r"[\w.-]+", key):
            raise Error(f"{what} has the name {key!r}, but a name is made of letters, digits, _, . and -")
    for key in keys:
        if key not in value:
            raise Error(f"{what} has no {key!r}")
    return value


class Signature:
    """The matrices and unknown functions that a statement declares, read as in a certificate of this version."""

    def __init__(self, statement: Any, version: int = 1) -> None:
        table(statement, "the statement", ("matrices", "hypotheses", "conclusions"), ("functions",))
        self.extended, _shape = version > 1, self._shape
        self.matrices = {name: _shape(shape, name) for name, shape in table(statement["matrices"], "matrices").items()}
        self.functions: dict[str, tuple[list[Shape], Shape]] = {}
        for name, entry in table(statement.get("functions", {}), "functions").items():
            if not isinstance(table(entry, f"the function {name!r}", ("arguments", "value"))["arguments"], list):
                raise Error(f"the arguments of {name!r} must be a list of shapes")
            self.functions[name] = [_shape(s, name) for s in entry["arguments"]], _shape(entry["value"], name)
        for name in (*self.matrices, *self.functions):
            if not NAME.fullmatch(name) or name == "I" or (name in self.matrices and name in self.functions):
                raise Error(f"{name!r} can't be the name of a matrix or function")
        if self.extended and (taken := RESERVED & self.functions.keys()):
            raise Error(f"{min(taken)!r} is a known function, so it can't be declared")
        self.calls: dict[str, tuple[str, list[Polynomial]]] = {}  # the function and arguments behind a letter
        self.work = 0
        self._atoms = {name: Value(atom(name, shape)) for name, shape in self.matrices.items()}

    def _shape(self, value: Any, name: str) -> Shape:
        if not (isinstance(value, list) and len(value) == 2 and all(re.fullmatch(r"[\w*]+", str(n)) for n in value)):
            raise Error(f'the shape of {name!r} must be two sizes, such as ["n", "1"]')
        return self.size(str(value[0])), self.size(str(value[1]))

    def size(self, text: str) -> str:
        """A size in its normal form. In version 2 it is a product of names and positive numbers."""
        if not self.extended and "*" not in text:
            return text
        limits.require("NESTING", text.count("*"), "Factors in a size")
        factors = text.split("*")
        digits = [n for n in factors if n.isascii() and n.isdigit()]
        # The bound on the digits only keeps Python's conversion of the number quick.
        number = math.prod(map(int, digits)) if sum(map(len, digits)) <= 1000 else 0
        if not (self.extended and number and re.fullmatch(r"\w+(\*\w+)*", text)):
            raise Error(f"{text[:40]!r} is not a size. From version 2, one is a product of names and positive numbers")
        return "*".join([str(number)] * (number > 1) + sorted(n for n in factors if n not in digits)) or "1"

    def value(self, tree: Node, facts: Mapping[str, Value]) -> Value:
        """A formula, expanded. Of an equation it is the left side less the right."""
        return tree.fold(lambda node, parts: self._combine(node, parts, facts))

    def equation(self, text: Any) -> Polynomial:
        """The left side less the right. A side that is just 0 has the other's shape."""
        return self.relation(text)[1]

    def relation(self, text: Any) -> tuple[str, Polynomial]:
        """Which of =, >= and > a formula has, and its left side less its right."""
        tree = parse(text, relation=True)
        gap = self.value(tree, {}).polynomial
        if tree.label != "=" and not (self.extended and gap.shape[0] == gap.shape[1]):
            raise Error("an inequality needs version 2, and sides that are square")
        return tree.label, gap

    def spend(self, work: int) -> None:
        self.work += work
        limits.require("CERTIFICATE_WORK", self.work, "Factors to multiply out in this certificate")

    def _combine(self, node: Node, parts: list[Value], facts: Mapping[str, Value]) -> Value:
        match node.kind:
            case "relation":
                sides = zip((1, -1), node.parts, parts, strict=True)
                signed = [(sign, part.polynomial) for sign, side, part in sides if not side.is_zero()]
                return Value(signed_sum(signed)) if signed else parts[0]
            case "sum":
                return self._sum(node.label, parts)
            case "product":
                return reduce(self._product, parts)
            case "transpose":
                return (
                    parts[0]._replace(polynomial=parts[0].polynomial.transpose()) if len(node.label) % 2 else parts[0]
                )
            case "brackets":
                result = parts[0]
            case "number":
                result = Value(constant(Fraction(node.label)), frozenset(), ">" if Fraction(node.label) else ">=")
            case "identity":
                result = Value(constant(Fraction(1), self.size(node.label)), frozenset(), ">")
            case "ones" if self.extended:
                n = self.size(node.label)
                result = Value(constant(Fraction(1)) if n == "1" else atom(f"ones[{n}]", (n, "1")))
            case "zero" if self.extended:
                result = Value(Polynomial(self._shape(node.label.split(","), "0"), {}), frozenset())
            case "call" if self.extended and node.label == "square" and len(parts) <= 2:
                result = self._square(*parts)
            case "call" if self.extended and node.label == "tr" and len(parts) == 1:
                result = parts[0]._replace(polynomial=self.trace(parts[0].polynomial))
            case "name" if node.label in self.matrices:
                result = self._atoms[node.label]
            case "fact" if node.label in facts:
                result = facts[node.label]
            case "call" if node.label in self.functions or (self.extended and node.label in KNOWN):
                result = Value(self.call(node.label, [part.polynomial for part in parts]))
            case _:
                wanted = {"name": "a declared matrix", "fact": "a hypothesis or an earlier lemma"}
                found = f"{node.label[:40]!r} at character {node.at + 1}"
                raise Error(f"expected {wanted.get(node.kind, 'a declared function')}, but found {found}")
        self.spend(_size(result.polynomial))
        return result

    def _sum(self, signs: str, parts: list[Value]) -> Value:
        bits = sum(c.denominator.bit_length() - 1 for part in parts for c in part.polynomial.terms.values())
        self.spend((bits // 1000) ** 2)  # adding fractions multiplies their denominators
        total = signed_sum([(-1 if s == "-" else 1, part.polynomial) for s, part in zip(signs, parts, strict=True)])
        if any(s == "-" and part.sign != "=" for s, part in zip(signs, parts, strict=True)):
            return Value(total)
        found = {part.sign for part in parts}
        return _signed(total, ">" if ">" in found else ">=" if ">=" in found else "=", parts)

    def _product(self, left: Value, right: Value) -> Value:
        p, q = left.polynomial, right.polynomial
        self.spend(_size(p) * len(q.terms) + _size(q) * len(p.terms))
        if "=" in (left.sign, right.sign) or SCALAR not in (p.shape, q.shape):
            return Value(p.times(q), right.zero_by if left.zero_by is None else left.zero_by)
        return _signed(p.times(q), ">" if left.sign == right.sign == ">" else ">=", [left, right])

    def _square(self, side: Value, *middle: Value) -> Value:
        """SᵀS, or SᵀHS, which is semidefinite if H is."""
        product = reduce(self._product, [Value(side.polynomial.transpose()), *middle, Value(side.polynomial)])
        return _signed(product.polynomial, ">=", list(middle))

    def trace(self, matrix: Polynomial) -> Polynomial:
        self._known("tr", [matrix])
        terms = matrix.terms.items()
        parts = [(numbers, self._word_trace(word, matrix.shape[0]), c) for (numbers, word), c in terms]
        return collect(SCALAR, ((monomial(s + t, ()), c * d) for s, ((t, _), d), c in parts))

    def _word_trace(self, word: Word, size: str) -> tuple[Monomial, Fraction]:
        """The trace of a word as one term. It is the same for the word's rotations and their transposes."""
        self.spend(len(word) ** 2 // 8)
        if word:
            turns = [w[k:] + w[:k] for w in (word, transposed(word)) for k in range(len(word))]
            word = min(turns, key=lambda turn: (turn[0].rows != "1", turn))
            if word[0].rows == "1":
                return monomial((), word), Fraction(1)
            total = self.call("tr", [Polynomial((word[0].rows,) * 2, {((), word): Fraction(1)})])
        else:
            total = constant(Fraction(1))
            for n in size.split("*"):
                number = n.isascii() and n.isdigit()
                total = total.times(constant(Fraction(n)) if number else self.call("tr", [constant(Fraction(1), n)]))
        return next(iter(total.terms.items()))

    def _known(self, function: str, arguments: list[Polynomial]) -> Shape:
        patterns, value = KNOWN[function]
        sizes, given = {"1": "1"}, [n for argument in arguments for n in argument.shape]
        pairs = zip("".join(patterns), given, strict=False)
        if len(arguments) != len(patterns) or any(sizes.setdefault(n, size) != size for n, size in pairs):
            raise Error(f"{function} takes arguments of the shapes {', '.join(map('×'.join, patterns))}")
        rows, columns = (self.size("*".join(sizes[n] for n in factors)) for factors in value)
        return rows, columns

    def call(self, function: str, arguments: list[Polynomial]) -> Polynomial:
        """The value of a function, as a letter that is named after the normal forms of the arguments."""
        if function in self.functions:
            shapes, shape = self.functions[function]
            if [argument.shape for argument in arguments] != shapes:
                raise Error(f"{function} takes arguments of the shapes {', '.join(map('×'.join, shapes))}")
        else:
            shape = self._known(function, arguments)
        for argument in arguments:
            self.spend(sum(len(a.name) for s, w in argument.terms for word in (*s, w) for a in word))
            if any(max(c.numerator.bit_length(), c.denominator.bit_length()) > 3000 for c in argument.terms.values()):
                raise Error(f"a coefficient in an argument of {function} is too long")
        name = f"{function}({', '.join(a.shaped_text() if self.extended else a.text() for a in arguments)})"
        self.calls[name] = function, arguments
        return atom(name, shape)


def _size(p: Polynomial) -> int:
    letters = sum(len(word) + sum(map(len, numbers)) for numbers, word in p.terms)
    return letters + sum(1 + (c.numerator.bit_length() + c.denominator.bit_length()) // 8 for c in p.terms.values())
