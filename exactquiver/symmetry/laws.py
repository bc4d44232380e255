"""The conservation laws of gradient flow, and whether there are others."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp

from exactquiver.display import Boxed, Document, Paragraph, Row, Section
from exactquiver.errors import Error, require_type
from exactquiver.guard import guarded
from exactquiver.networks import Network
from exactquiver.quivers import Edge, Vertex
from exactquiver.symmetry.fields import Fields, require_small
from exactquiver.symmetry.freedom import dilation_degree, freedom
from exactquiver.symmetry.orbits import Directions, has_room, softmaxes
from exactquiver.verdict import Verdict

_DEPTH = 5
"""Each level of brackets takes about three times as long as the last."""


@dataclass(frozen=True, repr=False)
class Law(Boxed):
    """A SymPy matrix `expression` whose entries gradient flow keeps. `weights` has the symbol of each edge in it."""

    vertex: Vertex
    meaning: str
    expression: Any
    weights: Mapping[Edge, Any]

    @guarded
    def at(self, net: Network) -> Any:
        """The law's value at a network's weights, as a SymPy matrix."""
        require_type(net, Network, "the network")
        W, values = net.weights, {}
        for (j, i), symbol in self.weights.items():
            if (j, i) not in W.quiver.edges or (W.dims[i], W.dims[j]) != symbol.shape:
                raise Error(f"the law needs an edge from {j!r} to {i!r} of shape {symbol.shape}.")
            values[symbol] = sp.ImmutableMatrix(W[j, i])
        try:
            return _value(self.expression, values)
        except sp.matrices.exceptions.NonInvertibleMatrixError:
            raise Error(f"the weights at vertex {self.vertex!r} are dependent, so this law has no value.") from None

    def document(self) -> Document:
        return Row(f"vertex {self.vertex}, {self.meaning}", str(self.expression))


def _value(expression: Any, values: Mapping[Any, Any]) -> Any:
    """From the inside out, since SymPy would multiply whole expressions entry by entry."""
    if isinstance(expression, sp.MatrixSymbol):
        return values[expression]
    if isinstance(expression, sp.BlockMatrix):
        return sp.ImmutableMatrix.hstack(*(_value(block, values) for block in expression.blocks))
    if isinstance(expression, sp.Identity | sp.OneMatrix):
        return expression.as_explicit()
    if not expression.args:
        return expression
    return expression.func(*(_value(part, values) for part in expression.args)).doit()


@dataclass(frozen=True, repr=False)
class Conserved(Boxed):
    """`count` entries of the `laws` are independent, and no more than `upper` laws are. `complete` compares them."""

    laws: tuple[Law, ...]
    count: int
    upper: int
    complete: Verdict

    def document(self) -> Document:
        count = str(self.count) if self.count == self.upper else f"between {self.count} and {self.upper}"
        head = Paragraph(f"Independent conservation laws: {count}")
        return Section(head, [*(law.document() for law in self.laws), self.complete.document()])


def laws_of(net: Network) -> Iterator[Law]:
    """Their gradients span the directions of `Directions.conserved`."""
    quiver, dims = net.weights.quiver, net.weights.dims
    W = {(j, i): sp.MatrixSymbol(f"W[{j!r}→{i!r}]", dims[i], dims[j]) for j, i in quiver.edges if dims[i] and dims[j]}

    def law(i: Vertex, meaning: str, expression: Any) -> Law:
        return Law(i, meaning, expression, {edge: symbol for edge, symbol in W.items() if expression.has(symbol)})

    for i in quiver.hidden:
        into, out = [w for (_, k), w in W.items() if k == i], [w.T for (j, _), w in W.items() if j == i]
        if not into + out:
            continue
        free, n = freedom(net, i), dims[i]

        def balance(degree: Any, into: list[Any] = into, out: list[Any] = out, n: int = n) -> Any:
            terms = [w * w.T for w in into] + [-sp.Rational(str(degree)) * w * w.T for w in out]
            return sum(terms, sp.ZeroMatrix(n, n))

        if free.linear:
            yield law(i, "balance", balance(1))
        elif free.degree is not None:
            yield law(i, "balance of each neuron", sp.HadamardProduct(sp.Identity(n), balance(free.degree)))
        elif free.rotates and (degree := dilation_degree(net, i)) is not None:
            yield law(i, "balance of the whole vertex", sp.Trace(balance(degree)) * sp.Identity(1))
        if has_room(net, i):
            B = sp.BlockMatrix([into + out])
            projector = sp.MatMul(B, sp.Inverse(sp.MatMul(sp.Transpose(B), B)), sp.Transpose(B))
            yield law(i, "span of the weights in and out", projector)
    for i in softmaxes(net):
        yield from (law(i, "sum over the neurons", sp.OneMatrix(1, dims[i]) * w) for (_, k), w in W.items() if k == i)


@guarded
def conserved(net: Network) -> Conserved:
    """The functions of the weights and shifts that gradient flow keeps, for all data and all costs of the outputs.

    If an activation has branches, as ReLU does, the verdict on there being no others holds near the network's weights.

    >>> import exactquiver as eq
    >>> found = conserved(eq.Network(eq.Representation.random((2, 3, 2), bias=False), eq.Pointwise("identity")))
    >>> found.count, found.laws[0].meaning, found.complete.status
    (6, 'balance', 'proved')
    """
    require_small(net)
    directions, fields = Directions(net, net.weights.dims), Fields(net)
    count = directions.rank(directions.conserved())
    rank = fields.rank(directions.count - count, _DEPTH)
    upper = directions.count - rank
    found = f"the gradients and their Lie brackets have rank at least {rank} of {directions.count} {fields.method}"
    if count > upper:
        raise AssertionError(f"{found}, which leaves no room for {count} laws")
    if count == upper:
        verdict = Verdict("proved", "instance", f"{found}, so there are no other laws{fields.reach}")
    else:
        verdict = Verdict("undecided", "instance", f"{found}, which leaves room for other laws{fields.reach}")
    return Conserved(tuple(laws_of(net)), count, upper, verdict)
