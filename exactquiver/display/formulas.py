r"""Names, scalars and matrices in the part of LaTeX that MathJax and KaTeX share.

Commands that MathJax expands as macros, such as a backslash and a space or \mathrm, fail in a formula of over 5 kB.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter

from exactquiver.display.entries import Approximation, Summary, digits, entries, is_rounded, joint_shape, shortened
from exactquiver.display.notation import GREEK, split
from exactquiver.errors import printable
from exactquiver.expressions import reads_as_formula

# Each is set in mathematics mode, because MathJax and KaTeX disagree on escapes inside \text.
_SPECIAL = {
    **{character: rf"{{\{character}}}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "<>"},
    "\\": r"{\backslash}",
    "^": r"{{}^{\wedge}}",
    "~": r"{\sim}",
    "×": r"{\times}",
    "·": r"{\cdot}",
    "…": r"{\ldots}",
}
_COMMANDS = {spelling: f"\\{word}" for word, letter in GREEK.items() for spelling in (word, letter)}


def words(text: Any) -> str:
    r"""Text that appears as typed.

    >>> print(words("50% of x"))
    \text{50}{\%}\text{ of x}
    """
    pieces = re.split(f"([{re.escape(''.join(_SPECIAL))}]|(?<=-)-)", printable(re.sub(r"\s", " ", str(text))))
    return "".join(_SPECIAL.get(piece) or rf"\text{{{piece}}}" for piece in pieces if piece)


def name(label: Any) -> str:
    r"""A symbol or vertex: letters with subscripts as mathematics, and any other name as typed.

    >>> print(name("w2_0_1"), name("eta"), name("a b"))
    w_{2,0,1} \eta \text{a b}
    """
    if re.fullmatch("[0-9]+", text := str(label)):
        return text
    parts = split(text)
    if not parts or not (parts.stem.isascii() or parts.stem in _COMMANDS):
        return words(text)
    stem = _COMMANDS.get(parts.stem) or (parts.stem if len(parts.stem) == 1 else rf"\text{{{parts.stem}}}")
    return stem + f"_{{{','.join(parts.subscripts)}}}" * bool(parts.subscripts) + "'" * parts.primes


class _Printer(LatexPrinter):
    """Prints one expression, so that no two things in it look alike."""

    def __init__(self, whole: sp.Basic) -> None:
        super().__init__()
        self.whole = whole
        self.looks = Counter(map(name, {symbol.name for symbol in whole.atoms(sp.Symbol)}))

    def _print(self, expr: Any, **options: Any) -> str:
        return r"\exp(1)" if expr is sp.E and "e" in self.looks else super()._print(expr, **options)

    def _print_ExpBase(self, expr: sp.Expr, exp: str | None = None) -> str:
        if "e" not in self.looks:
            return super()._print_ExpBase(expr, exp)
        return self._do_exponent(rf"\exp\left({self._print(expr.args[0])}\right)", exp)

    def _print_Symbol(self, expr: sp.Symbol, style: str = "plain") -> str:
        written = name(expr.name) if self.looks[name(expr.name)] < 2 else words(expr.name)
        if expr is not self.whole and reads_as_formula(expr.name):
            return rf"\left({written}\right)"
        return written if re.fullmatch(r"\\?[A-Za-z]+(_\{[^{}]*\})?", written) else f"{{{written}}}"

    _print_Dummy = _print_MatrixSymbol = _print_Symbol

    def _print_Function(self, expr: sp.Function, exp: str | None = None) -> str:
        if not isinstance(expr, AppliedUndef):
            return super()._print_Function(expr, exp)
        call = rf"{name(expr.name)}{{\left({', '.join(map(self._print, expr.args))}\right)}}"
        return call if exp is None else f"{{{call}}}^{{{exp}}}"


def scalar(value: Any) -> str:
    """A number or an expression, summarised if it is long."""
    value = shortened(value)
    if isinstance(value, Summary):
        return rf"\langle{words(value.words)}\rangle"
    if isinstance(value, Approximation):
        return rf"{{\approx}}{{{scalar(value.value)}}}"  # no \, since KaTeX allows only 1,000 macros in a formula
    if is_rounded(value):
        return re.sub(r"(?:\.0)?e\+?(-?)0*([0-9]+)", r" \\cdot 10^{\1\2}", digits(value)).replace("inf", r"\infty")
    return _Printer(value).doprint(value) if isinstance(value, sp.Basic) else words(value)


def matrix(*blocks: Any, rows: Collection[int] = (), columns: Collection[int] = ()) -> str:
    """Matrices side by side, with a rule before each of the given rows and columns. A large one shows its shape."""
    found = entries(*blocks)
    if found is None:
        height, width = joint_shape(*blocks)
        return rf"\left[\,{height} \times {width}\text{{ matrix}}\,\right]"
    layout = "".join("|c" if j and j in columns else "c" for j in range(len(found[0])))
    rows = rows if len(found[0]) > 1 else ()  # a ruled column would read as a fraction
    lines = [r"\hline " * (i > 0 and i in rows) + " & ".join(map(scalar, row)) for i, row in enumerate(found)]
    between = r" \\[4pt] " if any(r"\frac" in line for line in lines) else r" \\ "
    return rf"\left[\begin{{array}}{{{layout}}}{between.join(lines)}\end{{array}}\right]"
