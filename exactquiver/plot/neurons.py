"""A network as neurons and connections."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from exactquiver.arithmetic import FLOAT64, Array, Matrix
from exactquiver.errors import require_type
from exactquiver.expressions import counted
from exactquiver.guard import guarded
from exactquiver.networks import Network
from exactquiver.plot import canvas
from exactquiver.quivers import Representation, Vertex

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = 16
"""Neurons that are drawn at one vertex."""
_VERTICES = 40
"""Vertices that are drawn, other than bias vertices."""


@guarded
def network(net: Network | Representation, ax: Axes | None = None) -> Axes:
    """A disc for each neuron, a square for each bias, and a line for each weight that isn't zero.

    A line is blue if the weight is positive, orange if it is negative and grey if it has symbols. Large weights are
    heavier. Of a wide vertex, the first 16 neurons are drawn, and of a deep network the first 40 vertices.

    >>> network(Representation.random((1, 4, 4, 1), bias=False)).get_title()
    '24 parameters'
    """
    W = net.weights if isinstance(net, Network) else net
    require_type(W, Representation, "what is drawn, unless it is a Network,")
    ax, quiver, dims = canvas.axes_or_new(ax), W.quiver, W.dims
    places, depth = _layout(W)
    top = max(0, *map(_top, places.values()))
    last = max(depth.values())
    size = min(13.0, 62 / (top + 1), 130 / (last + 1))
    for (j, i), block in W.blocks.items():
        if i not in places:
            continue
        if j in quiver.bias:
            beside = (k for k in quiver.incoming(i) if k in places and depth[k] == depth[i] - 1)
            sources = np.array([[depth[i] - 0.6, max(_top(places[k]) for k in (i, *beside)) + 1]])
            ax.scatter(
                sources[:, 0], sources[:, 1], s=(0.55 * size) ** 2, marker="s", color=canvas.GREY, zorder=3, gid="bias"
            )
        else:
            sources = places[j]
        bend = 0 if j in quiver.bias or depth[i] - depth[j] == 1 else (top + 1.5) * (-1) ** (depth[j] + 1)
        _connect(ax, sources, places[i], block[:_SHOWN, :_SHOWN], bend, faint=j in quiver.bias)
    for vertex, points in places.items():
        face = "white" if vertex in quiver.hidden else canvas.INK
        x, y = points.T
        ax.scatter(x, y, s=size**2, facecolor=face, edgecolor=canvas.INK, linewidth=1.3, zorder=3, gid="neurons")
        name = "" if vertex == depth[vertex] else f"{vertex}: "
        label = canvas.as_text(f"{'⋮ ' * (dims[vertex] > _SHOWN)}{name}{dims[vertex]}")
        box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
        below = depth[vertex], points[:, 1].min() if len(points) else 0
        ax.annotate(label, below, (0, -size / 2 - 4), textcoords="offset points", ha="center", va="top", bbox=box)
    ax.update_datalim([(-0.15, -top - 1.3), (last + 0.15, top + 1)])
    ax.autoscale_view()
    cut = f"\nthe first {_VERTICES} of {len(W.widths):,} vertices" * (len(W.widths) > _VERTICES)
    ax.set_title(counted(W.parameter_count, "parameter") + cut)
    ax.set_axis_off()
    return ax


def _top(points: Array) -> float:
    return points[0, 1] if len(points) else 0


def _layout(W: Representation) -> tuple[dict[Vertex, Array], dict[Vertex, int]]:
    """Each drawn vertex's neurons as rows (x, y), and its column: the length of the longest path to it."""
    depth: dict[Vertex, int] = {}
    columns: dict[int, list[Vertex]] = {}
    for i in islice((i for i in W.quiver.vertices if i not in W.quiver.bias), _VERTICES):
        depth[i] = max((depth.get(j, 0) + 1 for j in W.quiver.incoming(i)), default=0)
        columns.setdefault(depth[i], []).append(i)
    places, dims, gap = {}, W.dims, 2
    for x, vertices in columns.items():
        counts = [min(dims[i], _SHOWN) for i in vertices]
        y = (sum(counts) + gap * (len(counts) - 1) - 1) / 2
        for i, count in zip(vertices, counts, strict=True):
            places[i] = np.column_stack([np.full(count, x), y - np.arange(count)])
            y -= count + gap
    return places, depth


def _connect(ax: Axes, sources: Array, targets: Array, block: Matrix, bend: float, faint: bool) -> None:
    """The lines of one edge. They `bend` round any columns between its ends."""
    s = np.linspace(0, 1, 25 if bend else 2)[:, None]
    arc = 4 * s * (1 - s) * [0, bend]
    lines, weights = [], []
    for r, c in np.ndindex(block.shape):
        entry = block[r : r + 1, c : c + 1]
        if weight := np.nan if entry.symbols() else FLOAT64.convert(entry).scalar():
            lines.append((1 - s) * sources[c] + s * targets[r] + arc)
            weights.append(weight)
    if not lines:
        return
    strength = np.nan_to_num(np.abs(weights) / np.nanmax([*np.abs(weights), 0]), nan=0.8) ** 0.5
    colours: Any = [canvas.BLUE if w > 0 else canvas.ORANGE if w < 0 else canvas.SLATE for w in weights]
    widths = (0.25 + strength) * (0.7 if faint else min(1.8, 8 / len(lines) ** 0.5))
    collection = canvas.matplotlib("collections").LineCollection
    ax.add_collection(collection(lines, colors=colours, linewidths=widths, alpha=0.55 if faint else 0.8, gid="weights"))
