"""What compression keeps: the function of a network, and its losses in descent."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from exactquiver.errors import Error
from exactquiver.guard import guarded
from exactquiver.networks import Network
from exactquiver.plot import canvas
from exactquiver.plot.neurons import network
from exactquiver.plot.tracing import read_interval, trace
from exactquiver.symmetry import compress
from exactquiver.training import Loss, train

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_OUTPUTS = 4
"""Outputs of one network that are drawn."""


@guarded
def function(*nets: Network, ax: Axes | None = None, interval: Any = (-3, 3), labels: Any = None) -> Axes:
    """The graphs of networks with one input, overlaid: a line for each of the first four outputs.

    `labels` names the networks, by default by their widths.

    >>> import exactquiver as eq
    >>> net = eq.examples.figure_3().network
    >>> [line.get_label() for line in function(net, compress(net)).lines]
    ['widths (1, 4, 4, 1)', 'widths (1, 1, 1, 1)']
    """
    if not nets:
        raise Error("give one or more networks to plot.")
    rounded = [canvas.in_floats(net) for net in nets]
    for net in rounded:
        if net.input_width != 1 or not net.output_width:
            widths = canvas.listed(net.weights.widths)
            raise Error(f"a graph needs one input and an output, but a network has the widths {widths}.")
    if labels is None:
        labels = [f"widths {canvas.listed(net.weights.widths)}" for net in nets]
    labels = [labels] if isinstance(labels, str) else labels
    if not isinstance(labels, Sequence) or len(labels) != len(nets):
        raise Error(f"labels is a list with a name for each network, so {len(nets)} here.")
    return _graphs(rounded, labels, read_interval(interval), ax, "x")


def _graphs(nets: Sequence[Network], labels: Any, interval: tuple[float, float], ax: Axes | None, x: str) -> Axes:
    """Each network along the line on which all its inputs are equal."""
    ax = canvas.axes_or_new(ax)
    for net, label in zip(nets, labels, strict=True):
        style = canvas.next_style(ax)
        for k in range(min(net.output_width, _OUTPUTS)):
            t, values = trace(net, interval, outputs=slice(k, k + 1))
            ax.plot(t, values[:, 0], label=None if k else canvas.as_text(label), **style)
    return canvas.finish(ax, x, "f(x)")


@guarded
def compression(net: Network, axes: Any = None, minimal: bool = False, interval: Any = (-3, 3)) -> tuple[Axes, ...]:
    """On three axes: a network, its compression, and both functions, along x = (s, …, s) if x is a vector.

    An exact network is compressed exactly. Symbols need values.

    >>> import exactquiver as eq
    >>> [ax.get_title() for ax in compression(eq.examples.figure_3().network)]
    ['Before: 24 parameters', 'After: 3 parameters', 'Their functions']
    """
    rounded, interval = canvas.in_floats(net), read_interval(interval)
    small = compress(net, minimal)
    before, after, both = canvas.panels(axes, 3, (12, 3.9))
    for ax, drawn, word in (before, net, "Before"), (after, small, "After"):
        network(drawn, ax).set_title(f"{word}: {ax.get_title()}")
    x = "x" if net.input_width == 1 else "s, where x = (s, …, s)"
    _graphs([rounded, small.to("float64")], ["before", "after"], interval, both, x).set_title("Their functions")
    return before, after, both


@guarded
def descents(net: Network, loss: Loss, rate: Any, steps: int, ax: Axes | None = None) -> Axes:
    """The losses of plain and projected descent on a radial network, and of plain descent on its compression.

    The last two coincide (Theorem 4.7). All three are run, in float64. The scale is logarithmic if that helps.

    >>> import exactquiver as eq
    >>> ax = descents(eq.examples.figure_3().network, Loss([[1]], [[2]]), rate="1/100", steps=20)
    >>> [line.get_label() for line in ax.lines]
    ['projected', 'reduced', 'plain']
    """
    net = canvas.in_floats(net)
    runs = {"projected": (net, True), "reduced": (compress(net), False), "plain": (net, False)}
    losses = {
        name: train(start, loss, rate, steps, projected, method="plain").losses
        for name, (start, projected) in runs.items()
    }
    ax = canvas.axes_or_new(ax)
    for name, values in losses.items():
        style: dict[str, Any] = canvas.next_style(ax) | ({"linestyle": "-"} if name == "plain" else {})
        ax.plot(range(len(values)), values, label=name, marker="o" if steps <= 10 else None, **style)
    every = np.concatenate(list(losses.values()))
    if 0 < 20 * every.min() < every.max():
        ax.set_yscale("log")
    ax.locator_params(axis="x", integer=True)
    return canvas.finish(ax, "step", "loss")
