"""The networks and forms of the slides "Geometry of Deep Polynomial Neural Network", in their own letters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import sympy as sp

from exactquiver import limits
from exactquiver.arithmetic import read_scalar
from exactquiver.errors import Error
from exactquiver.examples.paper import Example
from exactquiver.polynomial import Architecture
from exactquiver.quivers import Representation


@dataclass(frozen=True, repr=False)
class PolynomialExample(Example):
    """Symbolic weights of a polynomial `architecture` with one output, whose inputs are the `variables`."""

    architecture: Architecture
    variables: tuple[sp.Symbol, ...]

    @property
    def form(self) -> sp.Expr:
        """The polynomial that the network computes."""
        return self.architecture.forms(self.weights, self.variables)[0]


def _lettered(title: str, architecture: Architecture) -> PolynomialExample:
    """The layers are a, b, c, with entries counted from 1. The last is a row, and has one index."""
    limits.require("SYMBOLS", architecture.parameter_count, "Weights in a symbolic example")
    d = architecture.widths
    *letters, last = ("a", "b", "c")[: len(d) - 1]
    layers = [
        [[f"{letter}{i + 1}_{j + 1}" for j in range(d[k])] for i in range(d[k + 1])] for k, letter in enumerate(letters)
    ]
    W = Representation.from_layers([*layers, [[f"{last}{j + 1}" for j in range(d[-2])]]], bias=False)
    return PolynomialExample(title, architecture.network(W), architecture, sp.symbols("x y z", real=True)[: d[0]])


def quadric() -> PolynomialExample:
    """Widths (3,2,1) at degree 2: the quadrics b₁q₁² + b₂q₂², for linear forms q₁ and q₂.

    >>> quadric().weights.layers[0].tolist()
    [[a1_1, a1_2, a1_3], [a2_1, a2_2, a2_3]]
    """
    return _lettered("Sums of two squares", Architecture((3, 2, 1), degree=2))


def cubic(neurons: int = 4) -> PolynomialExample:
    """Widths (3, neurons, 1) at degree 3: the ternary cubics that are sums of so many cubes.

    >>> cubic(5).architecture.widths
    (3, 5, 1)
    """
    return _lettered("Sums of cubes", Architecture((3, neurons, 1), degree=3))


def quartic() -> PolynomialExample:
    """Widths (2,2,2,1) at degree 2: the binary quartics α₁q₁⁴ + α₂q₁²q₂² + α₃q₂⁴.

    >>> quartic().weights.layers[2]
    Matrix([[c1, c2]])
    """
    return _lettered("Squares of sums of squares", Architecture((2, 2, 2, 1), degree=2))


def hesse(parameter: Any = "lambda") -> sp.Expr:
    """The cubic x³ + y³ + z³ + λxyz of the Hesse pencil, in real symbols, at a number or symbol λ.

    A float stands for its binary value, so write a tenth as "0.1".

    >>> hesse(-3)
    x**3 - 3*x*y*z + y**3 + z**3
    """
    value = read_scalar(parameter, "the parameter").matrix.scalar()
    if any(symbol.name in ("x", "y", "z") for symbol in value.free_symbols):
        raise Error('x, y and z are the variables of the cubic. Give the parameter another name, such as "lambda".')
    x, y, z = sp.symbols("x y z", real=True)
    return x**3 + y**3 + z**3 + value * x * y * z
