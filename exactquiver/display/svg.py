"""A quiver as an SVG drawing. Text is always on a filled box, so one drawing suits light and dark pages."""

from __future__ import annotations

from dataclasses import dataclass, field
from html import escape
from math import hypot
from unicodedata import east_asian_width

from exactquiver.display.layout import HEIGHT, MARGIN, Box, Curve, Layout, columns_of
from exactquiver.display.text import some
from exactquiver.errors import printable
from exactquiver.expressions import counted
from exactquiver.quivers import Dims, Quiver, Vertex

MOST_COLUMNS, MOST_VERTICES, MOST_EDGES, MOST_CHARACTERS = 16, 60, 150, 40

_LINE, _INK = "#848d97", "#1f2328"
_PAINTS = {
    "input": ("#dafbe1", "#2da44e"),
    "hidden": ("#ddf4ff", "#218bff"),
    "output": ("#fff1e5", "#e16f24"),
    "bias": ("#eaeef2", _LINE),
}


@dataclass(frozen=True, repr=False)
class Diagram:
    """A drawing of a quiver, with the width of each vertex if `dims` is given. Jupyter shows it, and `svg` is its text.

    >>> Quiver.chain(1, bias=False).diagram((2, 3))
    Diagram: 0 (width 2) → 1 (width 3)
    """

    quiver: Quiver
    dims: Dims | None = field(default=None, hash=False)

    @property
    def svg(self) -> str:
        quiver, layers = self.quiver, columns_of(self.quiver)[self.quiver.output]
        if layers >= MOST_COLUMNS or len(quiver.vertices) > MOST_VERTICES or len(quiver.edges) > MOST_EDGES:
            return self._summary(layers)
        lines = {v: [_label(v), *([f"width {self.dims[v]:,}"] if self.dims else [])] for v in quiver.vertices}
        layout = Layout(quiver, {vertex: _width(lines[vertex]) for vertex in lines})
        roles = {**dict.fromkeys(quiver.inputs, "input"), **dict.fromkeys(quiver.bias, "bias"), quiver.output: "output"}
        shapes = [_arrow(curves) for curves in layout.curves.values()]
        shapes += [_box(box, lines[v], roles.get(v, "hidden")) for v, box in layout.boxes.items()]
        return _document(shapes, layout.top, layout.right, layout.bottom - layout.top)

    def _summary(self, layers: int) -> str:
        counts = counted(len(self.quiver.vertices), "vertex", "vertices"), counted(len(self.quiver.edges), "edge")
        lines = [f"{counts[0]}, {counts[1]}, depth {layers:,}", "too large to draw"]
        if self.dims:
            lines[1] += f"; widths up to {max(self.dims.values()):,}"
        width = _width(lines)
        box = _box(Box(MARGIN + width / 2, MARGIN + HEIGHT / 2, width), lines, "bias")
        return _document([box], 0, width + 2 * MARGIN, HEIGHT + 2 * MARGIN)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        def vertex(v: Vertex) -> str:
            return printable(f"{v} (width {self.dims[v]})" if self.dims else v)

        return "Diagram: " + ", ".join(some(self.quiver.edges, lambda edge: " → ".join(map(vertex, edge))))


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
