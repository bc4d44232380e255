"""Axes, colours and labels. matplotlib is imported only when something is drawn."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from exactquiver.arithmetic import is_list
from exactquiver.errors import Error, printable, require_type
from exactquiver.extras import require_extra
from exactquiver.networks import Network

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# From the Okabe–Ito palette, which readers with colour blindness can tell apart.
BLUE, ORANGE, GREEN, PURPLE = "#0072B2", "#E69F00", "#009E73", "#CC79A7"
INK, SLATE, GREY = "#22303C", "#6B7785", "#B8C0C8"

# Each line is thinner or more broken than the one before, so that lines which coincide all show.
_STYLES: tuple[dict[str, Any], ...] = (
    {"color": BLUE, "linewidth": 3.5, "solid_capstyle": "butt"},
    {"color": ORANGE, "linewidth": 2.2, "linestyle": (0, (3, 2))},
    {"color": GREEN, "linewidth": 2, "linestyle": (0, (1, 1.5))},
    {"color": PURPLE, "linewidth": 1.5, "linestyle": "-."},
)


def matplotlib(module: str) -> Any:
    require_extra("matplotlib", "plot", "plots need matplotlib")
    return import_module(f"matplotlib.{module}")


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (6, 3.8)) -> Axes:
    if ax is None:
        return matplotlib("pyplot").subplots(figsize=size, layout="constrained")[1]
    require_type(ax, matplotlib("axes").Axes, "ax")
    return ax


def panels(axes: Any, count: int, size: tuple[float, float], **options: Any) -> tuple[Axes, ...]:
    """So many axes: those that are given, or a new row of them."""
    if axes is None:
        axes = matplotlib("pyplot").subplots(1, count, figsize=size, layout="constrained", **options)[1]
    given = axes.ravel() if isinstance(axes, np.ndarray) else axes if is_list(axes) else [axes]
    if length(given) != count:
        raise Error(
            f"axes must be one for each panel, so {count} here, as from matplotlib.pyplot.subplots(1, {count})."
        )
    for ax in given:
        require_type(ax, matplotlib("axes").Axes, "each of the axes")
    return tuple(given)


def length(items: Any) -> int:
    """`len`, which overflows on a huge range."""
    return max(0, -((items.start - items.stop) // items.step)) if isinstance(items, range) else len(items)


def listed(items: Sequence[Any]) -> str:
    """Widths or degrees in brackets, with the middle of a long list left out."""
    return f"({', '.join(map(str, items if len(items) <= 12 else [*items[:4], '…', *items[-3:]]))})"


def next_style(ax: Axes) -> dict[str, Any]:
    named = sum(not str(line.get_label()).startswith("_") for line in ax.lines)  # further outputs have no label
    return _STYLES[named % len(_STYLES)]


def as_text(label: Any) -> str:
    """A label that matplotlib shows as typed. It would take $…$ as mathematics, and hide a label that starts with _."""
    text = printable(label).replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" * text.startswith("_") + text


def finish(ax: Axes, x: str, y: str) -> Axes:
    ax.set_xlabel(x, fontsize="large")
    ax.set_ylabel(y, fontsize="large")
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(True, color=GREY, alpha=0.35, linewidth=0.6)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False)
    return ax


def in_floats(net: Network) -> Network:
    require_type(net, Network, "what is plotted")
    if net.symbols:
        name = min(symbol.name for symbol in net.symbols)
        raise Error(f"a plot needs numbers, but {name} has no value. Give it one with subs.")
    return net.to("float64")
