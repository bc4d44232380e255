"""Values as plain text. Large ones are summarised."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from functools import singledispatch
from itertools import islice
from textwrap import indent
from typing import Any

import numpy as np
import sympy as sp

from exactquiver.display import blocks
from exactquiver.display.entries import (
    MOST_LINES,
    Approximation,
    Summary,
    digits,
    entries,
    is_matrix,
    is_rounded,
    is_sequence,
    joint_shape,
    shortened,
)
from exactquiver.errors import printable
from exactquiver.expressions import counted, text
from exactquiver.networks import Network
from exactquiver.polynomial import Architecture, Dimension, MinimalFilling, Rank
from exactquiver.quivers import BasisChange, Decomposition, Morphism, Quiver, Representation, Step, Steps, Vertex
from exactquiver.training import Gradient, Run
from exactquiver.verdict import Verdict

MOST_WITNESSES = 40
_SIZE = 200


def some(
    items: Collection[Any], show: Callable[[Any], str], rest: Callable[[str], str] = str, most: int = MOST_LINES
) -> list[str]:
    """The first few items, shown, and then how many more there are."""
    shown = [show(item) for item in islice(items, most)]
    return shown + [rest(f"… and {len(items) - most:,} more")] * (len(items) > most)


@singledispatch
def value_text(value: Any) -> str:
    """Any value as text.

    >>> value_text({"x": (sp.Rational(1, 2),), "y": np.eye(2)})
    '{x = (1/2), y = [[1.0, 0.0], [0.0, 1.0]]}'
    """
    if is_matrix(value):
        found = entries(value)
        if found is None:
            return "a {}×{} matrix".format(*joint_shape(value))
        return "[" + ", ".join("[" + ", ".join(map(value_text, row)) + "]" for row in found) + "]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(some(value, lambda key: f"{printable(key)} = {value_text(value[key])}")) + "}"
    if is_sequence(value):
        return "(" + ", ".join(some(value, value_text)) + ")"
    # Here a rounded number keeps its digits: two in a witness may differ only in the last.
    if isinstance(value, sp.Basic | int | Fraction) or (isinstance(value, np.ndarray) and value.ndim):
        short = shortened(value, _SIZE)
        return value_text(short) if isinstance(short, Approximation | Summary) else printable(text(short))
    return printable(value)


@value_text.register
def _summary(value: Summary) -> str:
    return printable(value.words)


@value_text.register
def _approximation(value: Approximation) -> str:
    return f"≈ {value.value}"


def _entry(entry: Any) -> str:
    """An entry of a table, where six digits are enough."""
    if isinstance(entry, Approximation):
        return f"≈ {digits(entry.value)}"
    return digits(entry) if is_rounded(entry) else value_text(entry)


def _matrix(label: str, matrices: Iterable[Any]) -> str:
    found, label = entries(*matrices), printable(label)
    if found is None:
        return "  {}: {}×{}".format(label, *joint_shape(*matrices))
    cells = [list(map(_entry, row)) for row in found]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["[" + "  ".join(cell.rjust(n) for cell, n in zip(row, widths, strict=True)) + "]" for row in cells]
    return f"  {label}: " + ("\n" + " " * (len(label) + 4)).join(lines)


def summary(W: Representation) -> str:
    arithmetic = W.arithmetic + (f" at {W.digits} digits" if W.digits else "")
    return f"widths {value_text(W.widths)}, {counted(W.parameter_count, 'weight')}, {arithmetic}"


def sources(quiver: Quiver, vertex: Vertex) -> str:
    return " | ".join(some(quiver.incoming(vertex), str))


def _layers(W: Representation) -> list[str]:
    return some(W.quiver.targets, lambda i: _matrix(f"{sources(W.quiver, i)} → {i}", blocks.layer(W, i).blocks))


def _by_vertex(title: str, matrices: Mapping[Vertex, Any]) -> str:
    return "\n".join([title, *some(matrices, lambda i: _matrix(f"vertex {i}", [matrices[i]]))])


@value_text.register
def _quiver(quiver: Quiver) -> str:
    bias = f", bias=[{', '.join(some(quiver.bias, repr))}]" if quiver.bias else ""
    return printable(f"Quiver([{', '.join(some(quiver.edges, repr))}]{bias})")


@value_text.register
def _representation(W: Representation) -> str:
    return "\n".join([f"Representation: {summary(W)}", *_layers(W)])


@value_text.register
def _basis_change(G: BasisChange) -> str:
    return _by_vertex("BasisChange", {vertex: pair[0] for vertex, pair in G.pairs.items()})


@value_text.register
def _morphism(alpha: Morphism) -> str:
    return _by_vertex("Morphism", alpha.maps)


def common_activation(net: Network) -> Any:
    """The one activation of all the hidden vertices, if they have one and the output has none."""
    activations = net.activations
    uniform = len(set(activations.values())) == 1 and net.weights.quiver.output not in activations
    return next(iter(activations.values())) if uniform else None


def _shifts(shifts: Mapping[Vertex, Any]) -> list[str]:
    return [f"  shifts: {value_text(shifts)}"] * bool(shifts)


@value_text.register
def _network(net: Network) -> str:
    activation = value_text(common_activation(net) or net.activations or "none")
    lines = [f"Network: {summary(net.weights)}", f"  activation: {activation}", *_shifts(blocks.shifts(net))]
    return "\n".join(lines + _layers(net.weights))


@value_text.register
def _decomposition(d: Decomposition) -> str:
    return "\n".join([f"Decomposition W = Q·R + U, with R of {summary(d.R)}", *_layers(d.R)])


def step_title(step: Step) -> str:
    d, i = step.decomposition, step.vertex
    n, m = d.W.dims[i], d.R.dims[i]
    if i not in d.alpha:
        return f"Vertex {printable(i)}, the output"
    return f"Vertex {printable(i)}: width {n} " + ("stays" if m == n else f"becomes {m}")


@value_text.register
def _step(step: Step) -> str:
    found = blocks.worked(step)
    lines = [f"{step_title(step)}, and {'V = Q·inc·R' if 'Q' in found else 'R = V'}"]
    lines += [
        "  U: 0"
        if letter == "U" and blocks.vanishes(step.decomposition, step.vertex)
        else _matrix(letter, ruled.blocks)
        for letter, ruled in found.items()
    ]
    return "\n".join(lines)


@value_text.register
def _steps(steps: Steps) -> str:
    return "\n".join(some(steps, _step)) or "no steps"


@value_text.register
def _gradient(gradient: Gradient) -> str:
    lines = [f"Gradient: {summary(gradient.weights)}", f"  loss: {_entry(shortened(gradient.loss, _SIZE))}"]
    return "\n".join(lines + _shifts(gradient.shifts) + _layers(gradient.weights))


def run_title(run: Run) -> str:
    return f"Run: {counted(len(run.losses) - 1, 'step')}" if run.losses else "Run"


@value_text.register
def _run(run: Run) -> str:
    lines = [f"  loss after {counted(k, 'step')}: {_entry(loss)}" for k, loss in blocks.losses(run).items()]
    return "\n".join([run_title(run), *lines, indent(_network(run.network), "  ")])


def _condition(nonzero: Any) -> str:
    side, relation = blocks.comparison(nonzero)
    return f"{value_text(side)} {relation} 0"


def assumed(conditions: Collection[Any]) -> str:
    return " and ".join(some(conditions, _condition, lambda rest: rest.removeprefix("… and ")))


@value_text.register
def _verdict(verdict: Verdict) -> str:
    conditions = assumed(verdict.conditions)
    head = f"{verdict.status}{f' if {conditions}' if conditions else ''} ({verdict.scope})"
    witness = verdict.witness or {}
    lines = some(witness, lambda name: f"{printable(name)}: {value_text(witness[name])}", most=MOST_WITNESSES)
    lines += [f"On trust: {printable(trust)}" for trust in verdict.trusts]
    return "\n".join(
        [head + (f": {printable(verdict.reason)}" if verdict.reason else ""), *(indent(x, "  ") for x in lines)]
    )


def degrees(given: tuple[int, ...]) -> str:
    """The degrees of the hidden layers, as one number if they agree."""
    return str(given[0] if len(set(given)) == 1 else given or 1)


@value_text.register
def _architecture(architecture: Architecture) -> str:
    return f"Architecture({architecture.widths}, degree={degrees(architecture.degrees)})"


def sizes(found: Dimension) -> str:
    return f"Expected {found.expected}, defect {found.defect}, ambient {value_text(found.ambient)}."


@value_text.register
def _dimension(found: Dimension) -> str:
    head = f"Dimension {found.value}, {found.verdict.status}: {found.verdict.reason}."
    return "\n".join([head, *(f"  {line}" for line in found.derivation), sizes(found)])


def filling_title(found: MinimalFilling) -> str:
    return counted(len(found), "minimal filling architecture")


@value_text.register
def _minimal_filling(found: MinimalFilling) -> str:
    """The whole list, however long, since it is what the command prints."""
    names = [",".join(map(str, widths)) for widths in found]
    longest = max(map(len, names))
    lines = [f"{name:{longest}}  {verdict.status}" for name, verdict in zip(names, found.verdicts, strict=True)]
    complete = f"Completeness is {found.complete.status}: {found.complete.reason}."
    return "\n".join([f"{filling_title(found)}. Filling is proved; minimality is:", *lines, complete])


def sentence(reason: str) -> str:
    return f"{reason[:1].upper()}{reason[1:]}."


@value_text.register
def _rank(rank: Rank) -> str:
    return "\n  ".join(map(printable, [sentence(rank.verdict.reason), *rank.lines]))
