"""A graph as an SVG drawing. Text is always on a filled box, so one drawing suits light and dark pages."""

from __future__ import annotations

from html import escape
from math import hypot
from unicodedata import east_asian_width

from exactquiver.display.document import Graph
from exactquiver.display.layout import HEIGHT, MARGIN, Box, Curve, Layout, Vertex, columns_of
from exactquiver.errors import printable
from exactquiver.expressions import counted

# Past these, a drawing that is scaled to a notebook's width can't be read.
MOST_COLUMNS, MOST_VERTICES, MOST_EDGES, MOST_CHARACTERS = 16, 60, 150, 40

_LINE, _INK = "#848d97", "#1f2328"
_PAINTS = {
    "input": ("#dafbe1", "#2da44e"),
    "hidden": ("#ddf4ff", "#218bff"),
    "output": ("#fff1e5", "#e16f24"),
    "bias": ("#eaeef2", _LINE),
}


def svg(graph: Graph) -> str:
    """The text of an SVG file. A graph that is too large to read is one box, with its counts."""
    output, widths = graph.vertices[-1], graph.widths
    depth = columns_of(graph)[output]
    if depth >= MOST_COLUMNS or len(graph.vertices) > MOST_VERTICES or len(graph.edges) > MOST_EDGES:
        counts = f"{counted(len(graph.vertices), 'vertex', 'vertices')}, {counted(len(graph.edges), 'edge')}"
        note = "too large to draw" + (f"; widths up to {max(graph.dims):,}" if widths else "")
        width = _width(summary := [f"{counts}, depth {depth:,}", note])
        box = _box(Box(MARGIN + width / 2, MARGIN + HEIGHT / 2, width), summary, "bias")
        return _document([box], 0, width + 2 * MARGIN, HEIGHT + 2 * MARGIN)
    lines = {v: [_label(v), *([f"width {widths[v]:,}"] if widths else [])] for v in graph.vertices}
    layout = Layout(graph, {vertex: _width(lines[vertex]) for vertex in lines})
    roles = {i: "hidden" for _, i in graph.edges} | dict.fromkeys(graph.bias, "bias") | {output: "output"}
    shapes = [_arrow(curves) for curves in layout.curves.values()]
    shapes += [_box(box, lines[v], roles.get(v, "input")) for v, box in layout.boxes.items()]
    return _document(shapes, layout.top, layout.right, layout.bottom - layout.top)


def _label(vertex: Vertex) -> str:
    label = printable(vertex)
    return label if len(label) <= MOST_CHARACTERS else label[: MOST_CHARACTERS - 1] + "…"


def _width(lines: list[str]) -> float:
    """The width of a box for a line of 14-pixel monospaced text, and perhaps one of 11-pixel text."""
    cells = [sum(1 + (east_asian_width(character) in "WF") for character in line) for line in lines]
    return max(HEIGHT, *(18 + 0.62 * size * count for size, count in zip((14, 11), cells, strict=False)))


def _box(box: Box, lines: list[str], role: str) -> str:
    fill, stroke = _PAINTS[role]
    places = [(5, 14)] if len(lines) == 1 else [(-2, 14), (14, 11)]
    texts = "".join(
        f'<text x="{box.x:.1f}" y="{box.y + drop:.1f}" font-size="{size}" fill="{_INK}">{escape(line)}</text>'
        for line, (drop, size) in zip(lines, places, strict=True)
    )
    return (
        f'<rect x="{box.x - box.width / 2:.1f}" y="{box.y - HEIGHT / 2:.1f}" width="{box.width:.1f}" '
        f'height="{HEIGHT}" rx="10" fill="{fill}" stroke="{stroke}" stroke-width="1.5"/>{texts}'
    )


def _arrow(curves: list[Curve]) -> str:
    """The head is a polygon, since a marker needs an id, and ids clash between the drawings on one page."""
    path = "M{:.1f},{:.1f}".format(*curves[0][0])
    path += "".join(" C" + " ".join(f"{x:.1f},{y:.1f}" for x, y in curve[1:]) for curve in curves)
    (x, y), (back_x, back_y) = curves[-1][3], _near_end(curves[-1])
    dx, dy = ((x - back_x) / hypot(x - back_x, y - back_y), (y - back_y) / hypot(x - back_x, y - back_y))
    corners = [(x, y), *((x - 9 * dx + side * dy, y - 9 * dy - side * dx) for side in (-3.5, 3.5))]
    head = " ".join(f"{a:.1f},{b:.1f}" for a, b in corners)
    return (
        f'<path d="{path}" fill="none" stroke="{_LINE}" stroke-width="1.5"/><polygon points="{head}" fill="{_LINE}"/>'
    )


def _near_end(curve: Curve, t: float = 0.9) -> tuple[float, ...]:
    weights = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3
    return tuple(sum(w * point[axis] for w, point in zip(weights, curve, strict=True)) for axis in (0, 1))


def _document(shapes: list[str], top: float, width: float, height: float) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 {top:.0f} {width:.0f} {height:.0f}" style="max-width:100%;height:auto" role="img" '
        f'aria-label="A quiver" font-family="monospace" text-anchor="middle">{"".join(shapes)}</svg>'
    )
