"""What has to hold for terms to be defined, in the form of a verdict's `conditions`."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp

from exactquiver.prover.language.expressions import as_sympy
from exactquiver.prover.language.tree import Question, Term


def conditions(terms: Iterable[Term], question: Question) -> tuple[sp.Expr, ...]:
    """Expressions that must not be zero. A step stands for an inequality. `terms` come after their parts."""
    found, signs = [], dict[Term, str]()
    for term in terms:
        signs[term] = _sign(term, [signs[part] for part in term.parts], question)
        if term.op not in ("inv", "sqrt", "log"):
            continue
        part = term.parts[0]
        # A SymPy question's conditions list a divisor whatever its assumptions.
        plain = term.op != "inv" or question.is_text or part.op == "number"
        if not (plain and signs[part] in ((">", ">=") if term.op == "sqrt" else (">",))):
            e = as_sympy(part, question.symbols)
            if term.op != "inv":
                e = sp.Heaviside(e, int(term.op == "sqrt"), evaluate=False)
            found.append(sp.Determinant(e) if e.is_Matrix else e)
    return tuple(dict.fromkeys(found))


def _sign(term: Term, parts: list[str], question: Question) -> str:
    """ ">" or ">=" if the form of a scalar shows that it has that relation to zero."""
    if not term.is_scalar:
        return ""
    match term.op:
        case "number":
            return ">" if term.label > 0 else ""
        case "name":
            symbol = question.symbols[term.label]
            return "" if symbol.is_Matrix else ">" if symbol.is_positive else ">=" if symbol.is_nonnegative else ""
        case "exp":
            return ">"
        case "sum" if all(parts):
            return ">" if ">" in parts else ">="
        case "product" | "inv" | "raised" if all(parts):
            return ">=" if ">=" in parts else ">"
        case "power" if term.label % 2:
            return parts[0]
        case "norm" | "sqrt" | "power":
            return parts[0] or ">="
    return ""
