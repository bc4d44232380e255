"""What has to hold for terms to be defined, in the form of a verdict's `conditions`."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import sympy as sp

from exactquiver.prover.language.expressions import as_sympy
from exactquiver.prover.language.tree import Question, Term, walk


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


def unwarranted(question: Question) -> list[Term]:
    """What the formula of a gradient inverts, though neither the statement nor the gradient's existence needs that."""
    written = list(question.walk(formulas=False))
    gradients = [term for term in written if term.op == "grad"]
    if not gradients:
        return []
    signs = dict[Term, str]()
    for term in question.walk():
        signs[term] = _sign(term, [signs[part] for part in term.parts], question)
    assumed = [term.parts[0] for term in written if term.op in ("inv", "log")]
    for op, left, right, _ in question.hypotheses:
        if op != "=" and (signs[right] == ">" or (op == ">" and (signs[right] or right.op == "zero"))):
            assumed.append(left)
        elif op == ">" and left.op == "zero":
            assumed.append(right)
        elif op == "=":
            assumed += [a for a, b in ((left, right), (right, left)) if signs[b] == ">" or b.op == "identity"]
    assumed += [corner for term in gradients for corner in _corner(term.parts[0], term.parts[1], signs)]
    known = {factor for term in assumed for factor in _factors(term)}
    inverted = [term.parts[0] for term in walk(term.parts[2] for term in gradients) if term.op == "inv"]
    return [
        factor for term in inverted for factor in _factors(term) if factor not in known and signs.get(factor) != ">"
    ]


def _factors(term: Term) -> list[Term]:
    """Squares that are all invertible exactly if this one is."""
    if term.op in ("negative", "transpose", "raised", "det", "sqrt", "inv", "product") or (
        term.op == "power" and term.label
    ):
        if all(part.shape[0] == part.shape[1] for part in term.parts):
            return [factor for part in term.parts for factor in _factors(part)]
        if term.op == "product" and term.is_scalar and len(term.parts) == 2:
            row, column = term.parts
            if row.op == "transpose" and row.parts[0] == column:
                return [Term("norm", (column,), term.shape)]
    if term.op == "norm" and term.parts[0].is_scalar:
        return _factors(term.parts[0])
    return [] if term.op == "identity" else [term]


def _corner(f: Term, x: Term, signs: dict[Term, str]) -> list[Term]:
    """A norm or root of x - c at whose zero f has no gradient, because f is a multiple of it plus a smooth part.

    Elsewhere the corner may be gone, as in norm(x)*norm(x) and sqrt(x^4).
    """

    def is_rough(term: Term) -> bool:
        if term.op == "power" and term.label >= 2 and term.parts[0].op == "norm":
            return is_rough(term.parts[0].parts[0])
        return x.label in term.names() and (term.op in ("norm", "sqrt") or any(map(is_rough, term.parts)))

    def only(term: Term, matters: Callable[[Term], bool]) -> Term:
        """What is left once the summands that don't matter, signs and constant positive factors are taken off."""
        if term.op == "product":
            parts = [part for part in term.parts if signs[part] != ">" or x.label in part.names()]
        else:
            parts = list(filter(matters, term.parts)) if term.op in ("sum", "negative") else []
        return only(parts[0], matters) if len(parts) == 1 else term

    root = only(f, is_rough)
    return [root] * (root.op in ("norm", "sqrt") and only(root.parts[0], lambda part: x.label in part.names()) == x)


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
