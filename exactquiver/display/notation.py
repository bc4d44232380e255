"""Formulas and names, read into the pieces that LaTeX and MathML both set. Nothing is evaluated.

The notation is that of certificates and of `str` on a SymPy polynomial. `help(exactquiver.claims)` lists it.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from itertools import chain, pairwise
from typing import Any, NamedTuple

import sympy as sp

from exactquiver import kernel
from exactquiver.display.document import Formula, Grid, joined
from exactquiver.errors import Error
from exactquiver.expressions import reads_as_formula

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau upsilon phi chi psi omega "
    "Gamma Delta Theta Lambda Xi Sigma Phi Psi Omega"
)
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλμνξρστυφχψωΓΔΘΛΞΣΦΨΩ", strict=True))

SYMBOLS = GREEK | {"lam": "λ"}
"""The words that stand for one letter in a user's name. None looks like a Latin letter or a constant."""

LETTERS = SYMBOLS | {"pi": "π", "Pi": "Π", "RR": "ℝ", "CC": "ℂ", "QQ": "ℚ", "ZZ": "ℤ"}
"""The words that stand for one letter in a formula."""

SIGNS = {"-": "−", "!=": "≠", "<=": "≤", ">=": "≥", "->": "→", "<-": "←", "...": "…"}
"""The signs that a formula types in ASCII."""

_NAME = re.compile(r"([^\W\d_]+)([0-9]*(?:_[A-Za-z0-9]+)*)(['′]*)")
_TOKEN = re.compile(r"\d+x\d+|\d+(?:\.\d+)?(?:e[-+]\d+)?|[^\W\d_]\w*(?<!_)|\*\*|[!<>]=|->|<-|\.{3}|\S")
_CLOSING = {"(": ")", "[": "]", "{": "}", "⟨": "⟩"}
_DEEPEST = 20  # scripts within scripts: more can't be read, and TeX runs out of levels
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Piece(NamedTuple):
    """An element of MathML, by its tag, with a string or a list of pieces inside.

    A sign is "infix", "prefix" or "tight" in place of "mo". A "part" holds one of a formula's `parts`.
    """

    kind: str
    content: Any = ""


_THIN, _TRANSPOSE = Piece("mspace"), Piece("mtext", "T")
_RAISING = {"inv": Piece("mrow", [Piece("prefix", "−"), Piece("mn", "1")]), "pinv": Piece("tight", "+")}


def pieces(formula: Formula) -> list[Piece]:
    """A formula from left to right. Brackets are pieces like the rest, so that a line can break inside them."""
    if formula.certified:
        return kernel.parse(formula.source, relation=bool(re.search("[=>]", formula.source))).fold(_from_kernel)
    return _Reader(formula).items("the end")


def is_formula(source: str) -> bool:
    """Whether some text is in the notation, so that it can be typeset."""
    try:
        found = pieces(Formula(source))
        return bool(found) and max(map(_depth, found)) <= _DEEPEST
    except (Error, ValueError, RecursionError):
        return False


def _depth(piece: Piece) -> int:
    return 1 + max(map(_depth, piece.content), default=0) if isinstance(piece.content, list) else 0


def name(word: str, letters: Mapping[str, str] = LETTERS) -> Piece:
    """A name such as alpha_i or w2_0, as a letter with subscripts. Any other text stays as it is."""
    if re.fullmatch("[0-9]+", word):
        return Piece("mn", word)
    if not (match := _NAME.fullmatch(word)):
        return Piece("mtext", word)
    parts = [match[1], *filter(None, match[2].split("_"))]
    base, *indices = (Piece("mn" if part.isdigit() else "mi", letters.get(part, part)) for part in parts)
    base = scripted(base, True, _row(joined(indices, Piece("tight", ",")))) if indices else base
    return _row([base, *[Piece("tight", "′")] * len(match[3])])


