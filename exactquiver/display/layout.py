"""Where the vertices and edges of a graph go in a drawing.

Vertices stand in columns, by their distance from the inputs. An edge changes height only in the gaps between columns,
and passes a column in a lane above all its vertices, or for a bias below them. So no edge crosses a vertex.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from exactquiver.display.document import Graph

HEIGHT, GAP, ROW, LANE, MARGIN = 44, 56, 66, 18, 8

Vertex = Any
Edge = tuple[Vertex, Vertex]
Point = tuple[float, float]
Curve = tuple[Point, Point, Point, Point]
"""A cubic Bézier curve."""


@dataclass(frozen=True)
class Box:
    """A vertex, by its centre and width."""

    x: float
    y: float
    width: float


def columns_of(graph: Graph) -> dict[Vertex, int]:
    """The column of each vertex other than the bias vertices. An input stands just before the first that it feeds."""
    column = {vertex: 0 for vertex in graph.vertices if vertex not in graph.bias}
    order = {vertex: k for k, vertex in enumerate(graph.vertices)}
    for j, i in sorted(graph.edges, key=lambda edge: order[edge[1]]):
        column[i] = max(column[i], 1 + column.get(j, 0))
    return {j: k or min(column[i] for source, i in graph.edges if source == j) - 1 for j, k in column.items()}


def _bend(start: Point, end: Point) -> Curve:
    middle = (start[0] + end[0]) / 2
    return start, (middle, start[1]), (middle, end[1]), end


class Layout:
    """The `boxes` of the vertices, and the `curves` of each edge, for vertices of given widths in pixels."""

    def __init__(self, graph: Graph, widths: Mapping[Vertex, float]) -> None:
        self._graph, self._column = graph, columns_of(graph)
        self.boxes: dict[Vertex, Box] = {}
        self._stacks: list[list[Vertex]] = []
        self._sides: list[tuple[float, float]] = []
        self._place(widths)
        self._lanes = self._skip_lanes() | {(j, i): self.boxes[j].y for j, i in graph.edges if j in graph.bias}
        self.curves = {edge: self._route(edge) for edge in graph.edges}
        heights = [*self._lanes.values(), *(b.y + side * HEIGHT / 2 for b in self.boxes.values() for side in (-1, 1))]
        self.top, self.bottom, self.right = min(heights) - MARGIN, max(heights) + MARGIN, self._sides[-1][1] + MARGIN

    def _place(self, widths: Mapping[Vertex, float]) -> None:
        graph, left = self._graph, float(MARGIN)
        # The bias vertices share a column, left of all that they feed, so that none is in the way of another's edges.
        first = min((self._column[i] for j, i in graph.edges if j in graph.bias), default=1) - 1
        for k in range(self._column[graph.vertices[-1]] + 1):
            stack = [i for i, column in self._column.items() if column == k]
            placed = [(i, self.boxes[j].y) for j, i in graph.edges if j in self.boxes]
            stack.sort(key=lambda vertex: fmean([y for i, y in placed if i == vertex] or [0]))
            width = max(widths[i] for i in [*stack, *(graph.bias if k == first else ())])
            for row, i in enumerate(stack):
                self.boxes[i] = Box(left + width / 2, (row - (len(stack) - 1) / 2) * ROW, width)
            self._stacks.append(stack)
            self._sides.append((left, left + width))
            left += width + GAP
        lowest = max(box.y for box in self.boxes.values())
        for row, j in enumerate(graph.bias, 1):
            left, right = self._sides[first]
            self.boxes[j] = Box((left + right) / 2, lowest + row * ROW, right - left)

    def _skip_lanes(self) -> dict[Edge, float]:
        """The height of each edge that passes a column: the longer above the shorter, where they overlap."""
        column = self._column
        free = [self.boxes[stack[0]].y - HEIGHT / 2 - 6 for stack in self._stacks]
        skips = [(j, i) for j, i in self._graph.edges if j in column and column[i] > column[j] + 1]
        lanes: dict[Edge, float] = {}
        for j, i in sorted(skips, key=lambda edge: column[edge[1]] - column[edge[0]]):
            passed = range(column[j] + 1, column[i])
            ends = [self.boxes[v].y - HEIGHT / 2 for v in (j, i)]
            met = [lane for (a, b), lane in lanes.items() if column[a] < column[i] and column[j] < column[b]]
            lanes[j, i] = min(*(free[k] for k in passed), *ends, *met) - LANE
        return lanes

    def _face(self, vertex: Vertex, edge: Edge) -> int:
        """Where an edge meets a vertex: -1 on top, 1 underneath, or 0 at the side."""
        if edge not in self._lanes or vertex in self._graph.bias:
            return 0
        stack = self._stacks[self._column[vertex]]
        return int(vertex == stack[-1]) if edge[0] in self._graph.bias else -(vertex == stack[0])

    def _port(self, edge: Edge, end: int) -> Point:
        """Where an edge leaves its source (end 0) or meets its target (end 1), apart from the others there."""
        vertex, graph = edge[end], self._graph
        box, face, side = self.boxes[vertex], self._face(vertex, edge), 1 - 2 * end
        if vertex in graph.bias:
            return box.x + box.width / 2, box.y
        edges = [e for e in graph.edges if e[end] == vertex and self._face(vertex, e) == face]
        edges.sort(key=lambda e: self._lanes.get(e, self.boxes[e[1 - end]].y) * (-face or 1))
        share = (edges.index(edge) + 1) / (len(edges) + 1)
        if face:
            return box.x + side * (share * box.width / 2 - 4), box.y + face * HEIGHT / 2
        return box.x + side * box.width / 2, box.y + (share - 0.5) * (HEIGHT - 8)

    def _route(self, edge: Edge) -> list[Curve]:
        start, end = self._port(edge, 0), self._port(edge, 1)
        if edge not in self._lanes:
            return [_bend(start, end)]
        (j, i), lane = edge, self._lanes[edge]
        on = start if j in self._graph.bias else (self._sides[self._column[j] + 1][0], lane)
        off = self._sides[self._column[i] - 1][1], lane
        rise = (start, (start[0] + 8, lane), (start[0] + 30, lane), on) if self._face(j, edge) else _bend(start, on)
        fall = (off, (end[0] - 30, lane), (end[0] - 8, lane), end) if self._face(i, edge) else _bend(off, end)
        return [rise, _bend(on, off), fall]
