"""The paper's examples, in its own letters."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from exactquiver.display import Document, Paragraph, Typeset
from exactquiver.networks import Network, Radial
from exactquiver.quivers import Quiver, Representation
from exactquiver.training import Loss


@dataclass(frozen=True, repr=False)
class Example(Typeset):
    """A `network` with a `title`."""

    title: str
    network: Network

    @property
    def weights(self) -> Representation:
        return self.network.weights

    def document(self) -> Document:
        return [Paragraph(self.title), self.network.document()]


@dataclass(frozen=True, repr=False)
class DescentExample(Example):
    """Symbolic weights with no activation, whose `loss` L is the output at x = 1, and the symbol η as the `rate`."""

    loss: Loss
    rate: sp.Symbol

    @property
    def start(self) -> Representation:
        """The weights p′, a general point of the interpolating space."""
        return self.weights.projected()

    @property
    def symbols(self) -> tuple[sp.Symbol, ...]:
        """The letters of the weights, in alphabetical order."""
        return tuple(sorted(self.weights.symbols, key=str))


def _descent(title: str, W: Representation) -> DescentExample:
    loss = Loss([[1]], [[0]], cost=lambda output, target: output[0])
    return DescentExample(title, Network(W, Radial("identity")), loss, sp.Symbol("eta", positive=True))


def _squashed(title: str, W: Representation) -> Example:
    return Example(title, Network(W, Radial("squash")))


def f4() -> DescentExample:
    """Example F.4: widths (1,3,1) with the weights a to j, where plain and projected descent part ways.

    >>> example = f4()
    >>> example.loss(example.network)
    a*h + b*h + c*i + d*i + e*j + f*j + g
    >>> example.start.layers[0].tolist()
    [[a, b], [c, d], [0, 0]]
    """
    layers = [[["a", "b"], ["c", "d"], ["e", "f"]], [["g", "h", "i", "j"]]]
    return _descent("Example F.4", Representation.from_layers(layers))


def h2() -> DescentExample:
    """Example H.2: the same at the widths (1,2,1), with no biases and the weights a to d.

    >>> example = h2()
    >>> example.loss(example.network)
    a*c + b*d
    """
    return _descent("Example H.2", Representation.from_layers([[["a"], ["b"]], [["c", "d"]]], bias=False))


def example_4_5(seed: int = 0) -> Example:
    """Example 4.5: widths (1,8,16,8,1), here with small rational weights and the squash activation.

    >>> example_4_5().weights.parameter_count
    305
    """
    return _squashed("Example 4.5", Representation.random((1, 8, 16, 8, 1), seed))


def figure_3(seed: int = 0) -> Example:
    """Figure 3: widths (1,4,4,1) and no biases, here with small rational weights and the squash activation.

    >>> figure_3().weights.parameter_count
    24
    """
    return _squashed("Figure 3", Representation.random((1, 4, 4, 1), seed, bias=False))


def skip(seed: int = 0) -> Example:
    """The chain x → u → v → y with biases and the further edges x → v and u → y, for Conjecture G.17.

    It has small rational weights and the squash activation.

    >>> W = skip().weights
    >>> W.widths, W.truncated().widths
    ((1, 4, 6, 2), (1, 2, 4, 2))
    """
    edges = [("one", "u"), ("x", "u"), ("one", "v"), ("u", "v"), ("x", "v"), ("one", "y"), ("v", "y"), ("u", "y")]
    return _squashed("Skip connections", Representation.random((1, 4, 6, 2), seed, quiver=Quiver(edges, bias=["one"])))