def symbol_names(whole: sp.Basic) -> dict[str, Piece]:
    """How each symbol of an expression is set, so that none looks like another or like a formula."""
    found = {symbol.name: name(symbol.name, SYMBOLS) for symbol in whole.atoms(sp.Symbol, sp.MatrixSymbol)}
    looks = Counter(map(repr, found.values()))
    for word, piece in found.items():
        if looks[repr(piece)] > 1:
            found[word] = Piece("mtext", word)
        if reads_as_formula(word) and not whole.is_Symbol:
            found[word] = _row([Piece("tight", "("), piece, Piece("tight", ")")])
    return found


def readable(source: str) -> str:
    """A formula in Unicode, for a terminal.

    >>> readable("-2*eta*j**2 != Q^-1*W'*alpha_1")
    '−2·η·j² ≠ Q⁻¹·Wᵀ·α₁'
    """

    def token(match: re.Match[str]) -> str:
        if match[1]:
            return match[1].translate(_RAISED)
        if parts := _NAME.fullmatch(match[0]):
            index = parts[2].removeprefix("_")
            return LETTERS.get(parts[1], parts[1]) + (index.translate(_LOWERED) if index.isdigit() else parts[2])
        signs = SIGNS | {"*": "·", "**": "^", "'": "ᵀ"}
        return match[0].replace("x", "×") if match[0][0].isdigit() else signs.get(match[0], match[0])

    return re.sub(rf"(?:\*\*|\^)(-?\d+)|{_TOKEN.pattern}", token, source)


def number(token: str) -> Piece:
    """A number such as 2.5 or 1e-12, or a shape such as 3x4."""
    digits, _, exponent = token.partition("e")
    factors = [Piece("mn", factor) for factor in digits.split("x")]
    if exponent:
        power = scripted(Piece("mn", "10"), False, Piece("mn", str(int(exponent))))
        factors = [power] if digits == "1" else [*factors, power]
    return _row(joined(factors, Piece("infix", "×")))


def _from_kernel(node: kernel.Node, parts: list[list[Piece]]) -> list[Piece]:
    def apart(sign: str) -> list[Piece]:
        return [piece for part in joined(parts, [_sign(sign, True)]) for piece in part]

    match node.kind:
        case "number":
            return joined(map(number, node.label.split("/")), Piece("tight", "/"))
        case "name":
            return [name(node.label)]
        case "identity" | "ones" | "zero":
            letter = name({"identity": "I", "ones": "ones", "zero": "0"}[node.kind])
            return [scripted(letter, True, _row(joined(map(name, node.label.split(",")), Piece("tight", ","))))]
        case "fact":
            return [Piece("mtext", f"[{node.label}]")]
        case "call" | "brackets":
            return [*[name(node.label)] * bool(node.label), Piece("tight", "("), *apart(","), Piece("tight", ")")]
        case "transpose":
            return [*parts[0][:-1], scripted(parts[0][-1], False, Piece("mtext", "T" * len(node.label)))]
        case "product":
            return parts[0] + [piece for a, b in pairwise(parts) for piece in (_times(a[-1], b[0]), *b)]
        case "sum":
            signed = [piece for k, part in enumerate(parts) for piece in (_sign(node.label[k], k > 0), *part)]
            return signed[node.label[0] == "+" :]
    return apart(node.label)


def _sign(sign: str, after_operand: bool) -> Piece:
    return Piece("infix" if after_operand else "prefix", SIGNS.get(sign, sign))


def _times(left: Piece, right: Piece) -> Piece:
    """A dot where two factors would otherwise run together, as two numbers or two words do."""
    words = all(factor.kind == "mi" and len(factor.content) > 1 for factor in (left, right))
    return Piece("infix", "·") if words or right.kind == "mn" else _THIN


def _in_brackets(items: list[Piece]) -> list[Piece]:
    return [Piece("tight", "("), *items, Piece("tight", ")")]


def _row(items: list[Piece]) -> Piece:
    return items[0] if len(items) == 1 else Piece("mrow", items)


