"""A case is one network and its data, made once for the reference and once for the library."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
import sympy as sp

import exactquiver as eq
from exactquiver.claims.reference import descent
from exactquiver.claims.reference.networks import Activation, Array, Graph, Net, Weights

MP_DIGITS = 40

_UNKNOWN = sp.Symbol("s", real=True)
_ITS_VALUE = Decimal("0.7")
_FRACTIONS = np.vectorize(Fraction, [object])
_ARITHMETICS = {
    "exact": "exactly",
    "symbolic": "with a symbol",
    "mp": f"at {MP_DIGITS} digits",
    "float64": "in float64",
}


@dataclass(frozen=True)
class Case:
    """Seeded weights on a `graph`, in an `arithmetic`. The hidden vertices take the `activations` in turn.

    `weights` is "random", "rank-two", "zero-column", "sparse", "graded", "huge" or "rotated". The last are a result
    of the library: Q⁻¹·W for the Q of other weights, so that exact ones have square roots. In a "symbolic" case, the
    first weight of each edge depends on a symbol for the library, which takes its value only in the results.
    """

    graph: Graph
    arithmetic: str
    activations: tuple[Activation, ...] = (Activation("squash"),)
    output: Activation | None = None
    shifts: bool = False
    weights: str = "random"
    samples: int = 3
    origin: bool = False
    first_shift: str = "0.9"

    def __str__(self) -> str:
        remarks = {
            f"{self.weights} weights": self.weights != "random",
            "pointwise activations": not all(a.radial for a in self.activations),
            "an activated output": self.output,
            "trainable shifts": self.shifts,
            f"{self.samples:,} samples": self.samples > 3,
            "a sample at 0": self.origin,
        }
        return ", ".join([self.graph.name, *filter(remarks.get, remarks), _ARITHMETICS[self.arithmetic]])

    def but(self, **changes: Any) -> "Case":
        return replace(self, **changes)

    @property
    def tolerance(self) -> float:
        """A relative error that leaves a third or a quarter of the digits to rounding in a deep network."""
        return 1e-10 if self.arithmetic == "float64" else 1e-30

    def number(self, text: str) -> Any:
        """A number for the reference."""
        return float(text) if self.arithmetic == "float64" else Decimal(text)

    def drawn(self, shape: tuple[int, int], seed: int) -> Array:
        """Hundredths between -1.5 and 1.5, and never 0."""
        hundredths = np.random.default_rng([seed, *shape]).integers(-150, 150, shape)
        return (hundredths + (hundredths >= 0)) * self.number("0.01")

    def _block(self, shape: tuple[int, int], seed: int) -> Array:
        A, rows = self.drawn(shape, seed), np.arange(shape[0])[:, None]
        match self.weights:
            case "rank-two":
                return self.drawn((shape[0], 2), 0) @ self.drawn((2, shape[1]), seed)
            case "zero-column":
                A[:, 0] *= 0
            case "sparse":
                return A * ((rows + 2 * np.arange(shape[1]) + seed) % 3 == 0)
            case "graded":  # rows of very different sizes, smallest first, make a QR pivot
                return A * self.number("0.001") ** (rows[::-1] % 5) * ((rows + np.arange(shape[1]) + seed) % 3 > 0)
            case "huge":  # the squares of these are at the edge of a double's range
                return A * self.number("1e120") if seed == 1 else A
        return A

    def _blocks(self, seed: int = 1) -> Weights:
        dims = self.graph.dims
        return {(j, i): self._block((dims[i], dims[j]), k) for k, (j, i) in enumerate(self.graph.edges, seed)}

    @cached_property
    def _rotated(self) -> eq.Representation:
        return eq.decompose(self.representation(self._blocks(500))).Q.inverse() @ self.representation(self._blocks())

    @cached_property
    def reference(self) -> Net:
        graph = self.graph
        W = self.read(self._rotated) if self.weights == "rotated" else self._blocks()
        activations = dict(zip(graph.hidden, cycle(self.activations)))
        if self.output:
            activations[graph.targets[-1]] = self.output
        shifted = [i for i, a in activations.items() if a.radial and self.shifts]
        shifts = dict(zip(shifted, cycle(map(self.number, (self.first_shift, "-0.3", "0.4")))))
        return Net(graph, W, activations, shifts)

    @cached_property
    def data(self) -> tuple[Array, Array]:
        """Inputs and targets, as columns."""
        dims = self.graph.dims
        X = self.drawn((sum(dims[j] for j in self.graph.inputs), self.samples), 101)
        if self.origin:
            X[:, 1] *= 0
        return X, self.drawn((dims[self.graph.targets[-1]], self.samples), 102)

    def given(self, value: Any) -> Any:
        """The reference's number or matrix, as a user would give it to the library."""
        return value if self.arithmetic == "float64" else _FRACTIONS(value).tolist()

    def representation(self, W: Weights) -> eq.Representation:
        matrices = {edge: self.given(A) for edge, A in W.items()}
        for rows in matrices.values() if self.arithmetic == "symbolic" else ():
            rows[0][0] += _UNKNOWN - sp.Rational(str(_ITS_VALUE))
        result = eq.Representation(eq.Quiver(self.graph.edges, self.graph.bias), matrices)
        return result.to("mp", MP_DIGITS) if self.arithmetic == "mp" else result

    @cached_property
    def network(self) -> eq.Network:
        _, W, activations, shifts = self.reference
        theirs = {i: (eq.Radial if a.radial else eq.Pointwise)(a.profile) for i, a in activations.items()}
        weights = self._rotated if self.weights == "rotated" else self.representation(W)
        return eq.Network(weights, theirs, shifts={i: self.given(t) for i, t in shifts.items()})

    def losses(self, cost: Any = None, mean: bool = False, l2: str = "0") -> tuple[eq.Loss, descent.Loss]:
        """The library's loss on the data, and the reference's."""
        X, Y = self.data
        theirs = eq.Loss(self.given(X.T), self.given(Y.T), cost or "squared", mean, Fraction(l2))
        return theirs, descent.Loss(X, Y, cost or descent.squared, mean, self.number(l2))

    def read(self, value: Any) -> Any:
        """What the library returned, in the reference's numbers: a dictionary of arrays by edge or vertex, or one."""
        if isinstance(value, eq.Representation | eq.BasisChange):
            if value.symbols:
                value = value.subs({_UNKNOWN: str(_ITS_VALUE)})
            # SymPy is slow to write out the roots of long integers, so the library rounds them first.
            value = value.to("float64") if self.arithmetic == "float64" else value.to("mp", MP_DIGITS)
            keys = value.quiver.edges if isinstance(value, eq.Representation) else value
            return {key: self.read(value[key]) for key in keys}
        if isinstance(value, Mapping):
            return {key: self.read(x) for key, x in value.items()}
        if self.arithmetic == "float64":
            return np.asarray(value, float)
        return np.vectorize(_decimal, [object])(np.array(value.tolist() if hasattr(value, "tolist") else value, object))


def _decimal(x: Any) -> Decimal:
    if isinstance(x, sp.Basic):
        x = x.xreplace({_UNKNOWN: sp.Rational(str(_ITS_VALUE))}).evalf(MP_DIGITS)
    sign, mantissa, exponent, _ = (x if hasattr(x, "_mpf_") else sp.Float(x, MP_DIGITS))._mpf_
    return (-1) ** sign * int(mantissa) * Decimal(2) ** int(exponent)
