"""Activations and networks as documents."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import sympy as sp

from exactquiver.arithmetic import entry, shortened, side_by_side
from exactquiver.display import Document, Flow, Formula, Name, Paragraph, Row, Variants, joined, some
from exactquiver.quivers import Vertex, weights_document

if TYPE_CHECKING:
    from exactquiver.networks.activation import Written
    from exactquiver.networks.network import Network

_FORMULA = 600  # the characters of an activation that is still worth typesetting


def network(self: Network) -> Document:
    activations, shifts = self.activations, {i: entry(shift) for i, shift in self.parameters.shifts.items()}
    uniform = len(set(activations.values())) == 1 and self.weights.quiver.output not in activations

    def rule(i: Vertex, source: str = "rho_#") -> Document:
        return Paragraph([Formula(source, [Name(i)]), ": ", formula(activations[i].written(i in shifts))])

    def typeset() -> Document:
        alike = uniform and len(shifts) in (0, len(activations))
        return rule(next(iter(activations)), "rho") if alike else some(activations, rule, Paragraph)

    listed = ["{", joined(some(activations, lambda i: f"{i} = {activations[i]!r}")), "}"] if activations else "none"
    plain = Row("activation", repr(next(iter(activations.values()))) if uniform else listed)
    return weights_document("Network: ", self.weights, Variants(plain, typeset), shifts_document(shifts))


def shifts_document(shifts: Mapping[Vertex, Any], letter: str = "t") -> Document:
    """A row of shifts, each already a part of a document."""
    plain = Row("shifts", ["{", joined(some(shifts, lambda i: [Name(i), " = ", shifts[i]])), "}"])
    typeset = some(shifts, lambda i: Formula(f"{letter}_# = #", [Name(i), shifts[i]]))
    return Variants(plain, Flow(list(map(Paragraph, typeset)))) if shifts else []


def formula(written: Written) -> Document:
    """An activation's rule, and what the letters in it stand for."""

    def defined(letter: sp.Expr, x: Any) -> Document:
        if isinstance(x, type(written)):
            return [shortened(letter), ": ", formula(x)]
        return Formula(
            "# = #", [shortened(letter), shortened(x, _FORMULA) if isinstance(x, sp.Expr) else side_by_side(x)]
        )

    if written.rule is None:
        return written.title
    rule = Formula("# ↦ #", [shortened(side, _FORMULA) for side in written.rule])
    return [joined([rule, *(defined(*pair) for pair in written.where)]), f" ({written.name})" if written.name else ""]