def scripted(base: Piece, below: bool, script: Piece) -> Piece:
    if not below and base.kind == "msub":
        return Piece("msubsup", [*base.content, script])
    return Piece("msub" if below else "msup", [base, script])


class _Reader:
    def __init__(self, formula: Formula) -> None:
        self.source, self.parts = formula.source, list(reversed(formula.parts))
        self.tokens = ["the end", *reversed(_TOKEN.findall(self.source))]

    def accept(self, *options: str) -> str | None:
        return self.tokens.pop() if self.tokens[-1] in options else None

    def items(self, closing: str) -> list[Piece]:
        items: list[Piece] = []
        operand = False
        while not self.accept(closing):
            token = self.tokens[-1]
            if operand and (mark := self.accept("^", "**", "_", "'")):
                items[-1] = scripted(items[-1], mark == "_", _TRANSPOSE if mark == "'" else self.script())
            elif operand and self.accept("*"):
                items.append(_times(items[-1], name(self.tokens[-1].partition(".")[0])))
                operand = False
            elif token in (*SIGNS, *",/:;!·") or (len(token) == 1 and unicodedata.category(token) == "Sm"):
                tight = self.tokens.pop() in "/!" or (token == "|" and " | " not in self.source)
                items.append(Piece("tight", token) if tight else _sign(token, operand))
                operand = token in ("|", "...", "!")
            else:
                items += [_THIN] * (operand and token.isalpha() and items[-1].content != "|") + self.operand()
                operand = True
        return items

    def script(self) -> Piece:
        if self.accept("("):
            return _row(self.items(")"))
        return _row([_sign("-", False)] * bool(self.accept("-")) + self.operand())

    def grid(self) -> Grid | None:
        """The rest of a matrix that is written as [[A, B], [C, D]]. If it is none, nothing is read."""
        rows: list[list[str]] = []
        depth = 1
        for read, token in enumerate(reversed(self.tokens), start=1):
            depth += (token in _CLOSING) - (token in _CLOSING.values())
            if depth == 2 and token in ("[", ","):
                rows += [[]] * (token == "[")
                rows[-1].append("")
            elif depth >= 2:
                rows[-1][-1] += f" {token}"
            elif depth == 0 and len(set(map(len, rows))) == 1:
                cells: Any = [[Formula(cell) for cell in row] for row in rows]
                for cell in chain(*cells):
                    pieces(cell)  # so that a fault shows now, and not in a renderer
                del self.tokens[-read:]
                return Grid((len(rows), len(rows[0])), cells)
            elif depth == 0 or token not in ("]", ","):
                break
        return None

    def bracketed(self) -> list[Piece]:
        """What stands before the next closing bracket, in brackets unless it is one name."""
        items = self.items(")")
        return items if len(items) == 1 and items[0].kind in ("mi", "msub") else _in_brackets(items)

    def operand(self) -> list[Piece]:
        token = self.tokens.pop()
        if token == "[" == self.tokens[-1] and not self.parts and (grid := self.grid()):
            return [Piece("part", grid)]
        if token in _CLOSING:
            return [Piece("tight", token), *self.items(_CLOSING[token]), Piece("tight", _CLOSING[token])]
        if token == "I" and self.accept("["):
            return [scripted(name(token), True, _row(self.items("]")))]
        if token == "sqrt" and self.accept("("):
            return [Piece("msqrt", self.items(")"))]
        if token == "norm" and self.accept("("):
            return [Piece("tight", "‖"), *self.items(")"), Piece("tight", "‖")]
        if token in _RAISING and self.accept("("):
            *inner, last = self.bracketed()
            raised = [*inner, scripted(last, False, _RAISING[token])]
            return _in_brackets(raised) if self.tokens[-1] in ("^", "**", "'") else raised
        if token == "#" and self.parts:
            return [Piece("part", self.parts.pop())]
        if token == "the end" or not token[0].isalnum():
            raise Error(f"Can't typeset {self.source!r} at {token!r}. The notation is in help(exactquiver.claims).")
        return [number(token) if token[0].isdigit() else name(token)]
