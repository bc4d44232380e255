"""Neural-adapted quivers (Definition G.1) and their dimension vectors."""

from __future__ import annotations

import heapq
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from exactquiver import limits
from exactquiver.arithmetic import is_list, is_whole
from exactquiver.display import Described, Diagram
from exactquiver.errors import Error
from exactquiver.frozen import Immutable
from exactquiver.quivers import documents

Vertex: TypeAlias = Any
"""Any hashable label."""
Edge = tuple[Vertex, Vertex]
Dims = dict[Vertex, int]


def edge_name(edge: Edge) -> str:
    return f"edge {edge[0]!r} → {edge[1]!r}"


class Quiver(Immutable, Described):
    """A directed graph with no cycle and one sink, the output. Its sources are the inputs and the `bias` vertices.

    Inputs, and the edges into each vertex, are ordered as they first appear. `vertices` is in topological order,
    with the sources first.

    >>> quiver = Quiver([("x", "h"), ("one", "h"), ("h", "y"), ("x", "y")], bias=["one"])
    >>> quiver.inputs, quiver.hidden, quiver.output
    (('x',), ('h',), 'y')
    """

    def __init__(self, edges: Iterable[Edge], bias: Iterable[Vertex] = ()) -> None:
        self.edges = _read_edges(edges)
        named = list(dict.fromkeys(vertex for edge in self.edges for vertex in edge))
        incoming: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in named}
        outgoing: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in named}
        for source, target in self.edges:
            incoming[target].append(source)
            outgoing[source].append(target)
        self._incoming = {vertex: tuple(sources) for vertex, sources in incoming.items()}
        self._outgoing = {vertex: tuple(targets) for vertex, targets in outgoing.items()}
        self.vertices = self._sorted(named)

        marked = list(bias) if isinstance(bias, Iterable) and not isinstance(bias, str) else [bias]
        for vertex in marked:
            if vertex not in named or isinstance(vertex, bool):
                raise Error(f"the bias vertex {vertex!r} is on no edge. bias lists the vertices whose value is 1.")
            if incoming[vertex]:
                raise Error(f"a bias vertex must be a source, but {vertex!r} has an edge from {incoming[vertex][0]!r}.")
        sinks = [vertex for vertex in named if not outgoing[vertex]]
        if len(sinks) > 1:
            raise Error(f"a quiver must have exactly one sink, the output, but no edge leaves any of {sinks!r}.")
        self.bias = tuple(vertex for vertex in named if vertex in marked)
        self.inputs = tuple(vertex for vertex in named if not incoming[vertex] and vertex not in marked)
        self.output = sinks[0]
        self.targets = tuple(vertex for vertex in self.vertices if incoming[vertex])
        self.hidden = self.targets[:-1]
        if not self.inputs:
            raise Error(f"a quiver needs an input, but all its sources are bias vertices: {list(self.bias)!r}.")
        for vertex in self.hidden:
            if all(source in marked for source in incoming[vertex]):
                raise Error(f"every hidden vertex needs a path from an input, but {vertex!r} has none.")

    def _sorted(self, named: list[Vertex]) -> tuple[Vertex, ...]:
        place = {vertex: k for k, vertex in enumerate(named)}
        waiting = {vertex: len(sources) for vertex, sources in self._incoming.items()}
        ready = [(False, place[vertex]) for vertex in named if not waiting[vertex]]
        order = []
        while ready:
            order.append(named[heapq.heappop(ready)[1]])
            for target in self._outgoing[order[-1]]:
                waiting[target] -= 1
                if not waiting[target]:
                    heapq.heappush(ready, (True, place[target]))
        if len(order) < len(named):
            vertex, seen = next(vertex for vertex in named if waiting[vertex]), set()
            while vertex not in seen:
                seen.add(vertex)
                vertex = next(source for source in self._incoming[vertex] if waiting[source])
            raise Error(f"a quiver must be acyclic, but there is a cycle through {vertex!r}.")
        return tuple(order)

    @staticmethod
    def chain(depth: int, bias: bool = True) -> Quiver:
        """The neural quiver 0 → 1 → … → depth, with a vertex "bias" unless `bias` is false.

        >>> Quiver.chain(2, bias=False).edges
        ((0, 1), (1, 2))
        """
        if not is_whole(depth) or depth < 1:
            raise Error(f"a chain needs at least one layer, so an input and an output width, not depth {depth!r}.")
        limits.require("DEPTH", depth, "Layers")
        return _chain(int(depth), bool(bias))

    def incoming(self, vertex: Vertex) -> tuple[Vertex, ...]:
        """The sources of the edges into a vertex."""
        return self._at(vertex, self._incoming)

    def outgoing(self, vertex: Vertex) -> tuple[Vertex, ...]:
        """The targets of the edges out of a vertex."""
        return self._at(vertex, self._outgoing)

    def require(self, vertex: Any) -> None:
        self._at(vertex, self._incoming)

    def _at(self, vertex: Any, table: Mapping[Vertex, tuple[Vertex, ...]]) -> tuple[Vertex, ...]:
        try:
            return table[vertex]
        except (KeyError, TypeError):
            raise Error(f"there is no vertex {vertex!r}. The vertices are {_some(self.vertices)}.") from None

    def widths(self, given: Any, default: Mapping[Vertex, int] | None = None) -> Dims:
        """A full dimension vector, from a dictionary or from the widths of the non-bias vertices in order."""
        ordered = [vertex for vertex in self.vertices if vertex not in self.bias]
        if is_list(given):
            if len(given) != len(ordered):
                raise Error(f"expected {len(ordered)} widths, for {_some(ordered)}, but got {len(given)}.")
            given = dict(zip(ordered, given, strict=True))
        if not isinstance(given, Mapping):
            raise Error("widths are a tuple of whole numbers, such as (1, 3, 1), or a dictionary by vertex.")
        for vertex, width in given.items():
            self.require(vertex)
            if not is_whole(width) or width < 0:
                raise Error(f"the width of vertex {vertex!r} must be a whole number, 0 or more, not {width!r}.")
            if vertex in self.bias and width != 1:
                raise Error(f"a bias vertex has width 1, but {vertex!r} was given {width}.")
        dims = {**(default or {}), **dict.fromkeys(self.bias, 1), **given}
        for vertex in ordered:
            if vertex not in dims:
                raise Error(f"the width of vertex {vertex!r} is not known. Give it, as in dims={{{vertex!r}: 0}}.")
        return {vertex: int(dims[vertex]) for vertex in self.vertices}

    def reduced(self, dims: Any) -> Dims:
        """The reduced dimension vector (Definition G.15).

        >>> Quiver.chain(4).reduced((1, 8, 16, 8, 1))
        {'bias': 1, 0: 1, 1: 2, 2: 3, 3: 4, 4: 1}
        """
        reduced = self.widths(dims)
        for vertex in self.hidden:
            reduced[vertex] = min(reduced[vertex], sum(reduced[source] for source in self._incoming[vertex]))
        return reduced

    def same_graph(self, other: Quiver) -> bool:
        """Whether two quivers differ at most in the order in which their edges were listed."""
        if self is other:
            return True
        return (set(self.edges), self.inputs, set(self.bias)) == (set(other.edges), other.inputs, set(other.bias))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Quiver) and (self.edges, self.bias) == (other.edges, other.bias)

    def __hash__(self) -> int:
        return hash((len(self.edges), self.edges[-1]))

    def diagram(self, dims: Any = None) -> Diagram:
        """A drawing for Jupyter, with the widths `dims` if they are given. Its `svg` is the text of an SVG file.

        >>> Quiver.chain(2).diagram((1, 3, 1)).svg.count("<rect")
        4
        """
        widths = () if dims is None else tuple(map(self.widths(dims).__getitem__, self.vertices))
        return Diagram(self.vertices, self.edges, self.bias, widths)

    def _repr_svg_(self) -> str:
        return self.diagram().svg

    document = documents.quiver


@lru_cache(maxsize=64)
def _chain(depth: int, bias: bool) -> Quiver:
    sources: list[Vertex] = ["bias"] * bias
    return Quiver([(source, i) for i in range(1, depth + 1) for source in (*sources, i - 1)], sources)


def _some(vertices: Sequence[Vertex]) -> str:
    return ", ".join(map(repr, vertices[:12])) + (", …" if len(vertices) > 12 else "")


def _read_edges(edges: Any) -> tuple[Edge, ...]:
    if not isinstance(edges, Iterable) or isinstance(edges, str | set | frozenset):
        raise Error('a quiver is a list of edges, such as [("x", "h"), ("h", "y")].')
    found: dict[Edge, None] = {}
    for edge in edges:
        if not isinstance(edge, tuple | list) or len(edge) != 2 or not all(isinstance(v, Hashable) for v in edge):
            raise Error(f"an edge is a pair (source, target) of names or numbers, not {edge!r}.")
        source, target = (int(vertex) if is_whole(vertex) else vertex for vertex in edge)
        if (source, target) in found:
            raise Error(f"no two edges may share their source and target, but {source!r} → {target!r} is repeated.")
        found[source, target] = None
    if not found:
        raise Error("a quiver needs at least one edge.")
    return tuple(found)
