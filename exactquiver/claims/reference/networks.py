"""A network's function, straight from Definition G.7."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

Array = Any
Weights = dict[tuple[Any, Any], Array]
"""A matrix for each edge (source, target)."""

PROFILES: dict[str, Callable[[Array], Array]] = {
    "identity": lambda r: r,
    "square": lambda r: r * r,
    "squash": lambda r: r * r / (1 + r * r),
    "sigmoid": lambda r: 1 / (1 + np.exp(-r)),
    "tanh": lambda r: 1 - 2 / (1 + np.exp(2 * r)),
    "relu": lambda r: r * (np.real(r) > 0),
    "step_relu": lambda r: r * (np.real(r) >= 1),
    "r/(1 + r^2)": lambda r: r / (1 + r * r),
    "(1 + 2*r)/(1 + r^2)": lambda r: (1 + 2 * r) / (1 + r * r),
    "1/(1 + exp(2 - r))": lambda r: 1 / (1 + np.exp(2 - r)),
}
"""Each function h, under the text that names it to the library. The last is the sigmoid with a fixed shift."""

# Shorter vectors arise only from the nudges of `descent.slope`, at a sample that is itself at the origin.
_ORIGIN = 1e-25


class Activation(NamedTuple):
    """h(|v| - t)·v/|v| if `radial`, and otherwise h on each coordinate."""

    profile: str
    radial: bool = True

    def __call__(self, v: Array, t: Any) -> Array:
        h = PROFILES[self.profile]
        if not self.radial:
            return h(v)
        r = np.sqrt((v * v).sum(0))
        # Where the map jumps at the origin, both its value and its Jacobian are taken to be 0 there.
        zero = (r == 0) | ((abs(r) < _ORIGIN) & (h(r[:1] * 0 - t) != 0))
        r = r + zero
        return v * (h(r - t) / r * ~zero)


@dataclass(frozen=True)
class Graph:
    """A quiver with its widths. Inputs, and the edges into a vertex, are in the order in which they first appear."""

    name: str
    edges: tuple[tuple[Any, Any], ...]
    dims: Mapping[Any, int]
    bias: tuple[Any, ...] = ()

    def into(self, i: Any) -> list[Any]:
        return [j for j, k in self.edges if k == i]

    @property
    def targets(self) -> list[Any]:
        """The vertices that are not sources, each after all that feed it. The output is last."""
        return [i for i in TopologicalSorter({i: self.into(i) for i in self.dims}).static_order() if self.into(i)]

    @property
    def hidden(self) -> list[Any]:
        return self.targets[:-1]

    @property
    def inputs(self) -> list[Any]:
        return [j for j in dict.fromkeys(j for j, _ in self.edges) if not self.into(j) and j not in self.bias]


def chain(*widths: int, bias: bool = True) -> Graph:
    """The neural quiver at these widths, or the no-bias one."""
    ones = ("bias",) * bias
    edges = tuple((j, i) for i in range(1, len(widths)) for j in (*ones, i - 1))
    name = "no-bias " * (not bias) + f"({','.join(map(str, widths))})"
    return Graph(name, edges, dict.fromkeys(ones, 1) | dict(enumerate(widths)), ones)


class Net(NamedTuple):
    """Weights on a graph, with activations and trainable shifts by vertex."""

    graph: Graph
    W: Weights
    activations: Mapping[Any, Activation]
    shifts: Mapping[Any, Any]

    def values(self, X: Array, nudges: Mapping[Any, Array] | None = None) -> dict[Any, Array]:
        """The value at each vertex, where `nudges` are added to the arguments of some vertices' activations."""
        values = dict.fromkeys(self.graph.bias, X[:1] * 0 + 1)
        for j in self.graph.inputs:
            values[j], X = X[: self.graph.dims[j]], X[self.graph.dims[j] :]
        for i in self.graph.targets:
            v = sum(self.W[j, i] @ values[j] for j in self.graph.into(i)) + (nudges or {}).get(i, 0)
            values[i] = self.activations[i](v, self.shifts.get(i, 0)) if i in self.activations else v
        return values

    def __call__(self, X: Array, nudges: Mapping[Any, Array] | None = None) -> Array:
        return self.values(X, nudges)[self.graph.targets[-1]]
