"""Formulas as MathML. They are never evaluated.

A certificate's equations are set from the kernel's tree. The claims' prose has a looser notation, with its own reader.
"""

import re
import unicodedata
from html import escape
from itertools import pairwise

from exactquiver import kernel
from exactquiver.claims import SPAN
from exactquiver.display import LETTERS, SIGNS, split
from exactquiver.errors import Error

_TOKEN = re.compile(r"\d+x\d+|\d+(?:\.\d+)?(?:e[-+]\d+)?|[^\W\d_]\w*(?<!_)|\*\*|[!<>]=|->|<-|\.{3}|\S")
_CLOSING = {"(": ")", "[": "]", "{": "}", "⟨": "⟩"}
_THIN = '<mspace width=".12em"></mspace>'
_BREAKS = tuple(f'<mo form="infix">{sign}</mo>' for sign in "=+−")
_UNBROKEN = 20


def prose(text: str) -> str:
    """HTML for text with `$...$` spans.

    >>> prose("If a < b, take $x_1$")
    'If a &lt; b, take <math><msub><mi>x</mi><mn>1</mn></msub></math>'
    """
    parts = SPAN.split(text)
    html = [escape(parts[0])]
    for source, after in zip(parts[1::2], parts[2::2], strict=True):
        *pieces, last = _pieces(source)
        if after.startswith(tuple(".,:;)")):  # or a line could begin with it
            last, after = f'<span class="together">{last}{after[0]}</span>', after[1:]
        html += [*pieces, last, escape(after)]
    return "".join(html)


def formula(source: str) -> str:
    """MathML for one formula."""
    return "".join(_pieces(source))


def equation(source: str) -> str:
    """MathML for an equation of a certificate."""
    return "".join(_broken(kernel.parse(source, relation=True).fold(_elements), source))


def _elements(node: kernel.Node, parts: list[list[str]]) -> list[str]:
    match node.kind:
        case "number":
            return _joined([[_number(part)] for part in node.label.split("/")], _tight("/"))
        case "name":
            return [name(node.label)]
        case "identity":
            return [_scripted(name("I"), True, name(node.label))]
        case "call" | "brackets":
            function = [name(node.label)] if node.label else []
            return [*function, _tight("("), *_joined(parts, _operator(",", True)), _tight(")")]
        case "transpose":
            return [*parts[0][:-1], _scripted(parts[0][-1], False, f"<mtext>{'T' * len(node.label)}</mtext>")]
        case "product":
            return parts[0] + [item for a, b in pairwise(parts) for item in (_times(a[-1], b[0]), *b)]
        case "sum":
            signed = enumerate(zip(node.label, parts, strict=True))
            return [item for k, (sign, part) in signed for item in (_operator(sign, k > 0), *part)][
                node.label[0] == "+" :
            ]
    return _joined(parts, _operator(node.label, True))


def name(word: str) -> str:
    """The MathML element for a name such as alpha_i. Any other text stays as it is."""
    parts = split(word)
    if not parts or parts.primes:
        return f"<mtext>{escape(word)}</mtext>"
    base, *indices = (
        f"<mn>{part}</mn>" if part.isdigit() else f"<mi>{LETTERS.get(part, part)}</mi>"
        for part in (parts.stem, *parts.subscripts)
    )
    return f"<msub>{base}{_row(_joined([[index] for index in indices], _tight(',')))}</msub>" if indices else base


def _joined(parts: list[list[str]], sign: str) -> list[str]:
    return [item for part in parts for item in (sign, *part)][1:]


def _operator(sign: str, after_operand: bool) -> str:
    return f'<mo form="{"infix" if after_operand else "prefix"}">{escape(SIGNS.get(sign, sign))}</mo>'


def _times(left: str, right: str) -> str:
    """A dot where two factors would otherwise run together, as two numbers or two words do."""
    words = all(re.fullmatch(r"<mi>\w\w+</mi>", factor) for factor in (left, right))
    return "<mo>·</mo>" if words or right.startswith("<mn>") else _THIN


