"""What a statement declares, and its formulas expanded with their shapes checked."""

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from exactquiver import limits
from exactquiver.errors import Error
from exactquiver.kernel.algebra import Polynomial, Shape, atom, constant, signed_sum
from exactquiver.kernel.syntax import NAME, Node, parse


class Value(NamedTuple):
    """A polynomial, and if its form shows it to be zero, the hypotheses on which that rests."""

    polynomial: Polynomial
    zero_by: frozenset[str] | None = None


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


def _shape(value: Any, name: str) -> Shape:
    if not (isinstance(value, list) and len(value) == 2 and all(re.fullmatch(r"\w+", str(n)) for n in value)):
        raise Error(f'the shape of {name!r} must be two sizes, such as ["n", "1"]')
    return str(value[0]), str(value[1])


class Signature:
    """The matrices and unknown functions that a statement declares."""

    def __init__(self, statement: Any) -> None:
        table(statement, "the statement", ("matrices", "hypotheses", "conclusions"), ("functions",))
        self.matrices = {name: _shape(shape, name) for name, shape in table(statement["matrices"], "matrices").items()}
        self.functions: dict[str, tuple[list[Shape], Shape]] = {}
        for name, entry in table(statement.get("functions", {}), "functions").items():
            if not isinstance(table(entry, f"the function {name!r}", ("arguments", "value"))["arguments"], list):
                raise Error(f"the arguments of {name!r} must be a list of shapes")
            self.functions[name] = [_shape(s, name) for s in entry["arguments"]], _shape(entry["value"], name)
        for name in (*self.matrices, *self.functions):
            if not NAME.fullmatch(name) or name == "I" or (name in self.matrices and name in self.functions):
                raise Error(f"{name!r} can't be the name of a matrix or function")
        self.calls: dict[str, tuple[str, list[Polynomial]]] = {}  # the function and arguments behind a letter
        self.work = 0
        self._atoms = {name: Value(atom(name, shape)) for name, shape in self.matrices.items()}

    def value(self, tree: Node, facts: Mapping[str, Value]) -> Value:
        """A formula, expanded. Of an equation it is the left side less the right."""
        return tree.fold(lambda node, parts: self._combine(node, parts, facts))

    def equation(self, text: Any) -> Polynomial:
        """The left side less the right. A side that is just 0 has the other's shape."""
        return self.value(parse(text, relation=True), {}).polynomial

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
                return Value(parts[0].polynomial.transpose(), parts[0].zero_by) if len(node.label) % 2 else parts[0]
            case "brackets":
                result = parts[0]
            case "number":
                result = Value(constant(Fraction(node.label)))
            case "identity":
                result = Value(constant(Fraction(1), node.label))
            case "name" if node.label in self.matrices:
                result = self._atoms[node.label]
            case "fact" if node.label in facts:
                result = facts[node.label]
            case "call" if node.label in self.functions:
                result = Value(self._call(node.label, [part.polynomial for part in parts]))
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
        reasons = [part.zero_by for part in parts if part.zero_by is not None]
        return Value(total, frozenset().union(*reasons) if len(reasons) == len(parts) else None)

    def _product(self, left: Value, right: Value) -> Value:
        p, q = left.polynomial, right.polynomial
        self.spend(_size(p) * len(q.terms) + _size(q) * len(p.terms))
        return Value(p.times(q), right.zero_by if left.zero_by is None else left.zero_by)

    def _call(self, function: str, arguments: list[Polynomial]) -> Polynomial:
        shapes, shape = self.functions[function]
        if [argument.shape for argument in arguments] != shapes:
            raise Error(f"{function} takes arguments of the shapes {', '.join(map('×'.join, shapes))}")
        for argument in arguments:
            self.spend(sum(len(a.name) for s, w in argument.terms for word in (*s, w) for a in word))
            if any(max(c.numerator.bit_length(), c.denominator.bit_length()) > 3000 for c in argument.terms.values()):
                raise Error(f"a coefficient in an argument of {function} is too long")
        name = f"{function}({', '.join(argument.text() for argument in arguments)})"
        self.calls[name] = function, arguments
        return atom(name, shape)


def _size(p: Polynomial) -> int:
    letters = sum(len(word) + sum(map(len, numbers)) for numbers, word in p.terms)
    return letters + sum(1 + (c.numerator.bit_length() + c.denominator.bit_length()) // 8 for c in p.terms.values())
