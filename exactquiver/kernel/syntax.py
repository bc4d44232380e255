"""The notation of certificates, as one syntax tree. Everything that reads a formula reads this tree.

relation = sum ("=" | ">=" | ">") sum
sum      = ["-"] product {("+" | "-") product}
product  = factor {"*" factor}
factor   = (number | name | name "(" sum {"," sum} ")" | constant | "{" fact "}" | "(" sum ")") {"'"}
constant = "I[" size "]" | "ones[" size "]" | "0[" size "," size "]"
"""

import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

from exactquiver import limits
from exactquiver.errors import Error

NAME = re.compile(r"[^\W\d]\w*")
_NUMBER = re.compile(r"[0-9]{1,1000}(?:/[1-9][0-9]{0,999})?")
_TOKEN = re.compile(r"(?:I|ones)\[[\w*]+\]|0\[[\w*]+,[\w*]+\]|\{[^{}]+\}|[\w/]+|>=|\S")
_END = "the end"

T = TypeVar("T")
Kind = Literal[
    "number", "name", "identity", "ones", "zero", "fact", "call", "brackets", "transpose", "product", "sum", "relation"
]
_CONSTANTS: dict[str, Kind] = {"I": "identity", "ones": "ones", "0": "zero"}
_BRACKETED = {"identity": "I[%s]", "ones": "ones[%s]", "zero": "0[%s]", "fact": "{%s}"}


class Node(NamedTuple):
    """A formula as it was written, which starts `at` this character of its text.

    `label` is the number, name, size, fact, function or relation; a sum's signs, one for each part; or the primes.
    """

    kind: Kind
    label: str
    parts: tuple["Node", ...]
    at: int

    def fold(self, combine: Callable[["Node", list[T]], T]) -> T:
        """`combine` each node with the results for its parts. A loop, so that deep brackets don't exhaust the stack."""
        order, pending = [], [self]
        while pending:
            order.append(pending.pop())
            pending += order[-1].parts
        results: list[T] = []
        for node in reversed(order):
            first = len(results) - len(node.parts)
            results[first:] = [combine(node, results[first:])]
        return results[0]

    def text(self, relabel: Callable[["Node"], str] = lambda node: node.label) -> str:
        """The formula in the notation, perhaps with other labels."""
        return self.fold(lambda node, parts: _written(node.kind, relabel(node), parts))

    def is_zero(self) -> bool:
        """Whether this is just 0, which as a side of an equation has the other side's shape."""
        return (self.kind, self.label) == ("number", "0")


def _written(kind: Kind, label: str, parts: list[str]) -> str:
    match kind:
        case "call" | "brackets":
            return f"{label}({', '.join(parts)})"
        case "transpose":
            return parts[0] + label
        case "product" | "relation":
            return ("*" if kind == "product" else f" {label} ").join(parts)
        case "sum":
            rest = "".join(f" {sign} {part}" for sign, part in zip(label[1:], parts[1:], strict=True))
            return label[0].strip("+") + parts[0] + rest
    return _BRACKETED.get(kind, "%s") % label


def parse(text: Any, *, relation: bool = False) -> Node:
    """The tree of a formula, or of a `relation` between two. Names and shapes are not checked here.

    >>> parse("-A'*(B+C) = 0", relation=True).parts[0].text()
    "-A'*(B + C)"
    """
    if relation and not (isinstance(text, str) and len(re.findall(">=|>|=", text)) == 1):
        raise Error("an equation must be a string with one =, or an inequality with one >= or >")
    if not isinstance(text, str):
        raise Error("a formula must be a string")
    limits.require("CERTIFICATE_WORK", sum(map(text.count, "+-*(',")), "Operations in a formula")
    parser = _Parser(text.replace("−", "-"))
    tree = parser.sum(0)
    if relation:
        tree = Node("relation", parser.accept(">=", ">") or parser.expect("="), (tree, parser.sum(0)), tree.at)
    parser.expect(_END)
    return tree


class _Parser:
    def __init__(self, text: str) -> None:
        self.matches, self.length = _TOKEN.finditer(text), len(text)
        self.token, self.at = "", 0
        self.take()

    def take(self) -> str:
        token, match = self.token, next(self.matches, None)
        self.token, self.at = (match[0], match.start()) if match else (_END, self.length)
        return token

    def accept(self, *options: str) -> str:
        return self.take() if self.token in options else ""

    def expect(self, token: str) -> str:
        if self.token != token:
            raise Error(f"expected {token}, but found {self.token[:40]!r} at character {self.at + 1}")
        return self.take()

    def sum(self, depth: int) -> Node:
        limits.require("NESTING", depth, "Levels of brackets")
        at, signs, parts = self.at, [self.accept("-") or "+"], [self.product(depth)]
        while sign := self.accept("+", "-"):
            signs.append(sign)
            parts.append(self.product(depth))
        return parts[0] if signs == ["+"] else Node("sum", "".join(signs), tuple(parts), at)

    def product(self, depth: int) -> Node:
        parts = [self.factor(depth)]
        while self.accept("*"):
            parts.append(self.factor(depth))
        return Node("product", "", tuple(parts), parts[0].at) if parts[1:] else parts[0]

    def factor(self, depth: int) -> Node:
        node, primes = self.primary(depth), 0
        while self.accept("'"):
            primes += 1
        return Node("transpose", "'" * primes, (node,), node.at) if primes else node

    def primary(self, depth: int) -> Node:
        at, token = self.at, self.take()
        if NAME.fullmatch(token) and not self.accept("("):
            return Node("name", token, (), at)
        if token == "(" or NAME.fullmatch(token):
            parts = [self.sum(depth + 1)]
            while token != "(" and self.accept(","):
                parts.append(self.sum(depth + 1))
            self.expect(")")
            return Node("brackets" if token == "(" else "call", token.strip("("), tuple(parts), at)
        if token[0] + token[-1] == "{}":
            return Node("fact", token[1:-1], (), at)
        head, _, sizes = token.partition("[")
        if head in _CONSTANTS and sizes:
            return Node(_CONSTANTS[head], sizes[:-1], (), at)
        if _NUMBER.fullmatch(token):
            return Node("number", token, (), at)
        raise Error(f"expected a number, a name or a bracket, but found {token[:40]!r} at character {at + 1}")