def _row(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"<mrow>{''.join(items)}</mrow>"


def _tight(sign: str) -> str:
    return f'<mo stretchy="false" lspace="0" rspace="0">{escape(sign)}</mo>'


def _pieces(source: str) -> list[str]:
    return _broken(_Reader(source).items("the end"), source)


def _broken(items: list[str], source: str) -> list[str]:
    """A long formula is several <math> elements, since a browser won't break a line inside one."""
    pieces = [""]
    for item in items:
        pieces[-1] += item
        if item in _BREAKS and len(source) > _UNBROKEN:
            pieces.append("")
    return [f"<math>{piece}</math>" for piece in pieces]


class _Reader:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens = ["the end", *reversed(_TOKEN.findall(source))]

    def accept(self, *options: str) -> str | None:
        return self.tokens.pop() if self.tokens[-1] in options else None

    def items(self, closing: str) -> list[str]:
        """The elements up to `closing`. Brackets are not nested in rows, so that a line can break inside them."""
        items: list[str] = []
        operand = False
        while not self.accept(closing):
            if operand and (mark := self.accept("^", "**", "_", "'")):
                items[-1] = _scripted(items[-1], mark == "_", "<mtext>T</mtext>" if mark == "'" else self.script())
            elif operand and self.accept("*"):
                items.append(self.times(items[-1]))
                operand = False
            elif sign := self.sign():
                items.append(self.operator(sign, operand))
                operand = sign in ("|", "...", "!")
            else:
                items += [_THIN] * (operand and self.tokens[-1].isalpha() and "|" not in items[-1]) + self.operand()
                operand = True
        return items

    def times(self, left: str) -> str:
        right = self.tokens[-1]
        return _times(left, f"<mn>{right}</mn>" if right[0].isdigit() else name(right))

    def sign(self) -> str | None:
        token = self.tokens[-1]
        is_sign = token in (*SIGNS, *",/:;!") or (len(token) == 1 and unicodedata.category(token) == "Sm")
        return self.tokens.pop() if is_sign else None

    def operator(self, sign: str, after_operand: bool) -> str:
        if sign in "/!" or (sign == "|" and " | " not in self.source):
            return _tight(sign)
        return _operator(sign, after_operand)

    def script(self) -> str:
        if self.accept("("):
            return _row(self.items(")"))
        return _row(["<mo>−</mo>"] * bool(self.accept("-")) + self.operand())

    def operand(self) -> list[str]:
        token = self.tokens.pop()
        if token in _CLOSING:
            return [_tight(token), *self.items(_CLOSING[token]), _tight(_CLOSING[token])]
        if token == "I" and self.accept("["):
            return [_scripted(name(token), True, _row(self.items("]")))]
        if token == "sqrt" and self.accept("("):
            return [f"<msqrt>{_row(self.items(')'))}</msqrt>"]
        if token[0].isdigit():
            return [_number(token)]
        if token == "the end" or not token[0].isalpha():
            raise Error(f"Can't typeset {self.source!r} at {token!r}. The notation is in help(exactquiver.claims).")
        return [name(token)]


def _scripted(base: str, below: bool, script: str) -> str:
    if not below and base.startswith("<msub>"):
        return f"<msubsup>{base.removeprefix('<msub>').removesuffix('</msub>')}{script}</msubsup>"
    tag = "msub" if below else "msup"
    return f"<{tag}>{base}{script}</{tag}>"


def _number(token: str) -> str:
    digits, _, exponent = token.partition("e")
    factors = [f"<mn>{factor}</mn>" for factor in digits.split("x")]
    if exponent:
        power = f"<msup><mn>10</mn><mn>{str(int(exponent)).replace('-', '−')}</mn></msup>"
        factors = [power] if digits == "1" else [*factors, power]
    return factors[0] if len(factors) == 1 else f"<mrow>{'<mo>×</mo>'.join(factors)}</mrow>"
