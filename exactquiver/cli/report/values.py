"""The values in a claim's working, as HTML with MathML."""

from html import escape, unescape
from typing import Any
from xml.dom import minidom

import sympy as sp
from sympy.printing.mathml import MathMLPresentationPrinter

import exactquiver as eq
from exactquiver.cli.report.formulas import equation, formula, name
from exactquiver.prover import Statement


class _Printer(MathMLPresentationPrinter):
    def __init__(self) -> None:
        super().__init__()
        # SymPy writes text unescaped, so as to keep its own entities.
        self.dom.createTextNode = lambda text: minidom.Document().createTextNode(unescape(text).replace("-", "−"))

    def _print_Symbol(self, symbol: sp.Symbol, style: str = "plain") -> Any:
        return minidom.parseString(name(symbol.name)).documentElement

    def _print_Pow(self, power: sp.Pow) -> Any:
        node = super()._print_Pow(power)
        if node.tagName == "msup" and power.base.is_Symbol and node.firstChild.tagName == "msub":
            stacked = self.dom.createElement("msubsup")
            for child in (*node.firstChild.childNodes, node.lastChild):
                stacked.appendChild(child)
            return stacked
        return node


def typeset(value: Any) -> str:
    """An expression, matrix, representation or statement. Anything else is shown as text."""
    if isinstance(value, Statement):
        return _statement(value.formal())
    if isinstance(value, eq.Representation):
        layers = zip(value.quiver.targets, value.layers, strict=True)
        return items([f'<span class="note">layer {escape(str(i))}</span> {typeset(layer)}' for i, layer in layers])
    if isinstance(value, int | float):
        return formula(str(value))
    if isinstance(value, sp.Add):  # term by term, so that a long sum can wrap
        first, *rest = value.as_ordered_terms()
        signed = [("−", -term) if term.could_extract_minus_sign() else ("+", term) for term in rest]
        return _math(first) + "".join(_math(term, f'<mo form="infix">{sign}</mo>') for sign, term in signed)
    return _math(value) if isinstance(value, sp.Expr | sp.MatrixBase) else escape(str(value))


def items(parts: list[str]) -> str:
    """Pieces of HTML side by side, on as many lines as they need."""
    return f'<div class="items">{"".join(f"<div>{part}</div>" for part in parts)}</div>'


def _math(value: Any, before: str = "") -> str:
    return f"<math>{before}{_Printer().doprint(value)}</math>"


def _statement(formal: dict[str, Any]) -> str:
    def shape(sizes: list[str]) -> str:
        return " × ".join(sizes)

    by_shape: dict[str, list[str]] = {}
    for matrix, sizes in formal["matrices"].items():
        by_shape.setdefault(shape(sizes), []).append(matrix)
    declared = [(names, sizes) for sizes, names in by_shape.items()]
    declared += [
        ([function], f"{', '.join(map(shape, shapes['arguments']))} -> {shape(shapes['value'])}")
        for function, shapes in formal["functions"].items()
    ]
    rows = {
        "for all": [
            f'{", ".join(map(formula, names))} <span class="note">{formula(f"({sizes})")}</span>'
            for names, sizes in declared
        ],
        "if": list(map(equation, formal["hypotheses"].values())),
        "then": list(map(equation, formal["conclusions"].values())),
    }
    lines = "".join(f"<dt>{word}</dt><dd>{items(parts)}</dd>" for word, parts in rows.items() if parts)
    return f'<dl class="certificate">{lines}</dl>'
